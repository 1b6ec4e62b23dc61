"""Make the tasks' items, and the ledger of what is left out."""

from curation import tables
from curation.files import write_json
from curation.tasks.agreement import task_agreement
from curation.tasks.items import items_and_ledger, task_rows
from curation.workspace.layout import Workspace


def run(workspace: Workspace) -> None:
    build = workspace.build
    verdicts = tables.VERDICTS.read(build)
    clips = tables.CLIPS.read(build).join(verdicts, on=tables.CLIP)
    rows = task_rows(workspace, clips, tables.JUDGED_ANSWERS.read(build))
    items, ledger = items_and_ledger(list(rows.values()), verdicts)
    tables.ITEMS.write(build, items)
    tables.LEDGER.write(build, ledger)
    votes, trials = tables.VOTES.read(build), tables.TRIALS.read(build)
    agreement = {
        name: task_agreement(workspace, workspace.tasks[name], part, votes, trials) for name, part in rows.items()
    }
    write_json(workspace.task_agreement_file, agreement)
