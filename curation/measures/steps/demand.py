"""Which clips a costly step must see before selection. Every other clip meets it only if it is released."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import polars as pl

from curation.core import tables
from curation.core.workspace.layout import Workspace
from curation.core.workspace.where import columns_in
from curation.measures.cues.declaration import CUES
from curation.measures.steps.cues import chosen_cues
from curation.tasks.screening.gates import columns_read

_EVERYTHING = "*"
_WORDS = "text or transcript"  # what `without_shortcuts: [text]` reads
_ONLY_HEARD = {*tables.TRANSCRIPTS.columns, "word_rate"} - {*tables.CLIP, "transcript", "language"}


@dataclass(frozen=True)
class Demand:
    """By source, the steps that run on all its clips, and the gaps in its rows that a transcript must fill."""

    cues: dict[str, list[str]]
    transcripts: list[str]
    missing: dict[str, list[str]]  # by the corpus's column: the sources whose clips are heard where it is null

    @classmethod
    def of(cls, workspace: Workspace) -> "Demand":
        read = {source: set(_columns(workspace, source)) for source in workspace.sources}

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

    @property
    def transcribed(self) -> pl.Expr:
        gaps = (_from(sources) & pl.col(column).is_null() for column, sources in self.missing.items())
        return pl.any_horizontal(_from(self.transcripts), *gaps)

    def measured_by(self, cue: str) -> pl.Expr:
        return _from(self.cues[cue])

    def leaves_nothing(self, sources: Collection[str]) -> bool:
        return all({*sources} <= {*own} for own in [self.transcripts, *self.cues.values()])


def _from(sources: list[str]) -> pl.Expr:
    return pl.col("source").is_in(sources)


def _columns(workspace: Workspace, source: str) -> Iterator[str]:
    """All that decides whether one of the source's clips is selected. A gate that only warns decides nothing."""
    if workspace.settings.measure == "all":
        yield _EVERYTHING
    for name, gate in workspace.gates.clip.items():
        if gate.action == "drop":
            read = columns_read(name, gate)
            yield from [_EVERYTHING] if read is None else read
    for task in workspace.tasks.values():
        if source in task.entries:
            for rule in filter(None, [task.where, task.entry(source).where]):
                yield from columns_in(rule)
            if "text" in task.without_shortcuts:
                yield _WORDS
