"""Bring every problem, gate and decision together into one outcome for each clip."""

import polars as pl

from curation.core import tables
from curation.core.workspace.layout import Workspace
from curation.tasks.screening import withdrawal
from curation.tasks.screening.decisions import in_sources_spelling, match_decisions, read_decisions

DECIDED_BY = [*tables.CLIP, "speaker", "copy_of", *withdrawal.FOOTAGE]
DROPPED = "curator_dropped"


def decisions_on(workspace: Workspace, clips: pl.DataFrame, consensus: pl.DataFrame) -> pl.DataFrame:
    """A row for each decision and each clip that it applies to. `clips` have the columns `DECIDED_BY`."""
    decisions = in_sources_spelling(read_decisions(workspace.decisions_file), workspace.sources)
    decided = match_decisions(decisions, clips, consensus)
    if decisions["speaker"].is_null().all():
        return decided
    recordings = tables.RECORDINGS.read(workspace.build, columns=["source", "sha256", "turns"])
    return withdrawal.with_same_footage(decided, decisions, clips.select(DECIDED_BY), recordings)


def clip_outcomes(
    clips: pl.DataFrame, problems: pl.DataFrame, tripped: pl.DataFrame, decided: pl.DataFrame
) -> pl.DataFrame:
    """A row for every clip and stray file, with the earliest reason to leave it out, if there is one.

    Duplicates are marked here and dropped in each task, since two copies may answer different questions.
    """
    actions = pl.col("action")
    decisions = decided.group_by(tables.CLIP).agg(
        decision=pl.format("{}: {}", "action", "reason").str.join("; "),
        kept=(actions == "keep").any(),
        withdrawn=(actions == "drop").any(),
    )
    tripped = tripped.join(decisions, on=tables.CLIP, how="left", maintain_order="left")
    by_curator = decided.filter(action="drop").select(*tables.CLIP, reason=pl.lit(DROPPED), detail="reason")
    drops = pl.concat([by_curator, tripped.filter(actions == "drop", ~pl.col("kept").fill_null(False))], how="diagonal")
    reasons = pl.concat([problems, drops.with_columns(stage=pl.lit("filter"))], how="diagonal")
    earliest = reasons.unique(tables.CLIP, keep="first").select(*tables.CLIP, "stage", "reason", "detail")
    outcomes = pl.concat([clips.select(tables.CLIP), problems.select(tables.CLIP)]).unique()
    for part in (earliest, clips.select(*tables.CLIP, "copy_of"), decisions):
        outcomes = outcomes.join(part, on=tables.CLIP, how="left")
    return outcomes.with_columns(pl.col("kept", "withdrawn").fill_null(False))
