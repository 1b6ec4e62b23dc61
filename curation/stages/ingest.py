"""Read one source into tables of recordings, spans, votes and labels."""

from curation.core.digests import digest, file_digest
from curation.core.errors import InputError, suggest
from curation.corpora.folder import Folder
from curation.corpora.sources import read_source
from curation.workspace.layout import Workspace


def stamp(workspace: Workspace, source: str) -> dict[str, object]:
    """What the stage depends on. Files go by their sizes and times, so that DVC never hashes a corpus."""
    folder = Folder(workspace.source_folder(source))
    states = ((str(file), (folder.root / file).stat()) for file in folder.files)
    votes = workspace.votes_file(source)
    return {
        "source": workspace.sources[source].model_dump(),
        "questions": {name: question.model_dump() for name, question in workspace.questions(source).items()},
        "files": digest([(name, state.st_size, state.st_mtime_ns, state.st_ctime_ns) for name, state in states]),
        "imported_votes": file_digest(votes) if votes.exists() else None,
    }


def run(workspace: Workspace, source: str) -> None:
    if source not in workspace.sources:
        raise InputError(f"params.yaml does not enable the source '{source}'. {suggest(source, workspace.sources)}")
    for table, frame in read_source(workspace, source).finish(workspace.cache):
        table.write(workspace.build, frame, source)
