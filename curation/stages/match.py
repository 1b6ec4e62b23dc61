"""Find the clips that are copies of each other, within and across sources."""

import polars as pl

from curation.core import tables
from curation.core.errors import ClipError
from curation.core.tables import Row
from curation.engine.jobs import Job, Step, StepResult
from curation.engine.workers import remember, run_step
from curation.media.clips import ClipStore, Recipe
from curation.screening import signatures
from curation.screening.duplicates import find_copies
from curation.stages.shared import clip_store, decoding_timeout, successes
from curation.workspace.layout import Workspace
from curation.workspace.sources import sharing_media


def run(workspace: Workspace) -> None:
    rows = tables.CLIPS.read(workspace.build).filter(pl.col("duration").is_not_null()).drop("context").to_dicts()
    outcomes = sign_clips(workspace, rows)
    problems: list[Row] = []
    signed = list(successes("match", rows, outcomes, problems))
    clips = tables.CLIPS.of(row for row, _ in signed)
    tables.COPIES.write(
        workspace.build, find_copies(clips, [signature for _, signature in signed], sharing_media(workspace.sources))
    )
    tables.MATCH_PROBLEMS.write(workspace.build, tables.MATCH_PROBLEMS.of(problems))


def sign_clips(workspace: Workspace, clips: list[Row]) -> list[StepResult | ClipError]:
    store = clip_store(workspace)
    jobs = [
        Job(row["clip_id"], store.key(Recipe.of(row)), (store, Recipe.of(row)), decoding_timeout(row)) for row in clips
    ]
    return run_step(_signing(), jobs, workspace.cache, workspace.workers)


def note_signature(store: ClipStore, recipe: Recipe, signature: StepResult) -> None:
    """Keep the signature of a clip whose frames were at hand, so that this stage need not decode them."""
    remember(_signing(), store.key(recipe), signature, store.cache)


def _signing() -> Step:
    return Step("signatures", {"version": signatures.VERSION}, _sign)


def _sign(store: ClipStore, recipe: Recipe) -> StepResult:
    files = store.files(recipe)
    return signatures.sign(files.video, files.audio)
