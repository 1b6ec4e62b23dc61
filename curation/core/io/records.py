"""Read the records of a file in any format, each with its place for a message."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from curation.core.io.frames import frame_records
from curation.core.io.json_records import JsonFile, with_key
from curation.core.io.table_formats import JSON_SUFFIXES, TableFile
from curation.core.io.text_files import as_text
from curation.core.io.user_files import Header, only_sheet, place, read_sheets


class Record(NamedTuple):
    place: str
    fields: Any  # a mapping, unless the file is at fault


def read_records(path: Path, headers: Sequence[Header] = (), damaged_utf8: bool = False) -> list[Record]:
    """JSON and Parquet keep their keys and their values' types. Other tables give text, under `column_name`s.

    Such a table starts at the first of `headers` that it has. With `damaged_utf8`, JSON is UTF-8 whatever it holds.
    """
    file, headers = TableFile.read(path), headers or [Header()]
    if file.suffix in JSON_SUFFIXES:
        text = file.content.decode("utf-8-sig", "replace") if damaged_utf8 else as_text(path, file.content)
        stored = JsonFile.parse(path, text)
        records = stored.records(lambda fields: any(h.names_columns and h.matches(list(fields)) for h in headers))
        return [Record(stored.place(record, number), with_key(record)) for number, record in enumerate(records, 1)]
    if file.suffix == ".parquet":
        return [Record(f"{path}, row {number}", row) for number, row in enumerate(frame_records(file.parquet()), 1)]
    sheet = only_sheet(path, read_sheets(file, headers))
    sheet.require_distinct(path)
    return [
        Record(place(path, row), {name: value for name, value in row.items() if not name.startswith("_")})
        for row in sheet.rows.to_dicts()
    ]
