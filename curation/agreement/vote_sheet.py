"""A table that holds votes, and the names under which people keep its items, raters and answers."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Self

import polars as pl

from curation.core.errors import InputError, counted, suggest
from curation.core.io.user_files import LINE, Sheet, TableSource, column_name, name_of, place
from curation.core.tables import Row

RATER_NAMES = "rater rater_id worker worker_id annotator annotator_id coder judge workerid rater_name coder_id".split()
# These name the rater in an experiment, and the person who is filmed in a corpus.
PERSON_NAMES = """participant participant_id subject subject_id subj prolific_pid prolific_id respondent respondent_id
    user user_id username email_address email responseid response_id run_id""".split()


class VoteColumn(NamedTuple):
    """A column of votes, and what its title says of them. Their rows say the rest."""

    name: str
    item: str | None = None
    rater: str | None = None
    question: str | None = None


@dataclass
class VoteSheet:
    source: TableSource
    rows: pl.DataFrame
    titles: dict[str, str]
    name: str = ""  # of the sheet, in a workbook
    places: dict[int, str] = field(default_factory=dict)  # by line, where the line's number would not find a row
    tool: str | None = None  # the program that wrote it, where that is known
    own: set[str] = field(default_factory=set)  # the tool's columns, which hold no votes
    wording: dict[str, str] = field(default_factory=dict)  # a survey's question behind each column
    notes: list[str] = field(default_factory=list)  # what was left out

    @classmethod
    def of_rows(cls, path: Path, rows: Iterable[tuple[str, Row]], tool: str | None = None) -> Self:
        """From a file that is no table. Each row comes with its place."""
        placed = list(rows)
        titles = {name: name for _, row in placed for name in row if name != LINE}
        cells = {name: pl.Series([row.get(name) for _, row in placed], dtype=pl.String) for name in titles}
        frame = pl.DataFrame({LINE: pl.int_range(len(placed), eager=True), **cells})
        return cls(path, frame, titles, places=dict(enumerate(where for where, _ in placed)), tool=tool)

    @property
    def file(self) -> str:
        return name_of(self.source)

    @property
    def columns(self) -> list[str]:
        return [name for name in self.rows.columns if not name.startswith("_")]

    @property
    def is_survey(self) -> bool:
        return self.tool in ("Qualtrics", "a form")

    def place(self, row: Row) -> str:
        return self.places.get(row[LINE]) or place(self.source, row)

    def find(self, title: str) -> str | None:
        """The column that the user means. -1 and 1 differ only as titles."""
        exact = (column for column, own in self.titles.items() if own == title)
        column = next(exact, column_name(title))
        return column if column in self.titles else None

    def column(self, title: str) -> str:
        if not (column := self.find(title)):
            raise InputError(f"{self.file} has no column '{title}'. {suggest(title, self.columns)}")
        return column

    def first_of(self, names: Iterable[str]) -> str | None:
        """The first of these columns that holds anything."""
        return next((name for name in names if name in self.titles and self.rows[name].count()), None)

    def people(self, taken: Collection[str | None] = ()) -> list[str]:
        """The columns such as `participant` that name someone."""
        names = [name for name in [*PERSON_NAMES, *(["name"] if self.is_survey else [])] if name not in taken]
        return [
            name for name in names if name in self.titles and (self.rows[name].str.to_lowercase() != "anonymous").any()
        ]

    def repeats(self, column: str) -> bool:
        return self.rows[column].drop_nulls().is_duplicated().any()

    def require_distinct(self, columns: Iterable[str] | None = None) -> None:
        Sheet(self.rows, self.titles).require_distinct(self.source, columns)

    def add(self, title: str, cells: pl.Series) -> None:
        if (name := column_name(title)) and name not in self.titles:
            self.rows, self.titles[name] = self.rows.with_columns(cells.alias(name)), title

    def rename(self, names: Mapping[str, str]) -> None:
        """A column that has one of the new names gives way."""
        replaced = set(names.values()) - names.keys()
        self.rows = self.rows.drop(replaced, strict=False).rename(names)
        self.titles = {names.get(name, name): title for name, title in self.titles.items() if name not in replaced}
        self.own -= set(names.values())

    def leave_out(self, unwanted: pl.Expr, what: str) -> None:
        kept = self.rows.filter(~unwanted.fill_null(False))
        if gone := len(self.rows) - len(kept):
            self.notes.append(f"{counted(gone, 'row')} {what} {'is' if gone == 1 else 'are'} left out")
        self.rows = kept

    def cells(self, columns: Sequence[VoteColumn], item: str | None, rater: str | None) -> pl.DataFrame:
        """A row for each filled cell of these columns: its line, `clip_id`, `rater`, `question` and `value`."""
        nothing = pl.lit(None, pl.String)
        index = {LINE: LINE, "_item": item or nothing, "_rater": rater or nothing}
        names = [column.name for column in columns]
        cells = self.rows.select(*names, **index).unpivot(
            names, index=list(index), variable_name="_column", value_name="_value"
        )

        def by_title(said: list[str | None], otherwise: pl.Expr) -> pl.Expr:
            return pl.col("_column").replace_strict(names, said) if any(said) else otherwise

        return cells.drop_nulls("_value").select(
            LINE,
            clip_id=by_title([column.item for column in columns], pl.col("_item")),
            rater=by_title([column.rater for column in columns], pl.col("_rater")),
            question=by_title([column.question for column in columns], nothing),
            value="_value",
        )
