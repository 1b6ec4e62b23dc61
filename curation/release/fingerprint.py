"""Digests of what scores depend on. They leave out encoded bytes and all that a model wrote."""

from collections.abc import Iterable, Mapping

import polars as pl

from curation.core import tables
from curation.core.digests import digest

# Digests of an item's parts tell how it changed. Each holds the media's hash, so that none can be guessed without it.
PARTS = {"media": ["start", "end", "variant"], "wording": ["prompt", "choices", "context"], "label": ["answer"]}
_KEY = ["id", "media_sha256"]


def item_digests(items: pl.DataFrame) -> pl.Series:
    return _digests(items, "digest", [column for part in PARTS.values() for column in part], 32, by_fold=True)


def part_digests(items: pl.DataFrame) -> list[pl.Series]:
    return [_digests(items, name, columns, 8) for name, columns in PARTS.items()]


def transcript_digests(items: pl.DataFrame) -> pl.Series:
    """Models are shown transcripts, but these stay out of the fingerprint: a recogniser's differ between machines."""
    return _digests(items, "transcript", ["transcript"], 8)


def transcripts_digest(items: pl.DataFrame) -> str:
    """Of a whole split."""
    return split_fingerprint(_digests(items, "transcript", ["transcript"], 32))


def _digests(items: pl.DataFrame, name: str, columns: list[str], length: int, by_fold: bool = False) -> pl.Series:
    rows = items.select(*_KEY, *columns).iter_rows()
    if "start" in columns:
        # A crop or channel counts only where there is one, so that every other item keeps its published digest.
        framings = tables.SPANS.conform(items).select(tables.FRAMING).iter_rows()
        rows = (row + framing if any(framing) else row for row, framing in zip(rows, framings, strict=True))
    if by_fold and "fold" in items.columns:  # likewise
        rows = (row if fold is None else (*row, {"fold": fold}) for row, fold in zip(rows, items["fold"], strict=True))
    return pl.Series(name, [digest(*row)[:length] for row in rows], pl.String)


def split_fingerprint(digests: Iterable[str]) -> str:
    return digest(sorted(digests))[:16]


def release_fingerprint(splits: Mapping[str, Mapping[str, str]]) -> str:
    """From the fingerprint of each split of each task."""
    return digest(splits)[:16]
