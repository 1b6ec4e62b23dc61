"""Voice measures relative to the speaker's own clips. They depend on other clips, so they are never cached."""

import polars as pl

from curation.core.tables import VOICE_MEASURES


def relative_to_speaker(measures: pl.DataFrame, min_clips: int) -> pl.DataFrame:
    """Add `<measure>_relative`: standard deviations from the mean of that speaker's clips."""
    speaker = ["source", "speaker"]

    def relative(name: str) -> pl.Expr:
        value = pl.col(name)
        spread = value.std().over(speaker)
        known = pl.col("speaker").is_not_null() & (value.count().over(speaker) >= min_clips) & (spread > 1e-9)
        return pl.when(known).then(((value - value.mean().over(speaker)) / spread).round(3)).alias(f"{name}_relative")

    return measures.with_columns(map(relative, VOICE_MEASURES))
