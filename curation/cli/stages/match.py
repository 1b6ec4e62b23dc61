"""Find the clips that are copies of each other, within and across sources."""

import polars as pl

from curation.core import tables
from curation.core.engine.jobs import StepResult
from curation.core.errors import ClipError
from curation.core.tables import Row
from curation.core.workspace.layout import Workspace
from curation.core.workspace.sources import sharing_media
from curation.measures.steps.clip_jobs import run_on_clips, successes
from curation.measures.steps.signatures import signature_step
from curation.media.clips import ClipStore, Recipe
from curation.tasks.screening.duplicates import find_copies


def run(workspace: Workspace) -> None:
    rows = tables.CLIPS.read(workspace.build).filter(pl.col("duration").is_not_null()).drop("context").to_dicts()
    problems: list[Row] = []
    signed = list(successes("match", rows, sign_clips(workspace, rows) if rows else [], problems))
    clips = tables.CLIPS.of(row for row, _ in signed)
    tables.COPIES.write(
        workspace.build, find_copies(clips, [signature for _, signature in signed], sharing_media(workspace.sources))
    )
    tables.MATCH_PROBLEMS.write(workspace.build, tables.MATCH_PROBLEMS.of(problems))


def sign_clips(workspace: Workspace, clips: list[Row]) -> list[StepResult | ClipError]:
    """A clip that a cue has decoded comes with its signature, and is not decoded again."""
    store = ClipStore.of(workspace)
    known = tables.SIGNATURES.read_if_built(workspace.build).rows_by_key("clip", named=True, unique=True)
    keys = [store.key(Recipe.of(row)) for row in clips]
    unsigned = [row for row, key in zip(clips, keys, strict=True) if key not in known]
    made = iter(run_on_clips(workspace, signature_step(workspace), unsigned))
    return [known.get(key) or next(made) for key in keys]
