"""The readers, by the name that a source's file gives."""

from collections.abc import Callable

from curation.corpora import crema_d, meld, ravdess, table
from curation.corpora.benchmarks import avamerg, emobench_m, empathyagent, mme_emotion
from curation.corpora.corpus import Corpus
from curation.corpora.folder import Folder
from curation.errors import InputError, suggest
from curation.workspace.layout import Workspace

READERS: dict[str, Callable[[Corpus], None]] = {
    "crema-d": crema_d.read,
    "meld": meld.read,
    "ravdess": ravdess.read,
    "table": table.read,
    "mme-emotion": mme_emotion.read,
    "emobench-m": emobench_m.read,
    "avamerg": avamerg.read,
    "empathyagent": empathyagent.read,
}


def read_source(workspace: Workspace, name: str) -> Corpus:
    source = workspace.sources[name]
    if source.reader not in READERS:
        hint = suggest(source.reader, READERS)
        raise InputError(f"sources/{name}.yaml, reader: there is no reader '{source.reader}'. {hint}")
    multi_label = [question for question, spec in workspace.questions(name).items() if spec.level == "multi"]
    corpus = Corpus(name, source, Folder(workspace.source_folder(name)), multi_label)
    READERS[source.reader](corpus)
    return corpus
