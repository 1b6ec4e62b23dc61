"""Make the tasks' items, and the ledger of what is left out."""

from curation import tables
from curation.tasks.items import make_items
from curation.workspace.layout import Workspace


def run(workspace: Workspace) -> None:
    clips, verdicts, answers = (t.read(workspace.build) for t in (tables.CLIPS, tables.VERDICTS, tables.JUDGED_ANSWERS))
    items, ledger = make_items(workspace, clips, verdicts, answers)
    tables.ITEMS.write(workspace.build, items)
    tables.LEDGER.write(workspace.build, ledger)
