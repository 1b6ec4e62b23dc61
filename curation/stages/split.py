"""Make the tasks' items, and the ledger of what is left out."""

import polars as pl

from curation.annotation.unrated import find_waiting, record_waiting
from curation.core import tables
from curation.core.files import write_json
from curation.release.versions import previous_lock
from curation.screening.withdrawal import REDACTIONS
from curation.tasks.agreement import STANDING, task_agreement
from curation.tasks.items import items_and_ledger, task_rows
from curation.workspace.layout import Workspace, with_sources
from curation.workspace.manifest import Task

_READ = """source clip_id recording path corpus speaker dialogue text split context profile duration has_video
    has_audio""".split()


def run(workspace: Workspace) -> None:
    votes, trials = tables.VOTES.scan(workspace.build), tables.TRIALS.read(workspace.build)
    tasks, rows = _write_items(workspace)
    agreement = {name: task_agreement(workspace, tasks[name], part, votes, trials) for name, part in rows.items()}
    write_json(workspace.task_agreement_file, agreement)


def _write_items(workspace: Workspace) -> tuple[dict[str, Task], dict[str, pl.DataFrame]]:
    """The tasks without the sources that wait for votes, and how each task's clips fared."""
    build = workspace.build
    outcomes = tables.OUTCOMES.read(build).drop("warnings")
    clips = tables.CLIPS.read(build, columns=_READ).join(outcomes, on=tables.CLIP)
    answers = tables.FILTERED_LABELS.read(build)
    waiting = find_waiting(workspace, clips, answers)
    record_waiting(workspace, waiting, outcomes, clips)
    tasks = with_sources(workspace.tasks, lambda task, source: (task, source) not in waiting)
    rows = (
        task_rows(workspace, tasks, clips, answers, REDACTIONS.read(build), previous_lock(workspace)) if tasks else {}
    )
    del clips, answers  # a gigabyte for a million clips
    items, ledger = items_and_ledger([*rows.values(), *waiting.values()], outcomes)
    tables.ITEMS.write(build, items)
    tables.LEDGER.write(build, ledger)
    return tasks, {name: part.select(STANDING) for name, part in rows.items()}
