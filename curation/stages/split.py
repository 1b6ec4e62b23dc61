"""Make the tasks' items, and the ledger of what is left out."""

from dataclasses import replace

from curation import tables
from curation.annotation.waiting import find_waiting, record_waiting
from curation.files import write_json
from curation.tasks.agreement import task_agreement
from curation.tasks.items import items_and_ledger, task_rows
from curation.workspace.layout import Workspace


def run(workspace: Workspace) -> None:
    build = workspace.build
    verdicts = tables.VERDICTS.read(build)
    clips = tables.CLIPS.read(build).join(verdicts, on=tables.CLIP)
    answers = tables.JUDGED_ANSWERS.read(build)
    waiting = find_waiting(workspace, clips, answers)
    record_waiting(workspace, waiting, verdicts, clips)
    workspace = replace(workspace, waiting=frozenset(waiting))
    rows = task_rows(workspace, clips, answers) if workspace.tasks else {}
    items, ledger = items_and_ledger([*rows.values(), *waiting.values()], verdicts)
    tables.ITEMS.write(build, items)
    tables.LEDGER.write(build, ledger)
    votes, trials = tables.VOTES.read(build), tables.TRIALS.read(build)
    agreement = {
        name: task_agreement(workspace, workspace.tasks[name], part, votes, trials) for name, part in rows.items()
    }
    write_json(workspace.task_agreement_file, agreement)
