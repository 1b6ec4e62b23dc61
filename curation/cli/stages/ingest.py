"""Read one source into tables of recordings, spans, votes and labels."""

from curation.core.digests import digest, file_digest, file_state
from curation.core.errors import InputError, suggest
from curation.core.workspace.layout import Workspace
from curation.corpora.folder import Folder
from curation.corpora.sources import listed_labels, read_source
from curation.tasks.screening.erasure import erased_source


def stamp(workspace: Workspace, source: str, folder: Folder | None = None) -> dict[str, object]:
    """What the stage depends on. Files go by their sizes and times, so that DVC never hashes a corpus."""
    folder = folder or Folder(workspace.source_folder(source))
    votes = workspace.votes_file(source)
    return {
        "source": workspace.sources[source].model_dump(),
        "questions": {name: question.model_dump() for name, question in workspace.questions(source).items()},
        "listed": listed_labels(workspace, source),
        "files": digest([(str(file), file_state(folder.root / file)) for file in folder.files]),
        "imported_votes": file_digest(votes) if votes.exists() else None,
    }


def run(workspace: Workspace, source: str) -> None:
    if source not in workspace.sources:
        raise InputError(f"params.yaml does not enable the source '{source}'. {suggest(source, workspace.sources)}")
    for table, frame in erased_source(workspace, read_source(workspace, source).finish(workspace.cache)):
        table.write(workspace.build, frame, source)
