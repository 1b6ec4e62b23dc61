"""Read a source with the reader that its file names."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from pathlib import Path

from curation.agreement.ballots import kept_as_written
from curation.agreement.vote_store import latest_answers
from curation.core.io.user_files import column_name
from curation.core.io.yaml_files import read_yaml
from curation.core.workspace.layout import Workspace
from curation.core.workspace.scaffold import TEMPLATE
from curation.core.workspace.sources import Question, Source
from curation.corpora import links
from curation.corpora.consent import apply_consent
from curation.corpora.corpus import READERS, Corpus
from curation.corpora.folder import Folder
from curation.corpora.generated import mark_generated
from curation.corpora.rated_spans import add_imported_votes
from curation.corpora.recordings import describe_recordings
from curation.corpora.values import unify_speakers

_LAYOUT = ["reader", "pattern", "table", "join", "columns", "origin"]


def read_source(workspace: Workspace, name: str) -> Corpus:
    source, folder = workspace.sources[name], workspace.source_folder(name)
    return read_corpus(
        name, source, folder, workspace.questions(name), workspace.votes_file(name), listed_labels(workspace, name)
    )


def listed_labels(workspace: Workspace, name: str) -> dict[str, list[str]]:
    """By question: the labels that a task or a scale lists, and that would otherwise be read as gaps or respelt."""
    specs, labels = workspace.questions(name), defaultdict[str, list[str]](list)
    for question, spec in specs.items():
        labels[spec.of or question] += spec.order or []
    for entry in (task.entry(name) for task in workspace.tasks.values() if name in task.entries):
        for question, own in entry.questions.items():
            labels[specs[column_name(question)].of or column_name(question)] += [*(own or []), *entry.map]
    return {question: kept for question, own in labels.items() if (kept := kept_as_written(own))}


def read_corpus(
    name: str,
    source: Source,
    folder: Path,
    questions: Mapping[str, Question],
    imported: Path,
    listed: Mapping[str, Collection[str]] = {},
) -> Corpus:
    """`imported` is the file of votes that `annotate import` keeps. It need not exist."""
    source = _with_shipped_layout(source)
    read = READERS.named(source.reader, f"sources/{name}.yaml, reader")
    source = source.model_copy(update={"questions": source.questions | dict(questions)})
    multi_label = [spec.of or question for question, spec in source.questions.items() if spec.is_set]
    corpus = Corpus(name, source, Folder(folder, source.exclude), multi_label, listed)
    read(corpus)
    mark_generated(corpus)
    if imported.exists():
        add_imported_votes(corpus, latest_answers(imported), imported)
    describe_recordings(corpus)
    corpus.values.require_known_names(f"sources/{name}.yaml")
    unify_speakers([*corpus.spans.values(), *corpus.recordings.values()])
    apply_consent(corpus)
    if source.reader == links.READER:
        links.add_urls(corpus)
    return corpus


def shipped_sources() -> dict[str, Path]:
    return {path.stem: path for path in sorted((TEMPLATE / "sources").glob("*.yaml"))}


def _with_shipped_layout(source: Source) -> Source:
    """A source may name as its reader a corpus that one of our source files describes, as in `reader: ravdess`."""
    if source.reader in READERS or not (path := shipped_sources().get(source.reader)):
        return source
    shipped = read_yaml(path, Source)
    values = shipped.values | {name: shipped.values.get(name, {}) | own for name, own in source.values.items()}
    layout = {key: getattr(shipped, key) for key in _LAYOUT}
    layout["questions"] = shipped.questions | source.questions
    return source.model_copy(update={**layout, "values": values, "exclude": [*shipped.exclude, *source.exclude]})
