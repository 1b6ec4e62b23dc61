"""From rows with named cells to clips. Tables, patterns, datasets and links all come this way."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

import polars as pl

from curation.agreement.ballots import listed_in, split_labels
from curation.core.errors import InputError, suggest
from curation.core.io.numbers import parse_seconds
from curation.core.io.user_files import LINE, column_name, in_one_spelling, place, require_filled
from curation.core.progress import say
from curation.core.tables import Row
from curation.corpora.consent import require_no_misspelling
from curation.corpora.corpus import Corpus
from curation.corpora.folder import File
from curation.corpora.values import ALSO_CALLED
from curation.media.crop import parse_channel, parse_crop

_AS_WRITTEN = ["speaker", "group", "text", "language", "split", "sex", "age", "race", "ethnicity", "consent"]
OUR_COLUMNS = {"id", "file", "start", "end", "crop", "channel", "fold", *_AS_WRITTEN}
# In a plain clips.csv, columns of these names hold labels.
WHERE_NAMED = {"corpus", "episode", "gender", "participant"}
_IN_BRACES = re.compile(r"\{([^{}]+)\}")
_WHOLE_NUMBER = r"^[0-9]{1,9}(\.0*)?$"


@dataclass
class ClipRow:
    cells: dict[str, str | None]  # under our names
    labels: dict[str, str]  # by question
    place: str

    @classmethod
    def of(cls, row: Mapping[str, str | None], place: str, ours: Collection[str]) -> "ClipRow":
        # Blanks would triple the memory, but a blank `consent` means something.
        cells = {name: cell for name, cell in row.items() if name in ours and (cell or name == "consent")}
        labels = {name: cell for name, cell in row.items() if cell and name not in ours and not name.startswith("_")}
        return cls(cells, labels, place)

    def merge(self, other: "ClipRow", remedy: str) -> None:
        """Take in another row about the same clip."""
        ours, theirs = self.cells | self.labels, other.cells | other.labels
        for name, cell in theirs.items():
            if cell and ours.get(name) not in (None, cell):
                raise InputError(f"{other.place}: '{name}' is '{cell}', but '{ours[name]}' in {self.place}. {remedy}")
        self.cells |= {name: self.cells.get(name) or cell for name, cell in other.cells.items()}
        self.labels |= other.labels

    def fields(self, corpus: Corpus) -> Row:
        """For `Corpus.add_clip`."""
        parsed = {
            name: corpus.values.mapped(name, cell)
            for name in ("start", "end", "crop", "channel", "fold")
            if (cell := self.cells.get(name))
        }
        start, end = times_of(parsed, self.place)
        if (fold := parsed.get("fold")) and not re.match(_WHOLE_NUMBER, fold):
            raise InputError(f"{self.place}, fold: '{fold}' is not a whole number. Give it one under `values`.")
        read = {"start": start, "end": end, "fold": fold and int(float(fold)), **framing_of(parsed, self.place)}
        fields = {name: value for name, value in read.items() if value is not None}
        for name, cell in self.cells.items():
            if name in _AS_WRITTEN or name in WHERE_NAMED:
                fields[ALSO_CALLED.get(name, name)] = cell
        return fields

    def add_to(
        self, corpus: Corpus, clip_id: str, files: Sequence[File], missing: str | None = None, reason: str = "no_media"
    ) -> None:
        corpus.add_clip(clip_id, files, missing, reason, place=self.place, **self.fields(corpus))
        if not files and (name := self.cells.get("file")):
            corpus.lost_files[clip_id] = name
        for question, cell in self.labels.items():
            answer = label_set(cell) if question in corpus.multi_label else cell
            if answer:
                corpus.add_label(clip_id, question, answer, corpus.source.origin)


def label_set(cell: str) -> list[str]:
    """The labels in `a; b`, or in a list as programs write it."""
    listed = listed_in(cell)
    return split_labels(cell.strip("[]") if listed is None else ";".join(listed))


def columns_in(written: str) -> list[str]:
    """The corpus's columns that an entry of `columns` reads: one, or several as in `{season}_{clip}`."""
    return [column_name(name) for name in _IN_BRACES.findall(written) or [written]]


def require_columns(corpus: Corpus, present: Collection[str], place: object) -> None:
    for ours, written in corpus.source.columns.items():
        if lacking := [name for name in columns_in(written) if name not in present and name != "table"]:
            raise InputError(
                f"sources/{corpus.name}.yaml, columns.{ours}: {place} has no column '{lacking[0]}'. "
                + suggest(lacking[0], (name for name in present if not name.startswith("_")))
            )


def in_our_columns(corpus: Corpus, path: Path, table: pl.DataFrame) -> pl.DataFrame:
    """The table as the source's `columns` name it. Of its other columns, ours stay, and those that a task asks for."""
    if not corpus.source.columns:
        return table
    known = {"table": pl.lit(path.stem)} | {name: pl.col(name) for name in table.columns}
    named = {}
    for ours, written in corpus.source.columns.items():
        if set(names := columns_in(written)) <= known.keys():
            form = _IN_BRACES.sub("{}", written) if _IN_BRACES.search(written) else "{}"
            named[column_name(ours)] = pl.format(form, *(known[name] for name in names))
    taken = {name for written in corpus.source.columns.values() for name in columns_in(written)}
    require_no_misspelling(path, {*table.columns, *named} - (taken - named.keys()))
    asked = {question.of or name for name, question in corpus.source.questions.items()}
    wanted = (OUR_COLUMNS | asked) - taken - named.keys()
    return table.select(*(name for name in table.columns if name in wanted or name.startswith("_")), **named)


def clip_rows(corpus: Corpus, path: Path, table: pl.DataFrame, also: Iterable[str] = ()) -> Iterator[ClipRow]:
    """Each distinct row of a table that has an `id`. `also` names further columns that hold no labels."""
    require_filled(path, table, ["id"])
    require_no_misspelling(path, table.columns)
    ours = {*OUR_COLUMNS, *also, *(WHERE_NAMED if corpus.source.columns else ())}
    # A column of that name with anything but whole numbers holds a question's labels.
    unmapped_folds = "fold" in table.columns and "fold" not in corpus.source.values
    if unmapped_folds and not table["fold"].str.contains(_WHOLE_NUMBER).all():
        ours.remove("fold")
    for column in set(table.columns) - ours - {*map(column_name, corpus.source.columns), "content", LINE}:
        if meant := get_close_matches(column, OUR_COLUMNS - {*table.columns, "fold"}, n=1, cutoff=0.8):
            say(f"{path}: the column '{column}' is taken for a question's labels. If it means '{meant[0]}', rename it.")
    table = in_one_spelling(table, ["speaker", "group"]).unique(pl.exclude(LINE), keep="first", maintain_order=True)
    lines: dict[str, int] = {}
    for row in table.iter_rows(named=True):
        where = place(path, row)
        if (first := lines.setdefault(row["id"], row[LINE])) != row[LINE]:
            raise InputError(f"{where}: the id '{row['id']}' is already on line {first}. Give each clip its own.")
        yield ClipRow.of(row, where, ours)


def framing_of(row: Row, where: str) -> Row:
    return {
        "crop": parse_crop(row.get("crop"), f"{where}, crop"),
        "channel": parse_channel(row.get("channel"), f"{where}, channel"),
    }


def times_of(row: Row, where: str) -> tuple[float | None, float | None]:
    start, end = (parse_seconds(row.get(column), f"{where}, {column}") for column in ("start", "end"))
    if start is not None and end is not None and end < start:
        raise InputError(f"{where}: the clip ends ({row['end']}) before it starts ({row['start']}).")
    return start, end
