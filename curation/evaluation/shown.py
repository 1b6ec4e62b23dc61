"""What a model was shown of a task, beyond what the release's fingerprint covers."""

from collections.abc import Mapping
from typing import Any, TypedDict

import polars as pl

from curation.core.digests import digest
from curation.core.workspace.variant import Variant


class Shown(TypedDict):
    text: str | None  # a digest of every request's text, where the predictions record it
    transcripts: str | None  # a digest; None where the model was shown none, or this edition withholds them
    unheard_noise: int  # items whose added noise never reached the model


def text_digest(text: str | None) -> str:
    return digest(text or "")[:16]


def has_noise(variant: str | None) -> bool:
    return variant is not None and Variant.stored(variant).noise_snr_db is not None


def what_was_shown(items: pl.DataFrame, records: Mapping[str, Mapping[str, Any]]) -> Shown:
    """Of one task's `items`. A prediction that does not say is taken to have seen the transcript of this release."""
    rows = items.select("id", "transcript", "withheld", "variant").sort("id").to_dicts()
    pairs = [(row, records.get(row["id"], {})) for row in rows]
    answered = [record for _, record in pairs if record]
    texts = [record.get("text_digest") for record in answered]
    transcripts = [record.get("transcript_digest") or _transcript_digest(row) for row, record in pairs]
    known = all(transcripts) and not all(_lacks(record, "transcript") for record in answered)
    return {
        "text": digest(texts)[:16] if texts and all(texts) else None,
        "transcripts": digest(transcripts)[:16] if known else None,
        "unheard_noise": sum(_lacks(record, "audio") and has_noise(row["variant"]) for row, record in pairs),
    }


def _lacks(record: Mapping[str, Any], modality: str) -> bool:
    """Whether the prediction says that its run left this modality out."""
    run = record.get("run")
    return isinstance(run, Mapping) and isinstance(run.get("modalities"), list) and modality not in run["modalities"]


def _transcript_digest(item: Mapping[str, Any]) -> str | None:
    return None if item["withheld"] and not item["transcript"] else text_digest(item["transcript"])
