"""Read a source with the reader that its file names."""

from collections.abc import Mapping
from pathlib import Path

from curation.agreement.vote_store import read_answers, standing
from curation.core.registry import READERS
from curation.corpora import links
from curation.corpora.corpus import Corpus
from curation.corpora.folder import Folder
from curation.corpora.rated_spans import add_imported_votes
from curation.corpora.recordings import describe_recordings
from curation.workspace.layout import Workspace
from curation.workspace.sources import Question, Source


def read_source(workspace: Workspace, name: str) -> Corpus:
    source, folder = workspace.sources[name], workspace.source_folder(name)
    return read_corpus(name, source, folder, workspace.questions(name), workspace.votes_file(name))


def read_corpus(name: str, source: Source, folder: Path, questions: Mapping[str, Question], imported: Path) -> Corpus:
    """`imported` is the file of votes that `annotate import` keeps. It need not exist."""
    read = READERS.named(source.reader, f"sources/{name}.yaml, reader")
    multi_label = [spec.of or question for question, spec in questions.items() if spec.level == "multi"]
    corpus = Corpus(name, source.model_copy(update={"questions": dict(questions)}), Folder(folder), multi_label)
    read(corpus)
    if imported.exists():
        add_imported_votes(corpus, standing(read_answers(imported)), imported)
    describe_recordings(corpus)
    if source.reader == links.READER:
        links.add_urls(corpus)
    return corpus
