"""Change rows of quality/decisions.csv. It is the curator's file, so every other line stays as it was written."""

import csv
import re
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from io import StringIO
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import polars as pl
from filelock import FileLock

from curation.core.errors import InputError
from curation.core.files import keep_out_of_git, replacing
from curation.core.io.guarded_csv import guarded
from curation.core.io.text_files import as_text
from curation.core.io.user_files import LINE, Header, column_name
from curation.tasks.screening.decisions import COLUMNS, read_decisions

_LINE = re.compile(r"[^\r\n]*(?:\r*\n|\r)|[^\r\n]+")  # as io.table_formats counts lines
_ATTEMPTS = 3
Matter = tuple[str | None, ...]


class Decision(NamedTuple):
    source: str
    clip_id: str | None
    speaker: str | None
    action: str
    question: str | None
    label: str | None
    reason: str

    @property
    def clip(self) -> tuple[str, str | None]:
        return self.source.lower(), self.clip_id

    @property
    def matter(self) -> Matter:
        """What it settles. Of two decisions on one matter, the later replaces the earlier."""
        return *self.clip, self.speaker, self.action, self.question if self.action == "relabel" else None


@dataclass(frozen=True)
class Record:
    decision: Decision
    header: tuple[str, ...] = ()  # under which `text` was written
    text: str = ""  # empty for a row that is still to be written
    cells: tuple[str, ...] = ()  # the curator's own columns too


class Step(NamedTuple):
    """One row that was added, removed or replaced."""

    place: int
    old: Record | None
    new: Record | None

    @property
    def decision(self) -> Decision:
        return next(record for record in (self.new, self.old) if record).decision


Plan = Callable[[list[Record]], list[Record]]


@dataclass(frozen=True)
class _Sheet:
    head: str  # up to the first row
    header: tuple[str, ...]
    separator: str
    records: list[Record]

    @property
    def newline(self) -> str:
        return "\r\n" if "\r\n" in self.head else "\n"

    def text(self, records: list[Record]) -> str:
        new = [record for record in records if not record.text or record.header != self.header]
        fields = pl.DataFrame([record.decision for record in new], dict.fromkeys(COLUMNS, pl.String), orient="row")
        lacking = [name for name in COLUMNS if name not in self.header and fields[name].count()]
        head = self.head.rstrip("\r\n") + "".join(self.separator + name for name in lacking) if lacking else self.head
        rows = fields.with_columns(guarded(pl.col("clip_id", "label", "reason"))).iter_rows(named=True)
        texts = {record: self._line(record, row, lacking) for record, row in zip(new, rows, strict=True)}
        parts = [head, *(texts.get(record, record.text) for record in records)]
        return "".join(part if part.endswith(("\n", "\r")) else part + self.newline for part in parts)

    def _line(self, record: Record, fields: dict[str, str | None], added: list[str]) -> str:
        cells, line = dict(zip(record.header, record.cells, strict=False)) | fields, StringIO()
        writer = csv.writer(line, delimiter=self.separator, lineterminator=self.newline)
        writer.writerow(cells.get(name) for name in [*self.header, *added])
        return line.getvalue()


@dataclass(frozen=True)
class DecisionsFile:
    path: Path
    lock: Path

    def records(self) -> list[Record]:
        return self._parse(self._bytes()).records

    def change(self, plan: Plan) -> None:
        """`plan` is given the rows that the file holds now, and gives those that it is to hold."""
        self.lock.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(self.lock):
            for _ in range(_ATTEMPTS):
                try:
                    return self._change(plan)
                except _SavedMeanwhileError:
                    continue
        raise InputError(f"Another program keeps changing {self.path}. Nothing was written; try again.")

    def _change(self, plan: Plan) -> None:
        before = self._bytes()
        sheet = self._parse(before)
        records = plan(sheet.records)
        if records == sheet.records:
            return
        # Excel reads UTF-8 rightly only after a byte order mark, and it is Excel that writes the other encodings.
        plain = before.decode("utf-8", "replace").encode() == before and not before.startswith(b"\xef\xbb\xbf")
        with replacing(self.path.resolve(), durable=True) as scratch:
            scratch.write_bytes(sheet.text(records).encode("utf-8" if plain else "utf-8-sig"))
            self._require(scratch, [record.decision for record in records])
            if self.path.exists():
                shutil.copymode(self.path, scratch)
            if self._bytes() != before:  # an editor takes no lock
                raise _SavedMeanwhileError
            if before and records[:-1] != sheet.records:  # one more row at the end loses nothing
                self._keep_copy(before)

    def _keep_copy(self, content: bytes) -> None:
        folder = self.path.with_name("decisions-history")
        with replacing(folder / f"{datetime.now(UTC):%Y-%m-%d-%H%M%S-%f}.csv", durable=True) as scratch:
            scratch.write_bytes(content)
        keep_out_of_git(folder)

    def _bytes(self) -> bytes:
        return self.path.read_bytes() if self.path.exists() else b""

    def _parse(self, content: bytes) -> _Sheet:
        if not content.strip():
            return _Sheet(",".join(COLUMNS) + "\n", tuple(COLUMNS), ",", [])
        table, lines = read_decisions(self.path), _LINE.findall(as_text(self.path, content))
        bounds = [*(table[LINE] - 1), len(lines)]
        for line in lines[: bounds[0]]:
            for separator in ",;\t|":
                if Header(["source", "action", "reason"]).matches(titles := _cells(line, separator)):
                    # Columns without a name are told apart by their place.
                    header = tuple(column_name(title) or str(at) for at, title in enumerate(titles))
                    texts = ("".join(lines[start:end]) for start, end in pairwise(bounds))
                    records = [
                        Record(Decision(*row), header, text, tuple(_cells(text, separator)))
                        for row, text in zip(table.select(COLUMNS).iter_rows(), texts, strict=True)
                    ]
                    return _Sheet("".join(lines[: bounds[0]]), header, separator, records)
        raise InputError(f"{self.path} is not plain CSV, so no row can be added to it. Save it as CSV.")

    def _require(self, written: Path, decisions: list[Decision]) -> None:
        """The build's own reader must find just these rows."""
        try:
            if read_decisions(written).select(COLUMNS).rows() == decisions:
                return
            problem = "the rows would not be read as they were meant. Save the file as plain CSV."
        except InputError as error:
            problem = str(error).replace(str(written), self.path.name)
        raise InputError(f"Nothing was written to {self.path}: {problem}")


class _SavedMeanwhileError(Exception):
    pass


def _cells(text: str, separator: str) -> list[str]:
    return next(csv.reader(StringIO(text, newline=""), delimiter=separator, skipinitialspace=True), [])


def with_decisions(records: list[Record], decisions: Sequence[Decision]) -> tuple[list[Record], list[Step]]:
    """A new label takes the place of the old. A drop removes the clip's other rows, which would contradict it."""
    by_matter = {decision.matter: decision for decision in decisions}
    dropped = {decision.clip for decision in decisions if decision.action == "drop"}
    unplaced, kept, steps = dict(by_matter), [], []
    for place, record in enumerate(records):
        old, new = record.decision, unplaced.pop(record.decision.matter, None)
        if new and new.label != old.label:
            kept.append(replace(record, decision=new, text=""))
            steps.append(Step(place, record, kept[-1]))
        elif not new and (old.matter in by_matter or (old.clip in dropped and old.action != "drop")):
            steps.append(Step(place, record, None))
        else:
            kept.append(record)
    added = [Record(decision) for decision in unplaced.values()]
    return kept + added, steps + [Step(len(records), None, record) for record in added]


def without(records: list[Record], unwanted: Callable[[Decision], bool]) -> tuple[list[Record], list[Step]]:
    steps = [Step(place, record, None) for place, record in enumerate(records) if unwanted(record.decision)]
    return [record for record in records if not unwanted(record.decision)], steps


def with_reason(records: list[Record], matter: Matter, reason: str) -> tuple[list[Record], list[Step]]:
    changed, steps = list(records), []
    for place, record in enumerate(records):
        if record.decision.matter == matter and record.decision.reason != reason:
            changed[place] = replace(record, decision=record.decision._replace(reason=reason), text="")
            steps.append(Step(place, record, changed[place]))
    return changed, steps


def undone(records: list[Record], steps: list[Step]) -> tuple[list[Record], list[Step]]:
    """Rows that someone has changed since are theirs, and stay."""
    earlier = {step.new.decision: step.old for step in steps if step.new}
    back = [
        Step(at, record, earlier[record.decision]) for at, record in enumerate(records) if record.decision in earlier
    ]
    restored = [old for record in records if (old := earlier.get(record.decision, record))]
    settled = {record.decision.matter for record in restored}
    for step in steps:
        if step.old and not step.new and step.old.decision.matter not in settled:
            restored.insert(step.place, step.old)
            back.append(Step(step.place, None, step.old))
    return restored, back
