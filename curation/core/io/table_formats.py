"""Rows of text from each format that a table comes in: CSV, a workbook, SPSS, Stata, Parquet, JSON or a frame."""

import csv
import math
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from io import BytesIO
from itertools import chain, islice
from pathlib import Path

import fastexcel
import polars as pl

from curation.core.errors import InputError, some
from curation.core.io.frames import Frame, as_cell, frame_rows, record_rows
from curation.core.io.readstat import read_variables
from curation.core.io.text_files import MAX_BYTES, as_text, parse_json, read_bytes
from curation.core.progress import say

MAX_SHEET_CELLS = 50_000_000  # a sheet is held whole, from its first cell to its last
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
TABLE_SUFFIXES = (".csv", ".tsv", *_WORKBOOKS)
DATA_SUFFIXES = (".sav", ".zsav", ".dta", ".parquet")  # tables too, but no spreadsheet opens them
_R_SUFFIXES = (".rds", ".rda", ".rdata")
_SEPARATORS = ",;\t|"
_BEGINNINGS = {  # for what has no suffix, as a pipe has none
    ".parquet": rb"PAR1\x15",
    ".sav": rb"\$FL[23]@",
    ".dta": rb"<stata_dta>|[\x69-\x73][\x01\x02]\x01",
    ".xls": rb"\xd0\xcf\x11\xe0",
    ".json": rb"(\xef\xbb\xbf)?\s*\[\s*\{",
    ".jsonl": rb'(\xef\xbb\xbf)?\s*\{\s*"',
}

Rows = Iterator[tuple[int, list[str] | None]]  # None for a row that a stray quotation mark has spoilt
Coded = Callable[[str], bool]  # whether a column of SPSS or Stata is wanted as its numbers, not as their labels


def readings(table: Path | Frame, quoted: bool = True, coded: Coded | None = None) -> Iterator[tuple[str, Rows]]:
    """Each sheet of a workbook by its name, or text with each separator, or the one table of another format."""
    if not isinstance(table, Path):
        yield "", enumerate(frame_rows(table), start=-1)
        return
    content = read_bytes(table)
    suffix = table.suffix.lower() or _suffix_by_content(content)
    if suffix in _R_SUFFIXES:
        raise InputError(f"{table} is in R's own format. Save the table with write.csv().")
    if suffix in _WORKBOOKS or content.startswith(b"PK\x03\x04"):
        yield from _sheets(table, content)
    elif suffix in DATA_SUFFIXES:
        yield "", enumerate(_data_file(table, suffix, content, coded), start=1)
    elif suffix in (".json", ".jsonl"):
        yield "", enumerate(record_rows(_records(table, suffix, as_text(table, content))))
    else:
        yield from _separated(as_text(table, content), quoted)


def format_of(path: Path) -> str:
    """A file's suffix in lower case. A pipe has the suffix that its content would have."""
    return path.suffix.lower() or _suffix_by_content(read_bytes(path))


def _suffix_by_content(content: bytes) -> str:
    return next((suffix for suffix, start in _BEGINNINGS.items() if re.match(start, content)), ".csv")


def _separated(text: str, quoted: bool) -> Iterator[tuple[str, Rows]]:
    csv.field_size_limit(MAX_BYTES - 1)
    like_r = quoted and text.startswith('"')
    spaced = " " if like_r and re.match(r'"[^"\n]*" "', text) else ""  # as R's write.table() does by default
    for separator in _SEPARATORS + spaced:
        if separator == "," or separator in text[:100_000]:
            rows = _rows(text, separator, quoted)
            yield "", _with_row_names(rows) if like_r and separator in "\t " else rows


def _with_row_names(rows: Rows) -> Rows:
    """R's write.table() starts each row with its name, and leaves that column out of the header."""
    (line, header), *body = islice(rows, 30)
    if header and body and all(len(cells) == len(header) + 1 and cells[-1] for _, cells in body if cells):
        header = ["", *header] if any(cells for _, cells in body) else header
    return chain([(line, header)], body, rows)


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


def _sheets(path: Path, content: bytes) -> Iterator[tuple[str, Rows]]:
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
            yield name, enumerate(([cell or "" for cell in row] for row in rows), start=1)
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


def _data_file(path: Path, suffix: str, content: bytes, coded: Coded | None) -> Iterator[list[str]]:
    try:
        if suffix == ".parquet":
            yield from frame_rows(pl.read_parquet(content))
            return
        variables = read_variables(content, suffix)
    except (ValueError, OverflowError, OSError, pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise InputError(f"{path} cannot be opened as a {suffix} file ({error}). Save it again, or as CSV.") from error
    columns = []
    for variable in variables:
        labels = {} if coded and coded(variable["name"]) else {as_cell(code): text for code, text in variable["labels"]}
        columns.append([variable["name"], *(labels.get(cell, cell) for cell in map(as_cell, variable["values"]))])
    yield from map(list, zip(*columns, strict=False))


def _records(path: Path, suffix: str, text: str) -> list[dict[str, object]]:
    if suffix == ".jsonl":
        records = [parse_json(path, line, n) for n, line in enumerate(text.split("\n"), start=1) if line.strip()]
    else:
        records = parse_json(path, text)
    if not isinstance(records, list) or not all(isinstance(record, dict) for record in records):
        raise InputError(f"{path} is no table. Save a list with an object for each row, or CSV.")
    return records
