"""Run a step on rows of the clips table, and keep account of the clips that it fails on."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from curation.core import tables
from curation.core.engine.jobs import Job, Step, StepResult
from curation.core.engine.workers import run_step
from curation.core.errors import ClipError
from curation.core.tables import Row
from curation.core.workspace.layout import Workspace
from curation.media.clips import ClipStore, Recipe


def run_on_clips(
    workspace: Workspace,
    step: Step,
    clips: Sequence[Row],
    facts: Callable[[Row], dict[str, Any]] = lambda _: {},
    seconds: float = 180,
) -> list[StepResult | ClipError]:
    """Call `step.work(store, recipe, facts)` for each clip. `facts` is all that it is told besides the media.

    The time limit is many times what the slowest machine needs.
    """
    store, jobs = ClipStore.of(workspace), []
    for row in clips:
        recipe, told = Recipe.of(row), facts(row)
        name = f"{row['source']}/{row['clip_id']}"
        jobs.append(Job(name, [recipe.content, told], (store, recipe, told), seconds + 30 * row["duration"]))
    return run_step(step, jobs, workspace.cache, workspace.workers)


def successes(
    stage: str, rows: Iterable[Row], outcomes: Iterable[StepResult | ClipError], problems: list[Row]
) -> Iterator[tuple[Row, StepResult]]:
    """Each row with its result. The rows that failed are added to `problems` instead."""
    for row, outcome in zip(rows, outcomes, strict=True):
        if isinstance(outcome, ClipError):
            problems.append({**key_of(row), "stage": stage, "reason": outcome.reason, "detail": outcome.detail})
        else:
            yield row, outcome


def key_of(row: Row) -> dict[str, str]:
    return {name: row[name] for name in tables.CLIP}
