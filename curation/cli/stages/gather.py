"""Join the enabled sources' tables, and no others. Votes stay apart from spans, so new votes touch no media."""

import polars as pl

from curation.core import tables
from curation.core.workspace.layout import Workspace


def run(workspace: Workspace) -> None:
    for table in tables.INGESTED:
        table.write(workspace.build, pl.concat(table.read(workspace.build, source) for source in workspace.sources))
