"""Spare the media stages the clips that no task will take. With no `shortlist.reserve`, every clip passes."""

import polars as pl

from curation.core import tables
from curation.core.progress import say
from curation.release.versions import previous_lock
from curation.workspace.layout import Workspace


def run(workspace: Workspace) -> None:
    reserve = workspace.settings.shortlist.reserve
    spared = tables.PASSED_OVER.of() if reserve is None else _not_needed(workspace, reserve)
    tables.PASSED_OVER.write(workspace.build, spared)


def _not_needed(workspace: Workspace, reserve: float) -> pl.DataFrame:
    """Select as `split` will, with larger quotas, and as if every clip that has a file turned out sound."""
    from curation.screening.gates import NONE_TRIPPED  # most builds have no shortlist, and need not load these
    from curation.screening.labels import screen_labels
    from curation.screening.outcomes import clip_outcomes, decisions_on
    from curation.screening.withdrawal import REDACTIONS
    from curation.tasks.items import shortlisted
    from curation.tasks.pools import Supply
    from curation.tasks.shortlist import NOT_SHORTLISTED

    build = workspace.build
    files = tables.RECORDINGS.read(build).select("source", "recording", "path")
    clips = tables.CLIPS.conform(tables.SPANS.read(build).join(files, on=["source", "recording"], how="left"))
    clips = clips.with_columns(copy_of=pl.lit(None, pl.String))  # nothing has been measured yet
    answers = tables.CONSENSUS.read(build)
    # A source with no votes yet needs its clips cut, for the raters.
    uncut = clips.filter(pl.col("path").is_not_null(), pl.col("source").is_in(answers["source"].unique().implode()))
    uncut = tables.PASSED_OVER.conform(uncut.select(*tables.CLIP, **NOT_SHORTLISTED))
    decided = decisions_on(workspace, clips, answers)
    outcomes = clip_outcomes(clips, pl.concat([tables.INGEST_PROBLEMS.read(build), uncut]), NONE_TRIPPED, decided)
    filtered = screen_labels(answers, workspace.all_questions, workspace.settings.agreement, decided)
    clips = clips.drop("copy_of")
    rows = clips.lazy().with_columns(corpus=pl.coalesce("corpus", "source"), transcript="text")
    clips = clips.join(outcomes, on=tables.CLIP)
    supply = Supply(workspace, clips, filtered, REDACTIONS.of(), rows, previous_lock(workspace), measured=False)
    wanted = shortlisted(supply, reserve)
    spared = uncut.join(wanted, on=tables.CLIP, how="anti")
    say(f"shortlist: {len(uncut) - len(spared):,} of {len(uncut):,} labelled clips go on")
    return spared
