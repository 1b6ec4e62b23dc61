"""Read text and tables as people really save them."""

import csv
import json
import math
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import fastexcel
import ftfy
import polars as pl

from curation.core.errors import InputError, some
from curation.core.progress import say
from curation.io.numbers import NO_NUMBER, read_number

LINE = "_line"  # the column that says where each row stands in its file
MAX_BYTES = 2 * 1024**3
MAX_SHEET_CELLS = 50_000_000  # a sheet is held whole, from its first cell to its last
_SEPARATORS = ",;\t|"
_HEADER_WITHIN = 30  # lines
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
TABLE_SUFFIXES = (".csv", ".tsv", *_WORKBOOKS)
# What Excel writes as CSV in Western Europe, China, Japan, Korea and Taiwan. Other one-byte pages are too alike.
_CODE_PAGES = ["cp1252", "gb18030", "cp932", "cp949", "big5hkscs"]
_TOTALS = {"total", "totals", "grand_total", "sum", "summe", "gesamt", "合计", "总计", "合計"}

Rows = Iterator[tuple[int, list[str] | None]]  # None for a row that a stray quotation mark has spoilt


def is_lfs_pointer(path: Path) -> bool:
    return path.stat().st_size < 1024 and path.read_bytes().startswith(b"version https://git-lfs")


def require_file(path: Path, limit: int = MAX_BYTES) -> None:
    if not path.is_file():
        raise InputError(f"{path} {'is a folder, not a file' if path.is_dir() else 'does not exist'}.")
    if path.stat().st_size > limit:
        raise InputError(f"{path} is larger than the limit of {limit // 1024**2:,} MiB. Split it.")
    if is_lfs_pointer(path):
        raise InputError(f"{path} is a Git LFS pointer, not the file itself. Run `git lfs pull`.")


def read_text(path: Path, limit: int = MAX_BYTES) -> str:
    require_file(path, limit)
    content = path.read_bytes()
    # A statistical detector takes some valid UTF-8 for a Western code page. This tries UTF-8 first.
    text, encoding = ftfy.guess_bytes(content)
    if "\0" in text:
        raise InputError(f"{path} is not a text file that can be read: it holds NUL bytes. Save it as UTF-8.")
    if not encoding.startswith("utf"):
        # Ids and numbers would drown the few cells that tell code pages apart.
        cells = [*islice((c[0] for c in re.finditer(rb'[^,;\t\r\n"]+', content) if not c[0].isascii()), 5000)]
        import chardet

        detected = chardet.detect(b" ".join(cells), include_encodings=_CODE_PAGES, prefer_superset=True)["encoding"]
        if detected and detected.lower() not in ("windows-1252", "cp1252"):
            text, encoding = content.decode(detected, "replace"), detected
        shown = some((cell.decode(encoding, "replace")[:40] for cell in dict.fromkeys(cells)), 3)
        name = encoding.removeprefix("sloppy-")
        say(f"{path} is not UTF-8. Read as {name}, it says: {shown}. If that is wrong, save it as UTF-8.")
    text = text.removeprefix("\ufeff")
    fenced = re.fullmatch(r"```\w*([\r\n].*[\r\n])```\s*", text, re.DOTALL)  # as copied from a chat or a README
    return fenced[1] if fenced else text


def read_json_file(path: Path, damaged_utf8: bool = False) -> Any:
    require_file(path)
    try:
        return json.loads(path.read_text("utf-8-sig", "replace") if damaged_utf8 else read_text(path))
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}: not valid JSON ({error.msg}).") from error


def column_name(header: str) -> str:
    """Headers match whatever their case, spacing or punctuation."""
    return re.sub(r"[\W_]+", "_", header.casefold()).strip("_")


def read_table(
    path: Path, required: Sequence[str], any_of: Sequence[str] = (), hint: str = "", quoted: bool = True
) -> pl.DataFrame:
    """A CSV file or workbook as trimmed text, with null for a blank cell, and a `LINE` column.

    The header is the first row that holds the `required` columns and one of `any_of`. That also settles the
    separator or sheet. Unless the table is `quoted`, a quotation mark is a letter like any other.
    """
    first, *others = (sheets := read_sheets(path, required, any_of, hint, quoted)).values()
    if others:
        raise InputError(f"{path} has such a table on each of the sheets {some(sheets)}. Keep the rows on one.")
    return first


def read_sheets(
    path: Path, required: Sequence[str], any_of: Sequence[str] = (), hint: str = "", quoted: bool = True
) -> dict[str, pl.DataFrame]:
    """Every sheet that holds such a table, by its name. That of a CSV file is empty."""
    wanted = {column_name(name) for name in required}
    found: dict[str, tuple[list[str], Rows]] = {}
    nearest: list[str] = []
    for sheet, rows in _readings(path, quoted):
        for _, cells in islice(rows, _HEADER_WITHIN):
            names = [column_name(cell) for cell in cells or []]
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


def read_headless(path: Path, columns: Sequence[str]) -> pl.DataFrame:
    """The first sheet, or comma-separated rows, of a table that has these columns and no header."""
    return _frame(path, list(columns), next(_readings(path, quoted=True))[1])


def _readings(path: Path, quoted: bool) -> Iterator[tuple[str, Rows]]:
    """Each sheet of a workbook, or the text with each separator."""
    if path.suffix.lower() in _WORKBOOKS:
        yield from _sheets(path)
        return
    text = read_text(path)
    csv.field_size_limit(MAX_BYTES - 1)
    for separator in _SEPARATORS:
        if separator == "," or separator in text[:100_000]:
            yield "", _rows(text, separator, quoted)


def _rows(text: str, separator: str, quoted: bool) -> Rows:
    taken: list[str] = []

    def lines() -> Iterator[str]:
        for line in re.finditer(r"([^\r\n]*)(?:\r*\n|\r|$)", text):
            taken.append(line[1] + "\n")
            yield taken[-1]

    reader = csv.reader(lines(), delimiter=separator, skipinitialspace=True, quotechar='"' if quoted else None)
    for cells in reader:
        line = reader.line_num - len(taken) + 1
        try:
            # A stray quotation mark swallows the rows up to the next one, or to the end.
            if len(taken) > 1 or (cells and cells[-1].endswith("\n")):
                next(csv.reader(taken, reader.dialect, strict=True))
        except csv.Error:
            yield line, None
        else:
            yield line, cells
        taken.clear()


def _sheets(path: Path) -> Iterator[tuple[str, Rows]]:
    require_file(path)
    try:
        if zipfile.is_zipfile(path):
            _require_small_workbook(path)
        workbook = fastexcel.read_excel(path)
        for name in workbook.sheet_names:
            sheet, faults = workbook.load_sheet(
                name, header_row=None, skip_rows=0, dtypes="string"
            ).to_arrow_with_errors()
            if faults and faults.errors:
                lines = some(map(str, sorted({fault.position[0] + 1 for fault in faults.errors})))
                say(f"{path}, sheet {name}, line {lines}: a formula's error, such as #N/A, is read as a blank cell.")
            rows = pl.DataFrame(sheet).iter_rows()
            yield name, enumerate(([cell or "" for cell in row] for row in rows), start=1)
    except (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path} cannot be opened as a workbook. Save it again as .xlsx or CSV.") from error


def _require_small_workbook(path: Path) -> None:
    from xlsxwriter.utility import xl_cell_to_rowcol  # slow to load, and every stage loads this module

    with zipfile.ZipFile(path) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_BYTES:
            raise InputError(f"{path} unpacks to more than the limit of {MAX_BYTES // 1024**2:,} MiB. Split it.")
        for name in filter(re.compile(r"xl/worksheets/[^/]+\.xml").fullmatch, archive.namelist()):
            with archive.open(name) as sheet:
                corner = re.search(r'dimension ref="\w+:([A-Z]{1,3}\d+)"', sheet.read(4096).decode("latin-1"))
            if corner and math.prod(index + 1 for index in xl_cell_to_rowcol(corner[1])) > MAX_SHEET_CELLS:
                raise InputError(
                    f"{path} has a sheet that reaches to cell {corner[1]}, past the limit of {MAX_SHEET_CELLS:,} "
                    "cells. Delete the rows and columns beyond the table, or save it as CSV."
                )


def _frame(path: Path, header: list[str], rows: Rows) -> pl.DataFrame:
    # R and pandas write row names under an empty first header.
    names = [name or f"_column{index}" for index, name in enumerate(header)]
    if repeated := sorted(name for name, count in Counter(names).items() if count > 1):
        raise InputError(f"{path} has more than one column named {some(repeated)}. Rename or remove one.")
    width = max(index for index, name in enumerate(header) if name) + 1

    def records() -> Iterator[list[Any]]:
        for line, raw in rows:
            if raw is None:
                raise InputError(f"{path}, line {line}: a quotation mark is never closed. Close or double it.")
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
    return _without_totals(path, pl.concat(batches))


def _without_totals(path: Path, table: pl.DataFrame) -> pl.DataFrame:
    if len(table) > 1:
        first, *others, line = filter(None, table.row(-1))
        if column_name(first) in _TOTALS and others and all(read_number(cell) is not None for cell in others):
            say(f"{path}, line {line}: '{first}' is taken for a row of totals, and left out.")
            return table.head(-1)
    return table


def require_filled(path: Path, table: pl.DataFrame, columns: Iterable[str]) -> None:
    for column in columns:
        if blank := table.filter(pl.col(column).is_null())[LINE].head(1).to_list():
            raise InputError(f"{path}, line {blank[0]}: '{column}' is blank. Fill it in or remove the row.")


def in_one_spelling(table: pl.DataFrame, columns: Iterable[str]) -> pl.DataFrame:
    """Ann and ann as two people would let one into both train and test. Columns that it lacks are passed over."""
    present = [name for name in columns if name in table.columns]
    return table.with_columns(pl.min(name).over(pl.col(name).str.to_lowercase()) for name in present)


def place(path: Path, row: Mapping[str, Any]) -> str:
    return f"{path}, line {row[LINE]}"


def parse_numbers(path: Path, table: pl.DataFrame, columns: Iterable[str]) -> pl.DataFrame:
    """Turn text columns into numbers, with a point or a comma for decimals. `NA` is a blank."""
    for column in columns:
        written = [text for text in table[column].drop_nulls().unique() if text.lower() not in NO_NUMBER]
        # 1,000 could be one or a thousand.
        numbers = {text: None if re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", text) else read_number(text) for text in written}
        doubtful = [text for text, number in numbers.items() if number is None]
        for row in table.filter(pl.col(column).is_in(doubtful)).head(1).to_dicts():
            raise InputError(f"{place(path, row)}, {column}: '{row[column]}' is not a plain number, such as 12 or 0.5.")
        table = table.with_columns(pl.col(column).replace_strict(numbers, default=None, return_dtype=pl.Float64))
    return table
