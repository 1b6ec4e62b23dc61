"""The clips as a rule sees them, before `transcribe` and `cues` have run."""

import polars as pl

from curation.core import tables
from curation.core.progress import say
from curation.core.tables import Row
from curation.core.workspace.layout import Workspace
from curation.measures.steps.needs import Needs


def measured_for_rules(
    workspace: Workspace, stage: str, needs: Needs, dropped: pl.DataFrame, problems: list[Row]
) -> pl.LazyFrame:
    """Every clip with its levels, and with what else the rules read. That is asked of the cache, and is in no table."""
    clips = tables.CLIPS.scan(workspace.build)
    if not needs:
        no_transcripts, no_columns = tables.TRANSCRIPTS.of().lazy(), tables.CUE_COLUMNS.of().lazy()
        return tables.with_measures(clips, no_transcripts, _levels_as_cues(workspace), no_columns)
    from curation.measures.steps.measuring import measure, playable_clips  # slow to import
    from curation.measures.steps.transcription import transcribe

    playable = playable_clips(workspace, dropped)
    unheard = playable.filter(needs.transcribed, ~pl.col("dropped"))
    if steps := [*(["transcribe"] if len(unheard) else []), *(cue for cue, sources in needs.cues.items() if sources)]:
        say(f"{stage}: a rule reads what {', '.join(steps)} gives, so that runs before selection.")
    transcripts = transcribe(workspace, unheard, problems)
    cues = measure(workspace, playable, transcripts, needs.measured_by, problems)
    return tables.with_measures(clips, transcripts.lazy(), cues.measures.lazy(), cues.columns.lazy())


def _levels_as_cues(workspace: Workspace) -> pl.LazyFrame:
    def measures(names: list[str]) -> pl.Expr:
        known = tables.LEVELS.columns
        return pl.struct(pl.col(name) if name in known else pl.lit(None, pl.Float64).alias(name) for name in names)

    levels = tables.LEVELS.scan(workspace.build).select(
        *tables.CLIP, audio_measures=measures(tables.AUDIO_MEASURES), visual_measures=measures(tables.VISUAL_MEASURES)
    )
    return tables.CUES.conform(levels)
