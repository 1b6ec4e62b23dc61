"""Digests of what scores depend on. They leave out encoded bytes and all that a model wrote."""

from collections.abc import Iterable, Mapping

import polars as pl

from curation.digests import digest

SCORED = ["id", "media_sha256", "start", "end", "variant", "prompt", "choices", "context", "answer"]


def item_digests(items: pl.DataFrame) -> pl.Series:
    return pl.Series("digest", [digest(*row)[:32] for row in items.select(SCORED).iter_rows()], pl.String)


def split_fingerprint(digests: Iterable[str]) -> str:
    return digest(sorted(digests))[:16]


def release_fingerprint(splits: Mapping[str, Mapping[str, str]]) -> str:
    """From the fingerprint of each split of each task."""
    return digest(splits)[:16]
