"""A clip's row, as a `where` rule sees it: what its corpus says, its transcript, its measures and its cues."""

from pathlib import Path

import polars as pl

from curation.core import tables
from curation.core.progress import say_once
from curation.core.workspace.where import columns_in

_LISTS = ["context", "words", "turns", "unmeasured", "warnings"]  # of records, which a rule cannot compare
_FROM_MODELS = {*tables.TRANSCRIPTS.columns, *tables.FACE_MEASURES, "word_rate", "audio_cues", "visual_cues"} - {
    *tables.CLIP
}


def clip_rows(build: Path) -> pl.LazyFrame:
    """Of a finished build."""
    return as_rules_see(tables.measured_clips(build))


def as_rules_see(measured: pl.LazyFrame) -> pl.LazyFrame:
    """Named as in a release, but with a column for each measure."""
    rows = measured.with_columns(
        corpus=pl.coalesce("corpus", "source"),
        language=pl.coalesce("language", "language_transcripts"),
        transcript=pl.coalesce("transcript", "text"),
    )
    return rows.drop("language_transcripts", *_LISTS).unnest("audio_measures", "visual_measures")


def cue_columns_of(measured: pl.LazyFrame) -> list[str]:
    """The columns that the embedding, the description and plug-ins' cues gave."""
    return [name for name in measured.collect_schema() if name not in {*tables.TAKEN_NAMES, "language_transcripts"}]


def note_model_columns(rule: str, measured: pl.LazyFrame, place: str) -> None:
    """A plug-in's cue may hold a model too."""
    uncertain = {*_FROM_MODELS, *cue_columns_of(measured)}
    if read := [name for name in columns_in(rule) if name in uncertain]:
        say_once(
            f"{place} reads {', '.join(read)}, which a model may have given. Another machine may select other clips."
        )
