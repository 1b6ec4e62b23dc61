"""What other manifest lines or thresholds would select from the last build. Nothing is written."""

from collections.abc import Mapping
from dataclasses import replace

import polars as pl

from curation.core import tables
from curation.core.workspace.layout import Workspace
from curation.core.workspace.manifest import Task
from curation.tasks.exclusions import USABLE
from curation.tasks.items import task_rows
from curation.tasks.pools import ScreenedClips
from curation.tasks.previous import PreviousVersion
from curation.tasks.splits import divided_as_a_whole


class DryRun:
    """It reads the build's tables once, for any number of trials."""

    def __init__(self, workspace: Workspace, previous: PreviousVersion | None) -> None:
        self._supply = ScreenedClips.read(workspace, previous)

    def items(self, changed: Mapping[str, Task], min_share: float | None = None) -> pl.DataFrame:
        """The items of these tasks, perhaps under a stricter `agreement.min_share`.

        Raises InputError where the build would.
        """
        screened = self._supply
        if min_share is not None:
            screened = replace(screened, answers=self._stricter(min_share))
        every = screened.answered({**screened.workspace.tasks, **changed})
        tasks = {name: task for name, task in every.items() if name in changed}
        pools = screened.pools(every if divided_as_a_whole(every) else tasks)
        chosen = (task_rows(screened, name, task, pools[name]).filter(USABLE) for name, task in tasks.items())
        return pl.concat([tables.ITEMS.of(), *map(tables.ITEMS.conform, chosen)])

    def _stricter(self, min_share: float) -> pl.DataFrame:
        """The curator's `keep` lifts this threshold like any other."""
        kept = self._supply.clips.select(*tables.CLIP, is_kept="kept")
        answers = self._supply.answers.join(kept, on=tables.CLIP, how="left", maintain_order="left")
        is_low = (pl.col("measure") == "share") & (pl.col("sureness").round(9) < min_share)
        is_low &= pl.col("reason").is_null() & ~pl.col("is_kept").fill_null(False)
        return answers.with_columns(reason=pl.when(is_low).then(pl.lit("low_share")).otherwise("reason")).drop(
            "is_kept"
        )
