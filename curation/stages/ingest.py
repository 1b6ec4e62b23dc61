"""Read one source into tables of recordings, spans, votes and labels."""

from curation.corpora.readers import read_source
from curation.errors import InputError, suggest
from curation.workspace.layout import Workspace


def run(workspace: Workspace, source: str) -> None:
    if source not in workspace.sources:
        raise InputError(f"params.yaml does not enable the source '{source}'. {suggest(source, workspace.sources)}")
    for table, frame in read_source(workspace, source).finish(workspace.cache):
        table.write(workspace.build, frame, source)
