"""Read a table as people really save it: find its header, and give its cells as text with their lines."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path, PurePath
from typing import Any, TypeAlias

import polars as pl

from curation.core.errors import InputError, some
from curation.core.io.frames import Frame, as_cell
from curation.core.io.numbers import NO_NUMBER, read_number
from curation.core.io.table_formats import Coded, Rows, TableFile, readings
from curation.core.io.text_files import shortened
from curation.core.progress import say

LINE = "_line"  # the column that says where each row stands in its file
ROW_NAMES = "_column0"  # a first column with no title
TOTALS = {"total", "totals", "grand_total", "sum", "summe", "gesamt", "合计", "总计", "合計"}
HEADER_WITHIN = 30  # lines

TableSource: TypeAlias = str | Path | Frame


@dataclass(frozen=True)
class Sheet:
    """A table's rows below its header."""

    rows: pl.DataFrame
    titles: dict[str, str]  # each column's header as it is written. Where names repeat, the later end in `__<index>`
    separator: str = ""  # of a text file
    above: Sequence[list[str]] = ()  # the rows before the header

    def require_distinct(self, path: TableSource, among: Iterable[str] | None = None) -> None:
        """Among chosen columns, titles such as -1 and 1 are told apart as they are written."""
        if among is None:
            repeated = {name.partition("__")[0] for name in self.titles if "__" in name}
        else:
            uses = Counter(title.casefold() for title in self.titles.values())
            repeated = {name.partition("__")[0] for name in among if uses[self.titles[name].casefold()] > 1} - {
                ROW_NAMES
            }
        if repeated:
            raise InputError(
                f"{name_of(path)} has more than one column named {some(sorted(repeated))}. Rename or remove one."
            )


@dataclass(frozen=True)
class Header:
    """What makes a row a table's header."""

    required: Sequence[str] = ()
    any_of: Sequence[str] = ()

    @property
    def names_columns(self) -> bool:
        return bool(self.required or self.any_of)

    def matches(self, cells: list[str]) -> bool:
        names = [*map(column_name, cells)]
        if not any(names) or not {*map(column_name, self.required)} <= set(names):
            return False
        if ROW_NAMES in self.any_of:
            return len(names) > 2 and not names[0] and all(names[1:])
        return not self.any_of or not set(names).isdisjoint(map(column_name, self.any_of))


def name_of(table: TableSource) -> str:
    """For a message."""
    return str(table) if isinstance(table, str | PurePath) else "the table"


def column_name(header: str) -> str:
    """Headers match whatever their case, spacing or punctuation."""
    return re.sub(r"[\W_]+", "_", header.casefold()).strip("_")


def read_table(
    path: TableSource,
    required: Sequence[str],
    any_of: Sequence[str] = (),
    hint: str = "",
    quoted: bool = True,
    coded: Coded | None = None,
) -> pl.DataFrame:
    """A file's table or a frame as trimmed text, with null for a blank cell, and a `LINE` column.

    The header is the first row that holds the `required` columns and one of `any_of`. That also settles the
    separator or sheet. Unless the table is `quoted`, a quotation mark is a letter like any other.
    """
    table = only_sheet(path, read_sheets(path, [Header(required, any_of)], hint, quoted, coded))
    table.require_distinct(path)
    return table.rows


def only_sheet(path: TableSource, sheets: Mapping[str, Sheet]) -> Sheet:
    first, *others = sheets.values()
    if others:
        raise InputError(f"{path} has such a table on each of the sheets {some(sheets)}. Keep the rows on one.")
    return first


def read_sheets(
    table: TableSource | TableFile,
    headers: Sequence[Header],
    hint: str = "",
    quoted: bool = True,
    coded: Coded | None = None,
    passed_over: Callable[[str], None] | None = None,
) -> dict[str, Sheet]:
    """Every sheet with the first of `headers` that any sheet has, by its name. That of a CSV file is empty.

    `passed_over` is told the name of each other sheet that holds anything.
    """
    path = table.path if isinstance(table, TableFile) else table
    ways = readings(Path(table) if isinstance(table, str) else table, quoted, coded)
    tops = [(way, list(islice(way.rows, HEADER_WITHIN))) for way in ways]
    for header in headers:
        found: dict[str, Sheet] = {}
        for way, top in tops:
            matches = (index for index, (_, cells) in enumerate(top) if header.matches(cells or []))
            if way.sheet not in found and (index := next(matches, None)) is not None:
                sheet = _frame(path, top[index][1] or [], chain(top[index + 1 :], way.rows))
                above = [cells for _, cells in top[:index] if cells]
                found[way.sheet] = replace(sheet, separator=way.separator, above=above)
        if found:
            for way, top in tops:
                if passed_over and top and way.sheet not in found:
                    passed_over(way.sheet)
            return found
    wanted = {*map(column_name, headers[0].required)}
    rows = ([name for name in map(column_name, cells or []) if name] for _, top in tops for _, cells in top)
    nearest = max(rows, key=lambda names: (len(wanted & set(names)), len(names)), default=[])
    missing = [name for name in headers[0].required if column_name(name) not in nearest] or headers[0].any_of[:1]
    raise InputError(
        f"{name_of(path)} needs a header with the column(s) {some(missing)}. "
        f"Found: {some(map(shortened, nearest), 12) or 'none'}.{hint}"
    )


def read_headless(path: Path, columns: Sequence[str]) -> pl.DataFrame:
    """The first sheet, or comma-separated rows, of a table that has these columns and no header."""
    return _frame(path, list(columns), next(readings(path)).rows).rows


def read_top(file: TableFile, numbered: bool = False) -> Sheet:
    """A table whose columns are not known, by the sheet or separator that gives most rows the same width.

    The first such row is the header. `numbered` columns have none, and are called `column 1` and so on.
    """

    def usual_width(top: list[tuple[int, list[str] | None]]) -> tuple[int, int]:
        widths = Counter(len(cells) for _, cells in top if cells and len(cells) > 1)
        return max(((rows, width) for width, rows in widths.items()), default=(0, 1))

    tops = [(way, list(islice(way.rows, HEADER_WITHIN))) for way in readings(file)]
    way, top = max(tops, key=lambda reading: (usual_width(reading[1])[0], reading[0].separator == "\t"))
    _, width = usual_width(top)
    titles = [f"column {number}" for number in range(1, width + 1)]
    if not numbered:
        full = (at for at, (_, cells) in enumerate(top) if cells and 2 * sum(map(bool, cells)) > width)
        if (index := next(full, None)) is None:
            raise InputError(f"{file.path} has no table.")
        titles, top = top[index][1] or [], top[index + 1 :]
    return replace(_frame(file.path, titles, chain(top, way.rows)), separator=way.separator)


def _frame(path: TableSource, titles: list[str], rows: Rows) -> Sheet:
    header = [*map(column_name, titles)]
    width = max(index for index, title in enumerate(titles) if title.strip()) + 1
    names: dict[str, str] = {}
    for index, title in enumerate(titles[:width]):
        # R and pandas write row names under an empty first header.
        name = header[index] or f"{'column' if title.strip() else '_column'}{index}"
        names[f"{name}__{index}" if name in names else name] = title.strip()

    def records() -> Iterator[list[Any]]:
        for line, raw in rows:
            if raw is None:
                raise InputError(f"{place(path, {LINE: line})}: a quotation mark is never closed. Close or double it.")
            cells = [cell.strip() or None for cell in raw]
            if any(cells[width:]):
                raise InputError(
                    f"{place(path, {LINE: line})}: more cells than the header has columns. "
                    "Quote text that holds the separator."
                )
            names_again = (column_name(cell) == name for cell, name in zip(raw, header, strict=False))
            if any(cells) and not (len(raw) == len(header) and all(names_again)):
                yield [*cells[:width], *[None] * (width - len(cells)), line]

    schema: dict[str, Any] = {**dict.fromkeys(names, pl.String), LINE: pl.Int64}
    remaining, batches = records(), [pl.DataFrame(schema=schema)]
    while batch := list(islice(remaining, 100_000)):
        batches.append(pl.DataFrame(batch, schema=schema, orient="row"))
    return Sheet(_without_totals(path, pl.concat(batches)), names)


def _without_totals(path: TableSource, table: pl.DataFrame) -> pl.DataFrame:
    if len(table) > 1:
        first, *others, line = filter(None, table.row(-1))
        if column_name(first) in TOTALS and others and all(read_number(cell) is not None for cell in others):
            say(f"{place(path, {LINE: line})}: '{first}' is taken for a row of totals, and left out.")
            return table.head(-1)
    return table


def first_row(table: pl.DataFrame, condition: pl.Expr) -> dict[str, Any] | None:
    return next(table.filter(condition).head(1).iter_rows(named=True), None)


def require_filled(path: TableSource, table: pl.DataFrame, columns: Iterable[str]) -> None:
    for column in columns:
        if blank := table.filter(pl.col(column).is_null())[LINE].head(1).to_list():
            raise InputError(f"{place(path, {LINE: blank[0]})}: '{column}' is blank. Fill it in or remove the row.")


def in_one_spelling(table: pl.DataFrame, columns: Iterable[str]) -> pl.DataFrame:
    """Ann and ann as two people would let one into both train and test. Columns that it lacks are passed over."""
    present = [name for name in columns if name in table.columns]
    return table.with_columns(pl.min(name).over(pl.col(name).str.to_lowercase()) for name in present)


def place(path: TableSource, row: Mapping[str, Any]) -> str:
    """A frame's rows count from 0, as its library counts them, and the records of JSON from 1."""
    if not isinstance(path, str | PurePath):
        return f"{name_of(path)}, row {row[LINE]}"
    return f"{path}, {'record' if str(path).lower().endswith(('.json', '.jsonl')) else 'line'} {row[LINE]}"


def parse_numbers(path: TableSource, table: pl.DataFrame, columns: Iterable[str]) -> pl.DataFrame:
    """Turn text columns into numbers, with a point or a comma for decimals. `NA` is a blank."""
    for column in columns:
        written = [text for text in table[column].drop_nulls().unique() if text.lower() not in NO_NUMBER]
        # 1,000 could be one or a thousand.
        numbers = {text: None if re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", text) else read_number(text) for text in written}
        doubtful = [text for text, number in numbers.items() if number is None]
        if row := first_row(table, pl.col(column).is_in(doubtful)):
            cell = shortened(row[column])
            raise InputError(f"{place(path, row)}, {column}: '{cell}' is not a plain number, such as 12 or 0.5.")
        table = table.with_columns(pl.col(column).replace_strict(numbers, default=None, return_dtype=pl.Float64))
    return table


def parse_conditions(where: Mapping[str, object] | str | Sequence[str]) -> dict[str, str]:
    """The value that each column must have, from a mapping or from texts such as `block=test`."""
    if isinstance(where, Mapping):
        return {column: as_cell(value) for column, value in where.items()}
    pairs = [condition.partition("=") for condition in ([where] if isinstance(where, str) else where)]
    if not all(sign for _, sign, _ in pairs):
        raise InputError("--where: write COLUMN=VALUE.")
    return {column: value for column, _, value in pairs}
