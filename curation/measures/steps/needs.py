"""Which clips a costly step must see because a rule reads its columns. Others meet it only if released."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import polars as pl

from curation.core import tables
from curation.core.workspace.layout import Workspace
from curation.core.workspace.where import columns_in
from curation.tasks.screening.gates import gate_of

_EVERYTHING = "*"
_WORDS = "text or transcript"  # what `without_shortcuts: [text]` reads
_ONLY_HEARD = {*tables.TRANSCRIPTS.columns, "word_rate"} - {*tables.CLIP, "transcript", "language"}
_FREE = {*tables.CLIPS.columns, *tables.LEVELS.columns} - {"language"}


@dataclass(frozen=True)
class Needs:
    """By source, the steps that run on all its clips, and the gaps in its rows that a transcript must fill."""

    cues: dict[str, list[str]]
    transcripts: list[str]
    missing: dict[str, list[str]]  # by the corpus's column: the sources whose clips are heard where it is null

    @classmethod
    def of_gates(cls, workspace: Workspace) -> "Needs":
        """For `filter`."""
        return cls._of(workspace, lambda _: _read_by_gates(workspace))

    @classmethod
    def of_tasks(cls, workspace: Workspace) -> "Needs":
        """For `split`."""
        return cls._of(workspace, lambda source: _read_by_tasks(workspace, source))

    @classmethod
    def of_build(cls, workspace: Workspace) -> "Needs":
        """For `transcribe` and `cues`, whose tables also hold all that a rule has read."""
        general = [_EVERYTHING] if workspace.settings.measure == "all" else list(_read_by_gates(workspace))
        return cls._of(workspace, lambda source: [*general, *_read_by_tasks(workspace, source)])

    @classmethod
    def _of(cls, workspace: Workspace, columns_of: Callable[[str], Iterable[str]]) -> "Needs":
        read = {source: set(columns_of(source)) - _FREE for source in workspace.sources}
        if not any(read.values()):
            return cls({}, [], {})
        from curation.measures.cues.declaration import CUES  # most builds select without these, which load slowly
        from curation.measures.steps.cues import chosen_cues

        def reading(*columns: str) -> list[str]:
            return [source for source, own in read.items() if own & {_EVERYTHING, *columns}]

        on = [CUES[name] for name in chosen_cues(workspace)]
        claimed = {_WORDS, *tables.TAKEN_NAMES, *(column for cue in on for column in cue.columns)}
        unclaimed = set().union(*read.values()) - claimed
        cues = {cue.name: reading(*(cue.columns or unclaimed)) for cue in on}
        heard = {*reading(*_ONLY_HEARD), *(s for cue in on if cue.may_read("transcript") for s in cues[cue.name])}
        if not workspace.settings.speech.use_corpus_text:
            heard.update(reading("transcript"))
        return cls(cues, sorted(heard), {"text": reading("transcript", _WORDS), "language": reading("language")})

    def __bool__(self) -> bool:
        return any([self.transcripts, *self.cues.values(), *self.missing.values()])

    @property
    def transcribed(self) -> pl.Expr:
        gaps = (_from(sources) & pl.col(column).is_null() for column, sources in self.missing.items())
        return pl.any_horizontal(_from(self.transcripts), *gaps)

    def measured_by(self, cue: str) -> pl.Expr:
        return _from(self.cues.get(cue, []))


def _from(sources: list[str]) -> pl.Expr:
    return pl.col("source").is_in(sources)


def _read_by_gates(workspace: Workspace) -> Iterator[str]:
    """A gate that only warns decides nothing."""
    for name, gate in workspace.clip_gates.items():
        if gate.action == "drop":
            read = gate_of(name, gate).columns
            yield from [_EVERYTHING] if read is None else read


def _read_by_tasks(workspace: Workspace, source: str) -> Iterator[str]:
    for task in workspace.tasks.values():
        if source in task.entries:
            for rule in filter(None, [task.where, task.entry(source).where]):
                yield from columns_in(rule)
            if "text" in task.without_shortcuts:
                yield _WORDS
