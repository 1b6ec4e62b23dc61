"""What other manifest lines would select from the last build. Nothing is written."""

from collections.abc import Mapping

import polars as pl

from curation.core import tables
from curation.core.workspace.layout import Workspace
from curation.core.workspace.manifest import Task
from curation.tasks.exclusions import USABLE
from curation.tasks.items import task_rows
from curation.tasks.pools import Supply
from curation.tasks.previous import PreviousVersion
from curation.tasks.splits import divided_as_a_whole


class DryRun:
    """It reads the build's tables once, for any number of trials."""

    def __init__(self, workspace: Workspace, previous: PreviousVersion | None) -> None:
        self._supply = Supply.read(workspace, previous)

    def items(self, changed: Mapping[str, Task]) -> pl.DataFrame:
        """The items of these tasks. Raises InputError where the build would."""
        supply = self._supply
        every = supply.answered({**supply.workspace.tasks, **changed})
        tasks = {name: task for name, task in every.items() if name in changed}
        pools = supply.pools(every if divided_as_a_whole(every) else tasks)
        chosen = (task_rows(supply, name, task, pools[name]).filter(USABLE) for name, task in tasks.items())
        return pl.concat([tables.ITEMS.of(), *map(tables.ITEMS.conform, chosen)])
