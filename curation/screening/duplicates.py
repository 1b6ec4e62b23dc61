"""Clips that hold the same stretch of the same file."""

import polars as pl

from curation import tables

QUALIFIED = pl.format("{}/{}", "source", "clip_id")  # a clip's name among all sources


def find_copies(clips: pl.DataFrame) -> pl.DataFrame:
    """`copy_of` for each clip but the first, by name, of those with the same content."""
    first = QUALIFIED.first().over("sha256", "start", "end")
    playable = clips.filter(pl.col("duration").is_not_null()).sort(tables.CLIP)
    return playable.with_columns(copy_of=first).filter(pl.col("copy_of") != QUALIFIED).select(*tables.CLIP, "copy_of")
