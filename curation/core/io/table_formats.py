"""Rows of text from each format that a table comes in: CSV, a workbook, SPSS, Stata, Parquet, JSON or a frame."""

import csv
import math
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from io import BytesIO
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import fastexcel
import polars as pl

from curation.core.errors import InputError, some
from curation.core.io.frames import Frame, as_cell, frame_rows, record_rows
from curation.core.io.json_records import JsonFile, with_key
from curation.core.io.readstat import read_variables
from curation.core.io.text_files import MAX_BYTES, as_text, read_bytes
from curation.core.progress import say

MAX_SHEET_CELLS = 50_000_000  # a sheet is held whole, from its first cell to its last
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
TABLE_SUFFIXES = (".csv", ".tsv", *WORKBOOKS)
DATA_SUFFIXES = (".sav", ".zsav", ".dta", ".parquet")  # tables too, but no spreadsheet opens them
JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_R_SUFFIXES = (".rds", ".rda", ".rdata")
_LINE_END = re.compile(r"\r*\n|\r")
_SEPARATORS = ",;\t|"
_BEGINNINGS = {  # for what has no suffix that tells, as a pipe has none
    ".parquet": rb"PAR1\x15",
    ".sav": rb"\$FL[23]@",
    ".dta": rb"<stata_dta>|[\x69-\x73][\x01\x02]\x01",
    ".xls": rb"\xd0\xcf\x11\xe0",
    ".json": rb"(\xef\xbb\xbf)?\s*(```\w*\s+)?\[\s*\{",
    ".jsonl": rb'(\xef\xbb\xbf)?\s*(```\w*\s+)?\{\s*"',
}

Rows = Iterator[tuple[int, list[str] | None]]  # None for a row that a stray quotation mark has spoilt
Coded = Callable[[str], bool]  # whether a column of SPSS or Stata is wanted as its numbers, not as their labels


class Reading(NamedTuple):
    """One way to read a file's rows."""

    rows: Rows
    sheet: str = ""  # of a workbook
    separator: str = ""  # of a text


@dataclass(frozen=True)
class TableFile:
    """A file's content, and the suffix that says its format. It is read once, since it may be a pipe."""

    path: Path
    content: bytes
    suffix: str

    @classmethod
    def read(cls, path: Path) -> "TableFile":
        content, suffix = read_bytes(path), path.suffix.lower()
        if suffix in _R_SUFFIXES:
            raise InputError(f"{path} is in R's own format. Save the table with write.csv().")
        if content.startswith(b"PK\x03\x04") and suffix not in WORKBOOKS:
            suffix = ".xlsx"
        elif suffix not in (*TABLE_SUFFIXES, *DATA_SUFFIXES, *JSON_SUFFIXES):
            suffix = next((suffix for suffix, start in _BEGINNINGS.items() if re.match(start, content)), ".csv")
        return cls(path, content, suffix)

    def parquet(self) -> pl.DataFrame:
        try:
            return pl.read_parquet(self.content)
        except (OSError, ValueError, pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
            raise _unopened(self, error) from error


def readings(table: Path | TableFile | Frame, quoted: bool = True, coded: Coded | None = None) -> Iterator[Reading]:
    """Each sheet of a workbook, or text with each separator, or the one table of another format."""
    file = TableFile.read(table) if isinstance(table, Path) else table
    if not isinstance(file, TableFile):
        yield Reading(enumerate(frame_rows(file), start=-1))
    elif file.suffix in WORKBOOKS:
        yield from _sheets(file.path, file.content)
    elif file.suffix in DATA_SUFFIXES:
        yield Reading(enumerate(_data_file(file, coded), start=1))
    elif file.suffix in JSON_SUFFIXES:
        yield Reading(enumerate(record_rows(_objects(file))))
    else:
        yield from _separated(as_text(file.path, file.content), quoted)


def _separated(text: str, quoted: bool) -> Iterator[Reading]:
    csv.field_size_limit(MAX_BYTES - 1)
    like_r = quoted and text.startswith('"')
    spaced = " " if like_r and re.match(r'"[^"\n]*" "', text) else ""  # as R's write.table() does by default
    for separator in _SEPARATORS + spaced:
        if separator == "," or separator in text[:100_000]:
            rows = _rows(text, separator, quoted)
            yield Reading(_with_row_names(rows) if like_r and separator in "\t " else rows, separator=separator)


def _with_row_names(rows: Rows) -> Rows:
    """R's write.table() starts each row with its name, and leaves that column out of the header."""
    (line, header), *body = islice(rows, 30)
    if header and body and all(len(cells) == len(header) + 1 and cells[-1] for _, cells in body if cells):
        header = ["", *header] if any(cells for _, cells in body) else header
    return chain([(line, header)], body, rows)


def _rows(text: str, separator: str, quoted: bool) -> Rows:
    lines = _LINE_END.split(text)
    if quoted and separator == "\t" and len({line.count("\t") for line in lines if line}) == 1:
        # Each line is a whole row. Many who write tabs quote nothing, so a mark counts only around a whole cell.
        yield from enumerate(([*map(_unquoted, line.split("\t"))] for line in lines), start=1)
        return
    reader = csv.reader(
        (f"{line}\n" for line in lines), delimiter=separator, skipinitialspace=True, quotechar='"' if quoted else None
    )
    done, width = 0, 0
    for cells in reader:
        taken = lines[done : reader.line_num]
        runs_on = len(taken) > 1 or (cells and cells[-1].endswith("\n"))
        yield done + 1, None if runs_on and _has_stray_quote(taken, separator, width) else cells
        done, width = reader.line_num, len(cells) or width


def _unquoted(cell: str) -> str:
    whole = re.fullmatch(r' *"((?:[^"]|"")*+)" *', cell) if '"' in cell else None
    return whole[1].replace('""', '"') if whole else cell


def _has_stray_quote(lines: list[str], separator: str, width: int) -> bool:
    """Such a mark swallows the rows up to the next one, or to the end. A comma in prose has a space after it."""
    try:
        next(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        return True
    between_cells = re.compile(f"{re.escape(separator)}(?! )")
    return width > 1 and all(len(between_cells.findall(line)) == width - 1 for line in lines)


def _sheets(path: Path, content: bytes) -> Iterator[Reading]:
    try:
        if zipfile.is_zipfile(BytesIO(content)):
            _require_small_workbook(path, content)
        workbook = fastexcel.read_excel(content)
        for name in workbook.sheet_names:
            sheet, faults = workbook.load_sheet(
                name, header_row=None, skip_rows=0, dtypes="string"
            ).to_arrow_with_errors()
            if faults and faults.errors:
                lines = some(map(str, sorted({fault.position[0] + 1 for fault in faults.errors})))
                say(f"{path}, sheet {name}, line {lines}: a formula's error, such as #N/A, is read as a blank cell.")
            rows = pl.DataFrame(sheet).iter_rows()
            yield Reading(enumerate(([cell or "" for cell in row] for row in rows), start=1), sheet=name)
    except (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise InputError(f"{path} cannot be opened as a workbook. Save it again as .xlsx or CSV.") from error


def _require_small_workbook(path: Path, content: bytes) -> None:
    from xlsxwriter.utility import xl_cell_to_rowcol  # slow to load, and every stage loads this module

    with zipfile.ZipFile(BytesIO(content)) as archive:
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


def _unopened(file: TableFile, error: BaseException) -> InputError:
    return InputError(f"{file.path} cannot be opened as a {file.suffix} file ({error}). Save it again, or as CSV.")


def _data_file(file: TableFile, coded: Coded | None) -> Iterator[list[str]]:
    try:
        if file.suffix == ".parquet":
            yield from frame_rows(file.parquet())
            return
        variables = read_variables(file.content, file.suffix)
    except (ValueError, OverflowError, OSError, pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise _unopened(file, error) from error
    columns = []
    for variable in variables:
        labels = {} if coded and coded(variable["name"]) else {as_cell(code): text for code, text in variable["labels"]}
        columns.append([variable["name"], *(labels.get(cell, cell) for cell in map(as_cell, variable["values"]))])
    yield from map(list, zip(*columns, strict=False))


def _objects(file: TableFile) -> list[dict[str, object]]:
    stored = JsonFile.parse(file.path, as_text(file.path, file.content))
    records = [*map(with_key, stored.records(lambda _: file.suffix != ".json"))]
    if not all(isinstance(record, dict) for record in records):
        raise InputError(f"{file.path} is no table. Save a list with an object for each row, or CSV.")
    return records
