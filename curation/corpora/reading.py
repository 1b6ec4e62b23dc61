"""Read a source with the reader that its file names."""

from collections.abc import Mapping
from pathlib import Path

from curation.corpora.corpus import Corpus
from curation.corpora.folder import Folder
from curation.corpora.readers import READERS
from curation.errors import InputError, suggest
from curation.workspace.layout import Workspace
from curation.workspace.sources import Question, Source


def read_source(workspace: Workspace, name: str) -> Corpus:
    return read_corpus(name, workspace.sources[name], workspace.source_folder(name), workspace.questions(name))


def read_corpus(name: str, source: Source, folder: Path, questions: Mapping[str, Question]) -> Corpus:
    if source.reader not in READERS:
        hint = suggest(source.reader, READERS)
        raise InputError(f"sources/{name}.yaml, reader: there is no reader '{source.reader}'. {hint}")
    multi_label = [spec.of or question for question, spec in questions.items() if spec.level == "multi"]
    corpus = Corpus(name, source, Folder(folder), multi_label)
    READERS[source.reader](corpus)
    return corpus
