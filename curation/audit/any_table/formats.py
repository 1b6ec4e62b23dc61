"""A benchmark's file as records, in each format, and how its records are written back."""

import csv
import hashlib
import json
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from io import StringIO
from pathlib import Path, PurePosixPath
from typing import Any

import pyarrow as pa

from curation.audit.any_table.fields import ANSWER_NAMES, Fields, find_field
from curation.core.errors import InputError
from curation.core.io.frames import as_cell
from curation.core.io.json_records import JsonFile, JsonRecord
from curation.core.io.numbers import read_number
from curation.core.io.table_formats import JSON_SUFFIXES, TableFile
from curation.core.io.text_files import as_text, require_file
from curation.core.io.user_files import LINE, Header, Sheet, column_name, read_sheets, read_top

NO_HEADER = "has no header, so name its columns by their numbers from 1, as in --answer 2 --text 1"
Write = Callable[[Sequence[int], Path], None]  # these records, as they then are, to that path


@dataclass(frozen=True)
class StoredTable:
    """The records of one file, sheet or frame."""

    name: str  # its path within the benchmark, which may tell its task and split
    records: list[Fields]
    lines: Sequence[int]  # of each record; in a JSON list or Parquet, its number
    write: Write | None = None  # None where we cannot write the format
    folders: Sequence[Path] = ()  # where the media that it names may lie
    keys: Sequence[str | None] = ()  # of records that stand under their ids
    within: Sequence[str] = ()  # for each record of JSON, the keys above it, which may tell its split
    class_names: dict[str, list[str]] = field(default_factory=dict)  # by column, where the file declares them


def stored_tables(path: Path, name: str, answer: str | None, scratch: Path) -> list[StoredTable]:
    """Those that have the column `answer`. With None, the file's likeliest table."""
    if path.suffix.lower() in (".parquet", ".arrow"):
        return [of_arrow(_read_arrow(path), name, scratch)]
    file = TableFile.read(path)
    if file.suffix in JSON_SUFFIXES:
        return [_of_json(file, name, answer)]
    if file.suffix == ".parquet":
        return [of_arrow(file.parquet().to_arrow(), name, scratch)]
    sheets = _sheets(file, answer)
    write = {".csv": _write_text, ".tsv": _write_text, ".xlsx": _write_workbook}.get(file.suffix)
    tables = []
    for title, sheet in sheets.items():
        named = {column: title or f"column {n}" for n, (column, title) in enumerate(sheet.titles.items(), 1)}
        if len(set(named.values())) < len(named):
            sheet.require_distinct(path)
        records = sheet.rows.select(list(named)).rename(named).to_dicts()
        own = partial(write, sheet, records) if write and len(sheets) == 1 else None
        tables.append(
            StoredTable(f"{name}/{title}" if len(sheets) > 1 else name, records, sheet.rows[LINE].to_list(), own)
        )
    return tables


def _sheets(file: TableFile, answer: str | None) -> dict[str, Sheet]:
    if answer and answer.isdecimal():
        numbered = read_top(file, numbered=True)
        first = [cell or "" for cell in numbered.rows.drop(LINE).row(0)] if len(numbered.rows) else []
        if [cell for cell in first if cell] == [str(number) for number in range(sum(map(bool, first)))]:
            return {"": read_top(file)}  # as pandas names columns that have no names
        for cell, cells in zip(first, numbered.rows, strict=False):
            if column_name(cell) in ANSWER_NAMES and cells.eq(cell).sum() == 1:
                raise InputError(f"{file.path} has a header. Name its columns by their titles, as in '{cell}'.")
        return {"": numbered}
    try:
        sheets = read_sheets(file, [Header([answer])]) if answer else {}
    except InputError:  # a damaged table gives the same message below; else the caller names what it lacks
        sheets = {}
    for sheet in sheets.values():
        column = column_name(answer or "")
        is_a_row = (sum(map(bool, cells)) >= max(2, len(sheet.titles)) for cells in sheet.above)
        if sum(is_a_row) > 1 or sheet.rows[column].eq(sheet.titles[column]).sum() > 1:
            raise InputError(f"{file.path} {NO_HEADER}. '{answer}' is one of its values.")
    return sheets or {"": read_top(file)}


def _has_header(sheet: Sheet) -> bool:
    return list(sheet.titles.values()) != [f"column {n}" for n in range(1, len(sheet.titles) + 1)]


def _rows(sheet: Sheet, records: list[Fields], kept: Sequence[int]) -> Iterator[list[str]]:
    yield from sheet.above
    if _has_header(sheet):
        yield list(sheet.titles.values())
    yield from ([*map(as_cell, records[at].values())] for at in kept)


def _write_text(sheet: Sheet, records: list[Fields], kept: Sequence[int], path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=sheet.separator, lineterminator="\n").writerows(_rows(sheet, records, kept))


def _write_workbook(sheet: Sheet, records: list[Fields], kept: Sequence[int], path: Path) -> None:
    import xlsxwriter

    with xlsxwriter.Workbook(path, {"strings_to_formulas": False, "strings_to_urls": False}) as workbook:
        page = workbook.add_worksheet()
        for line, cells in enumerate(_rows(sheet, records, kept)):
            page.write_row(
                line, 0, [number if as_cell(number := read_number(cell)) == cell else cell for cell in cells]
            )


def _of_json(file: TableFile, name: str, answer: str | None) -> StoredTable:
    text = as_text(file.path, file.content)
    stored, wanted = JsonFile.parse(file.path, text), [answer] if answer else ANSWER_NAMES
    found = stored.nested_records(lambda fields: any(find_field(fields, column) for column in wanted))
    found = found or [record for record in stored.records(lambda _: False) if isinstance(record.fields, dict)]
    if file.suffix == ".json" and [record.steps for record in found] == [(0,)]:
        records = _by_column(found[0].fields)
        return StoredTable(name, records, range(1, len(records) + 1))
    for number, record in enumerate(found, 1):
        if not isinstance(record.fields, dict):
            raise InputError(f"{stored.place(record, number)}: an item must be an object. Fix or remove it.")
    by_line = file.suffix != ".json" or len(stored.values) > 1
    indent = re.match(r"\s*[\[{]\r?\n([ \t]+)", text)
    return StoredTable(
        name,
        [record.fields for record in found],
        [record.line or number for number, record in enumerate(found, 1)],
        partial(_write_json, stored, found, None if by_line or not indent else indent[1]),
        keys=[key if isinstance(key := record.steps[-1], str) else None for record in found],
        within=["/".join(step for step in record.steps[:-1] if isinstance(step, str)) for record in found],
    )


def _by_column(columns: Fields) -> list[Fields]:
    """An object with a list for each column, or with each column's values by row, as pandas writes by default."""
    values = [list(own.values()) if isinstance(own, dict) else own for own in columns.values()]
    if not all(isinstance(own, list) and len(own) == len(values[0]) for own in values):
        return []
    return [dict(zip(columns, row, strict=True)) for row in zip(*values, strict=True)]


def _write_json(stored: JsonFile, found: list[JsonRecord], indent: str | None, kept: Sequence[int], path: Path) -> None:
    # From the end, so that the places of the earlier records hold.
    for at in sorted(set(range(len(found))) - set(kept), reverse=True):
        holder: Any = stored.values
        for step in found[at].steps[:-1]:
            holder = holder[step]
        del holder[found[at].steps[-1]]
    text = "".join(json.dumps(value, ensure_ascii=False, indent=indent) + "\n" for value in stored.values)
    path.write_text(text, encoding="utf-8", errors="backslashreplace")  # JSON can hold half an emoji


def _read_arrow(path: Path) -> pa.Table:
    import pyarrow.parquet as pq

    require_file(path, limit=2**62)
    try:
        if path.suffix.lower() == ".arrow":  # as `datasets` saves it
            return pa.ipc.open_stream(pa.memory_map(str(path))).read_all()
        return pq.ParquetFile(path, memory_map=True).read()
    except (OSError, pa.ArrowException) as error:
        raise InputError(f"{path} cannot be opened as a {path.suffix} file. Save or fetch it again.") from error


def of_arrow(table: pa.Table, name: str, scratch: Path) -> StoredTable:
    """Media that the table holds as bytes are written to `scratch`, and its records have their paths."""
    embedded = [column.name for column in table.schema if "binary" in str(column.type)]
    records = table.drop_columns(embedded).to_pylist() or [{} for _ in range(len(table))]
    for column in embedded:
        for record, cell in zip(records, table[column], strict=True):
            record[column] = _stored(cell.as_py(), scratch)
    declared = json.loads((table.schema.metadata or {}).get(b"huggingface", b"{}")).get("info", {}).get("features", {})
    features = {column: about[0] if isinstance(about, list) else about for column, about in declared.items()}
    class_names = {
        column: names
        for column, about in features.items()
        if isinstance(names := about.get("feature", about).get("names"), list)
    }
    write = partial(_write_arrow, table, records, embedded)
    return StoredTable(name, records, range(1, len(records) + 1), write, class_names=class_names)


def _stored(cell: Any, scratch: Path) -> str | None:
    content, path = (cell.get("bytes"), cell.get("path")) if isinstance(cell, dict) else (cell, None)
    if not isinstance(content, bytes) or not content:
        return path
    suffix = re.sub(r"[^\w.]", "", PurePosixPath(path or "").suffix)[:8]
    file = scratch / f"{hashlib.sha256(content).hexdigest()}{suffix or '.media'}"
    file.write_bytes(content)
    return str(file)


def _write_arrow(
    table: pa.Table, records: list[Fields], embedded: Collection[str], kept: Sequence[int], path: Path
) -> None:
    import pyarrow.parquet as pq

    columns = [
        table[column.name].take(pa.array(kept, pa.int64()))
        if column.name in embedded
        else pa.array([records[at][column.name] for at in kept], column.type)
        for column in table.schema
    ]
    written = pa.table(columns, schema=table.schema)
    if path.suffix.lower() == ".arrow":
        with pa.ipc.new_stream(str(path), table.schema) as stream:
            stream.write_table(written)
    else:
        pq.write_table(written, path)


def of_parallel_files(files: dict[str, Path], name: str) -> StoredTable:
    """Text files with a line for each item, by the column that each holds."""
    texts = {column: as_text(path, TableFile.read(path).content) for column, path in files.items()}
    # Not splitlines(), which also breaks at signs that stand within tweets.
    lines = {column: [line.rstrip("\r\n") for line in StringIO(text, newline="\n")] for column, text in texts.items()}
    if len({*map(len, lines.values())}) > 1:
        counts = ", ".join(f"{files[column]} has {len(own):,}" for column, own in lines.items())
        raise InputError(f"Each of these files needs a line for every item, but {counts}.")
    records = [dict(zip(lines, row, strict=True)) for row in zip(*lines.values(), strict=True)]

    def write(kept: Sequence[int], path: Path) -> None:
        for column, file in files.items():
            path.with_name(file.name).write_text("".join(f"{records[at][column]}\n" for at in kept), encoding="utf-8")

    return StoredTable(name, records, range(1, len(records) + 1), write)
