"""Voice measures relative to the speaker's own clips. They depend on other clips, so they are never cached."""

import polars as pl

from curation.core.digests import seeded_rank
from curation.core.tables import VOICE_MEASURES

_SPEAKER = ["source", "speaker"]
_SAMPLE = 30  # clips of a speaker; their mean is then within about 0.2 standard deviations of the mean of all


def with_usual_voice(clips: pl.DataFrame, min_clips: int) -> pl.DataFrame:
    """Add `usual_voice`: whether a clip is in its speaker's sample. Neither labels nor selection bear on that."""
    rank = pl.Series([seeded_rank("voice", name) for name in clips["clip_id"]], dtype=pl.Float64)
    heard = pl.col("has_audio") & pl.col("speaker").is_not_null()
    place = pl.when(heard).then("_rank").rank("ordinal").over(_SPEAKER)
    in_sample = (place <= max(_SAMPLE, 2 * min_clips)).fill_null(False)
    return clips.with_columns(_rank=rank).with_columns(usual_voice=in_sample).drop("_rank")


def relative_to_speaker(measures: pl.DataFrame, min_clips: int) -> pl.DataFrame:
    """Add `<measure>_relative`: standard deviations from the mean of the speaker's clips with `usual_voice`."""

    def relative(name: str) -> pl.Expr:
        usual = pl.col(name).filter("usual_voice")
        spread = usual.std().over(_SPEAKER)
        known = pl.col("speaker").is_not_null() & (usual.count().over(_SPEAKER) >= min_clips) & (spread > 1e-9)
        deviation = (pl.col(name) - usual.mean().over(_SPEAKER)) / spread
        return pl.when(known).then(deviation.round(3)).alias(f"{name}_relative")

    return measures.with_columns(map(relative, VOICE_MEASURES))
