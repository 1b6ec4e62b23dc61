"""Choose the tasks' items, and write the ledger of what is left out."""

from collections.abc import Mapping

import polars as pl

from curation.core import tables
from curation.core.errors import InputError
from curation.core.files import write_json
from curation.core.progress import say
from curation.core.workspace.layout import Workspace, with_sources
from curation.core.workspace.manifest import Task
from curation.measures.steps.for_rules import measured_for_rules
from curation.measures.steps.needs import Needs
from curation.release.versions import previous_lock
from curation.review.annotation.unrated import find_waiting, record_waiting
from curation.tasks.agreement import TASK_COLUMNS, task_agreement
from curation.tasks.items import items_and_ledger, task_rows
from curation.tasks.pools import ScreenedClips
from curation.tasks.screening.clip_rows import as_rules_see, note_model_columns
from curation.tasks.shortcuts.report import report_on, write_reports


def run(workspace: Workspace) -> None:
    votes, trials = tables.VOTES.scan(workspace.build), tables.TRIALS.read(workspace.build)
    tasks, rows = _write_items(workspace, trials)
    agreement = {name: task_agreement(workspace, tasks[name], part, votes, trials) for name, part in rows.items()}
    write_json(workspace.task_agreement_file, agreement)


def _write_items(workspace: Workspace, trials: pl.DataFrame) -> tuple[dict[str, Task], dict[str, pl.DataFrame]]:
    """The tasks without the sources that wait for votes, and how each task's clips fared."""
    build = workspace.build
    outcomes = tables.OUTCOMES.read(build)
    # Where a step fails, a `where` finds a null, and the ledger says so.
    measured = measured_for_rules(workspace, "split", Needs.of_tasks(workspace), outcomes.filter("withdrawn"), [])
    screened = ScreenedClips.read(workspace, previous_lock(workspace), as_rules_see(measured))
    waiting = find_waiting(workspace, screened.clips, screened.answers)
    record_waiting(workspace, waiting, outcomes, screened.clips)
    tasks = _in_the_download(
        screened, with_sources(workspace.tasks, lambda task, source: (task, source) not in waiting)
    )
    for name, task in tasks.items():
        for rule in filter(None, [task.where, *(entry.where for entry in task.entries.values())]):
            note_model_columns(rule, measured, f"{screened.place(name)}: `{rule}`")
    rows = screened.pools(tasks)
    for name, task in tasks.items():
        rows[name] = task_rows(screened, name, task, rows[name])
    del screened  # a gigabyte for a million clips
    items, ledger = items_and_ledger([*rows.values(), *waiting.values()], outcomes)
    tables.ITEMS.write(build, items)
    tables.LEDGER.write(build, ledger)
    repaired = {name: task for name, task in tasks.items() if task.without_shortcuts}
    write_reports(build, {name: report_on(rows[name], task, trials) for name, task in repaired.items()})
    return tasks, {name: part.select(TASK_COLUMNS) for name, part in rows.items()}


def _in_the_download(screened: ScreenedClips, tasks: Mapping[str, Task]) -> dict[str, Task]:
    """Someone may hold only some of a published benchmark's files."""
    absent = {name for name, task in tasks.items() if task.select == "given"} - screened.answered(tasks).keys()
    for name in filter(absent.__contains__, tasks):
        say(f"{name} is left out: the download holds none of its questions.")
    if absent and absent == tasks.keys():
        manifest = screened.workspace.manifest_file
        raise InputError(f"{manifest}: the sources hold none of the tasks' questions. Check `question`.")
    return {name: task for name, task in tasks.items() if name not in absent}
