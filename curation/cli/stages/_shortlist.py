"""The first part of `segment`: which clips no task will take, so that they need not be cut."""

from typing import TYPE_CHECKING

import polars as pl

from curation.core import tables
from curation.core.progress import say
from curation.core.workspace.layout import Workspace
from curation.release.versions import previous_lock
from curation.tasks.stray_labels import may_have_stray_labels

if TYPE_CHECKING:
    from curation.tasks.pools import ScreenedClips


def spared_clips(workspace: Workspace) -> pl.DataFrame:
    """None without `shortlist.reserve`. No clip is cut yet, so this also refuses a label that a task does not know."""
    reserve = workspace.settings.shortlist.reserve
    if reserve is None and may_have_stray_labels(workspace):
        screened, _ = _before_cutting(workspace)
        screened.pools(screened.answered(workspace.tasks))  # raises as `split` would
    return tables.PASSED_OVER.of() if reserve is None else _not_needed(workspace, reserve)


def _not_needed(workspace: Workspace, reserve: float) -> pl.DataFrame:
    """Select as `split` will, with larger quotas."""
    from curation.tasks.items import shortlisted

    screened, uncut = _before_cutting(workspace)
    wanted = shortlisted(screened, reserve)
    spared = uncut.join(wanted, on=tables.CLIP, how="anti")
    say(f"shortlist: {len(uncut) - len(spared):,} of {len(uncut):,} labelled clips go on")
    return spared


def _before_cutting(workspace: Workspace) -> tuple["ScreenedClips", pl.DataFrame]:
    """What tasks would draw on if every clip that has a file turned out sound, and those clips."""
    from curation.tasks.pools import ScreenedClips
    from curation.tasks.screening.decided_labels import screen_labels
    from curation.tasks.screening.gates import NONE_TRIPPED  # most builds have no shortlist, and need not load these
    from curation.tasks.screening.outcomes import clip_outcomes, decisions_on
    from curation.tasks.screening.withdrawal import REDACTIONS
    from curation.tasks.shortlist import NOT_SHORTLISTED

    build = workspace.build
    files = tables.RECORDINGS.read(build).select("source", "recording", "path", "sha256")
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
    screened = ScreenedClips(
        workspace, clips, filtered, REDACTIONS.of(), rows, previous_lock(workspace), measured=False
    )
    return screened, uncut
