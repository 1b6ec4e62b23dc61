"""What a model was really given of a task's items, and whether that held what the task is about."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Any, Literal, TypedDict

import polars as pl

from curation.core.digests import digest
from curation.core.tables import Row
from curation.core.workspace.variant import Variant

NOT_RECORDED = "not recorded"
MEDIA = ("video", "audio")
_CHANNELS = (*MEDIA, "transcript")
_LABELLED_BY = {"voice": "audio", "face": "video"}
_CHANGED_IN = {"sound": "audio", "picture": "video"}


class Shown(TypedDict):
    text: str | None  # a digest of every request's text, where the predictions record it
    transcripts: str | None  # a digest; None where the model was shown none, or this edition withholds them
    recorded: int  # items whose predictions say what they were given
    given: dict[str, int]  # how many of those were given each of video, audio and transcript
    mark: Literal["text-only", "blind"] | None  # where the items had more to give than that
    missed: str | None  # what the task is about, where that did not reach the model
    unconfirmed: list[str]  # media that an endpoint was sent, and may have dropped
    unheard_noise: int  # items whose added noise never reached the model


def text_digest(text: str | None) -> str:
    return digest(text or "")[:16]


def has_noise(variant: str | None) -> bool:
    return variant is not None and Variant.stored(variant).noise_snr_db is not None


def what_was_shown(items: pl.DataFrame, records: Mapping[str, Mapping[str, Any]]) -> Shown:
    """Of one task's `items`. A prediction that does not say is taken to have seen the transcript of this release."""
    columns = ["id", "transcript", "withheld", "variant", "modality", "has_video", "has_audio"]
    pairs = [(row, records.get(row["id"], {})) for row in items.select(columns).sort("id").to_dicts()]
    answered = [record for _, record in pairs if record]
    said = [(row, record["shown"]) for row, record in pairs if record.get("shown") is not None]
    given = Counter(name for row, shown in said for name in _CHANNELS if name in shown and _holds(row, name))
    texts = [record.get("text_digest") for record in answered]
    transcripts = [record.get("transcript_digest") or _transcript_digest(row) for row, record in pairs]
    saw_words = any("transcript" in shown for _, shown in said) or len(said) < len(answered)
    missed = dict.fromkeys(what for row, shown in said for what in _missed(row, shown))
    return {
        "text": digest(texts)[:16] if texts and all(texts) else None,
        "transcripts": digest(transcripts)[:16] if saw_words and all(transcripts) else None,
        "recorded": len(said),
        "given": {name: given[name] for name in _CHANNELS},
        "mark": _mark([row for row, _ in said], given),
        "missed": " and ".join(missed) or None,
        "unconfirmed": [name for name in MEDIA if any(name in record.get("unconfirmed", ()) for record in answered)],
        "unheard_noise": sum("audio" not in shown and has_noise(row["variant"]) for row, shown in said),
    }


def _holds(item: Row, channel: str) -> bool:
    """An edition that withholds a part does not say whether there is one."""
    return bool(item["withheld"] or item["transcript" if channel == "transcript" else f"has_{channel}"])


def _mark(items: list[Row], given: Mapping[str, int]) -> Literal["text-only", "blind"] | None:
    if not any(given.values()):
        return "blind" if any(_holds(item, name) for item in items for name in _CHANNELS) else None
    had_media = any(_holds(item, name) for item in items for name in MEDIA)
    return "text-only" if had_media and not any(given[name] for name in MEDIA) else None


def _missed(item: Row, shown: Sequence[str]) -> Iterator[str]:
    lacking = [name for name in MEDIA if name not in shown and _holds(item, name)]
    for part in _changed(item["variant"]):
        if _CHANGED_IN[part] in lacking:
            yield "the noise" if part == "sound" and has_noise(item["variant"]) else f"the changed {part}"
    if _LABELLED_BY.get(item["modality"]) in lacking:
        yield f"the {item['modality']} behind the labels"


@cache
def _changed(variant: str | None) -> list[str]:
    return sorted(Variant.stored(variant).changes & _CHANGED_IN.keys()) if variant else []


def _transcript_digest(item: Row) -> str | None:
    return None if item["withheld"] and not item["transcript"] else text_digest(item["transcript"])


def given_text(tasks: Sequence[Shown]) -> str:
    """What was given in these tasks, such as `video (on 40 of 113) + audio` or `transcript: text-only`."""
    if not (recorded := sum(shown["recorded"] for shown in tasks)):
        return NOT_RECORDED
    counts = {name: sum(shown["given"][name] for shown in tasks) for name in _CHANNELS}
    parts = [name + (f" (on {n:,} of {recorded:,})" if n < recorded else "") for name, n in counts.items() if n]
    text = " + ".join(parts) or "prompt alone"
    if not any(counts[name] for name in MEDIA) and any(shown["mark"] for shown in tasks):
        text += ": text-only" if parts else ": blind"
    if unconfirmed := [name for name in MEDIA if any(name in shown["unconfirmed"] for shown in tasks)]:
        text += f"; {' and '.join(unconfirmed)} not confirmed"
    return text
