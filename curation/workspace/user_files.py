"""Read text and tables as people really save them."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import fastexcel
import ftfy
import polars as pl

from curation.errors import InputError, some
from curation.files import replacing

LINE = "_line"  # the column that says where each row stands in its file
MAX_BYTES = 2 * 1024**3
_SEPARATORS = ",;\t|"
_HEADER_WITHIN = 30  # lines
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
TABLE_SUFFIXES = (".csv", ".tsv", *_WORKBOOKS)

Rows = Iterator[tuple[int, list[str]]]


def read_text(path: Path) -> str:
    _require_file(path)
    # A statistical detector takes some valid UTF-8 for a Western code page. This tries UTF-8 first.
    text, _ = ftfy.guess_bytes(path.read_bytes())
    if "\0" in text:
        raise InputError(f"{path} is not a text file that can be read. Save it as UTF-8.")
    return text.removeprefix("\ufeff")


def read_json_file(path: Path, damaged_utf8: bool = False) -> Any:
    try:
        return json.loads(path.read_text("utf-8-sig", "replace") if damaged_utf8 else read_text(path))
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}: not valid JSON ({error.msg}).") from error


def column_name(header: str) -> str:
    """Headers match whatever their case, spacing or punctuation."""
    return re.sub(r"[\W_]+", "_", header.casefold()).strip("_")


def read_table(path: Path, required: Sequence[str], any_of: Sequence[str] = (), hint: str = "") -> pl.DataFrame:
    """A CSV file or workbook as trimmed text, with null for a blank cell, and a `LINE` column.

    The header is the first row that holds the `required` columns and one of `any_of`. That also settles the
    separator or sheet.
    """
    first, *others = (sheets := read_sheets(path, required, any_of, hint)).values()
    if others:
        raise InputError(f"{path} has such a table on each of the sheets {some(sheets)}. Keep the rows on one.")
    return first


def read_sheets(
    path: Path, required: Sequence[str], any_of: Sequence[str] = (), hint: str = ""
) -> dict[str, pl.DataFrame]:
    """Every sheet that holds such a table, by its name. That of a CSV file is empty."""
    _require_file(path)
    wanted = {column_name(name) for name in required}
    found: dict[str, tuple[list[str], Rows]] = {}
    nearest: list[str] = []
    for sheet, rows in _sheets(path) if path.suffix.lower() in _WORKBOOKS else _dialects(path):
        for _, cells in islice(rows, _HEADER_WITHIN):
            names = [column_name(cell) for cell in cells]
            if wanted <= set(names) and (not any_of or {*map(column_name, any_of)} & set(names)):
                found.setdefault(sheet, (names, rows))
                break
            nearest = max(nearest, [name for name in names if name], key=lambda n: (len(wanted & set(n)), len(n)))
    if not found:
        missing = [name for name in required if column_name(name) not in nearest] or any_of[:1]
        raise InputError(
            f"{path} needs a header with the column(s) {some(missing)}. Found: {some(nearest, 12) or 'none'}.{hint}"
        )
    return {sheet: _frame(path, *table) for sheet, table in found.items()}


def _require_file(path: Path) -> None:
    if not path.is_file():
        raise InputError(f"{path} {'is a folder, not a file' if path.is_dir() else 'does not exist'}.")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_BYTES // 1024**3} GiB. Split it.")


def _dialects(path: Path) -> Iterator[tuple[str, Rows]]:
    text = read_text(path)
    csv.field_size_limit(MAX_BYTES - 1)

    def rows(separator: str) -> Rows:
        reader = csv.reader(_lines(text), delimiter=separator, skipinitialspace=True)
        line = 1
        for cells in reader:
            # Only a quote that never closes takes the reader to the sentinel inside a cell.
            if cells and cells[-1].endswith("\0"):
                if cells != ["\0"] and line > 1:
                    raise InputError(f"{path}, line {line}: a quotation mark is never closed. Close or double it.")
                return
            yield line, cells
            line = reader.line_num + 1

    for separator in _SEPARATORS:
        head = csv.reader(io.StringIO(text[:100_000], newline=None), delimiter=separator)
        if separator == "," or any(len(cells) > 1 for cells in islice(head, _HEADER_WITHIN)):
            yield "", rows(separator)


def _lines(text: str) -> Iterator[str]:
    yield from (line[1] + "\n" for line in re.finditer(r"([^\r\n]*)(?:\r*\n|\r|$)", text))
    yield "\0"


def _sheets(path: Path) -> Iterator[tuple[str, Rows]]:
    try:
        workbook = fastexcel.read_excel(path)
        for name in workbook.sheet_names:
            sheet = workbook.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()
            yield name, enumerate(([cell or "" for cell in row] for row in sheet.iter_rows()), start=1)
    except fastexcel.FastExcelError as error:
        raise InputError(f"{path} cannot be opened as a workbook. Save it again as .xlsx or CSV.") from error


def _frame(path: Path, header: list[str], rows: Rows) -> pl.DataFrame:
    # R and pandas write row names under an empty first header.
    names = [name or f"_column{index}" for index, name in enumerate(header)]
    if repeated := sorted({name for name in names if names.count(name) > 1}):
        raise InputError(f"{path} has more than one column named {some(repeated)}. Rename or remove one.")
    width = max(index for index, name in enumerate(header) if name) + 1

    def records() -> Iterator[list[Any]]:
        for line, raw in rows:
            cells = [cell.strip() or None for cell in raw]
            if any(cells[width:]):
                raise InputError(
                    f"{path}, line {line}: more cells than the header has columns. Quote text that holds the separator."
                )
            is_header = column_name(cells[0] or "") == header[0] if any(cells) else False
            if any(cells) and not (is_header and [column_name(cell) for cell in raw] == header):
                yield [*cells[:width], *[None] * (width - len(cells)), line]

    schema: dict[str, Any] = {**dict.fromkeys(names[:width], pl.String), LINE: pl.Int64}
    remaining, batches = records(), [pl.DataFrame(schema=schema)]
    while batch := list(islice(remaining, 100_000)):
        batches.append(pl.DataFrame(batch, schema=schema, orient="row"))
    return pl.concat(batches)


def require_filled(path: Path, table: pl.DataFrame, columns: Iterable[str]) -> None:
    for column in columns:
        if blank := table.filter(pl.col(column).is_null())[LINE].head(1).to_list():
            raise InputError(f"{path}, line {blank[0]}: '{column}' is blank. Fill it in or remove the row.")


def parse_seconds(text: str | None, place: str) -> float | None:
    """Seconds (`75.5`, `75,5`) or a clock time (`1:15.5`, `00:01:15,500`)."""
    if text is None:
        return None
    # A workbook gives a time of day as a moment of its first day.
    clock = re.fullmatch(r"(?:1899-12-3[01] )?(?:(?:(\d+):)?(\d+):)?(\d+(?:[.,]\d*)?|\.\d+) ?s?", text)
    if not clock:
        raise InputError(f"{place}: '{text}' is not a time. Write seconds (75.5) or a clock time (1:15.5).")
    hours, minutes, seconds = (float(part.replace(",", ".")) for part in clock.groups("0"))
    return round(3600 * hours + 60 * minutes + seconds, 6)


def write_csv(path: Path, rows: pl.DataFrame) -> None:
    """CSV whose cells stay text in a spreadsheet: an apostrophe goes before what would start a formula."""
    text = pl.col(pl.String)
    guarded = pl.when(text.str.contains(r"^-[\d.]+$")).then(text).otherwise(text.str.replace(r"^([=+\-@\t\r])", "'$1"))
    with replacing(path) as scratch:
        rows.with_columns(guarded).write_csv(scratch)


def unguarded(column: pl.Expr) -> pl.Expr:
    """Text that `write_csv` wrote, without its apostrophe."""
    return column.str.replace(r"^'([=+\-@\t\r])", "$1")


def place(path: Path, row: Mapping[str, Any]) -> str:
    return f"{path}, line {row[LINE]}"


def parse_numbers(path: Path, table: pl.DataFrame, columns: Iterable[str]) -> pl.DataFrame:
    """Turn text columns into numbers, with a point or a comma for decimals. `NA` is a blank."""
    for column in columns:
        text = pl.col(column).replace(["NA", "N/A", "n/a", "NaN", "nan"], None)
        # 1,000 could be one or a thousand, so it is left to fail.
        decimal = pl.when(text.str.contains(r"^[1-9]\d{0,2},\d{3}$")).then(text).otherwise(text.str.replace(",", "."))
        number = decimal.str.replace("−", "-").cast(pl.Float64, strict=False)
        for row in table.filter(text.is_not_null() & ~number.is_finite().fill_null(False)).head(1).to_dicts():
            raise InputError(f"{place(path, row)}, {column}: '{row[column]}' is not a plain number, such as 12 or 0.5.")
        table = table.with_columns(number.alias(column))
    return table
