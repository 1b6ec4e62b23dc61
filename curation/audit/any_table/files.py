"""Find a benchmark's tables, in a file, a folder, a Hub dataset or memory, and read the columns that were named."""

import hashlib
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import Any, TypeAlias

import polars as pl
import pyarrow as pa
import pyarrow.dataset

from curation.core.errors import InputError, some
from curation.core.io.frames import Frame, is_frame, record_rows
from curation.core.io.table_formats import DATA_SUFFIXES, TABLE_SUFFIXES, readings
from curation.core.io.text_files import read_json_file, require_file
from curation.core.io.user_files import Header, column_name, read_sheets
from curation.core.progress import say

Benchmark: TypeAlias = str | Path | Frame | Mapping[str, Frame]  # a mapping has a frame for each split
SUFFIXES = (*TABLE_SUFFIXES, *DATA_SUFFIXES, ".json", ".jsonl", ".arrow")
ON_THE_HUB = re.compile(r"(?:hf://datasets/)?(\w[\w.-]*/\w[\w.-]*)(?:@(\S+))?")
_HEADER_WITHIN = 30  # lines


@dataclass(frozen=True)
class Sheet:
    name: str  # its path within the benchmark, which may tell its task and split
    rows: pl.DataFrame  # of text, with a `LINE` column
    folders: list[Path]  # where the media that it names may lie


@dataclass(frozen=True)
class Wanted:
    columns: Sequence[str]  # the answer's first
    media: str | None
    scratch: Path  # for media that a table holds as bytes

    def among(self, names: Sequence[str]) -> list[str]:
        wanted = {*map(column_name, self.columns), "id"}
        return [name for name in names if column_name(name) in wanted]


def read_benchmark(benchmark: Benchmark, wanted: Wanted) -> list[Sheet]:
    if isinstance(benchmark, Mapping):
        return [s for split, frame in benchmark.items() for s in _sheets(frame, str(split), [Path()], wanted)]
    if not isinstance(benchmark, str | Path):
        return list(_sheets(benchmark, "", [Path()], wanted))
    path = _locate(benchmark, wanted)
    if not path.is_dir():
        return list(_sheets(_opened(path), path.name, [path.parent, Path()], wanted, path))
    sheets: list[Sheet] = []
    others = []
    for file in _tables_in(path):
        table, name = _opened(file), file.relative_to(path).as_posix()
        if _has_column(table, wanted.columns[0]):
            sheets += _sheets(table, name, [file.parent, path], wanted, file)
        else:
            others.append(name)
    if not sheets:
        found = f"It has {some(others)}; audit one of them to see its columns." if others else "It has no table."
        raise InputError(f"No table in {benchmark} has the column '{wanted.columns[0]}'. {found}")
    if others:
        say(f"Passed over, for lack of the column '{wanted.columns[0]}': {some(others)}.")
    return sheets


def column_names(path: Path) -> list[str]:
    """Of a table, or of the first in a folder. For the message that asks which column is the answer."""
    for file in _tables_in(path) if path.is_dir() else [path]:
        if names := max((rows[0] for rows in _tops(_opened(file)) if rows), key=len, default=None):
            return [name for name in names if name]
    return []


def _locate(location: str | Path, wanted: Wanted) -> Path:
    named = ON_THE_HUB.fullmatch(str(location))
    path = Path(location)
    # A mistyped path must not be sent to the Hub.
    if path.exists() or not named or path.suffix.lower() in SUFFIXES or Path(path.parts[0]).is_dir():
        return path
    from huggingface_hub import snapshot_download
    from huggingface_hub.errors import HTTPError

    only = None if wanted.media else [f"*{suffix}" for suffix in SUFFIXES]
    try:
        return Path(snapshot_download(named[1], repo_type="dataset", revision=named[2], allow_patterns=only))
    except (OSError, HTTPError, RuntimeError, ValueError) as error:
        raise InputError(
            f"{location} is no file or folder, and could not be fetched from the Hub ({type(error).__name__}). Check "
            "the name and the network; a private or gated dataset needs a token in HF_TOKEN."
        ) from error


def _tables_in(folder: Path) -> list[Path]:
    """Not the hidden ones, nor a spreadsheet's lock files."""
    found = (path for path in sorted(folder.rglob("*")) if path.suffix.lower() in SUFFIXES and path.is_file())
    return [p for p in found if not any(part.startswith((".", "~$")) for part in p.relative_to(folder).parts)]


def _opened(path: Path) -> Any:
    """Parquet and Arrow are read by column, since they may hold media. JSON may wrap its rows."""
    suffix = path.suffix.lower()
    if suffix == ".json":
        return _frame_of_json(read_json_file(path))
    if suffix not in (".parquet", ".arrow"):
        return path
    require_file(path, limit=2**62)
    try:
        if suffix == ".arrow":  # as `datasets` saves it
            return pyarrow.dataset.dataset(pa.ipc.open_stream(pa.memory_map(str(path))).read_all())
        return pyarrow.dataset.dataset(path, format="parquet")
    except (OSError, pa.ArrowException) as error:
        raise InputError(f"{path} cannot be opened as a {suffix} file. Save or fetch it again.") from error


def _frame_of_json(stored: Any) -> pl.DataFrame:
    """A list of rows, rows by their ids, or an object that holds one list of rows. Anything else has no columns."""

    def are_rows(values: Any) -> bool:
        return isinstance(values, list) and bool(values) and all(isinstance(row, dict) for row in values)

    if isinstance(stored, dict) and are_rows(list(stored.values())):
        stored = [{"id": key, **row} for key, row in stored.items()]
    elif isinstance(stored, dict) and len(lists := [*filter(are_rows, stored.values())]) == 1:
        (stored,) = lists
    if not are_rows(stored):
        return pl.DataFrame()
    names, *rows = record_rows(stored)
    return pl.DataFrame(rows, dict.fromkeys(names, pl.String), orient="row")


def _tops(table: Any) -> Iterator[list[list[str]]]:
    """The first rows of each way to read it."""
    if isinstance(table, pyarrow.dataset.Dataset):
        yield [table.schema.names]
    else:
        yield from ([cells for _, cells in islice(rows, _HEADER_WITHIN) if cells] for rows, *_ in readings(table))


def _has_column(table: Any, column: str) -> bool:
    return any(map(Header([column]).matches, (cells for top in _tops(table) for cells in top)))


def _sheets(table: Any, name: str, folders: list[Path], wanted: Wanted, file: Path | None = None) -> Iterator[Sheet]:
    if hasattr(table, "features") and is_frame(table):  # a `datasets.Dataset`
        table = pyarrow.dataset.dataset(table.with_format("arrow")[:].cast(table.features.arrow_schema))
    if not isinstance(table, Path):  # so that the message names the file, and all its columns
        (names, *_), *_ = _tops(table)
        if missing := [c for c in wanted.columns if column_name(c) not in map(column_name, names)]:
            found = some(filter(None, names), 12) or "none. Save a list with an object for each item"
            raise InputError(f"{file or 'The table'} has no column {some(missing)}. Found: {found}.")
    if isinstance(table, pyarrow.dataset.Dataset):
        table = _frame_of_arrow(table, wanted)
    sheets = read_sheets(table, [Header(wanted.columns)])
    for sheet, titled in sheets.items():
        titled.require_distinct(file or table, among=map(column_name, wanted.columns))
        yield Sheet(f"{name}/{sheet}" if len(sheets) > 1 else name, titled.rows, folders)


def _frame_of_arrow(table: pyarrow.dataset.Dataset, wanted: Wanted) -> Frame:
    names = wanted.among(table.schema.names)
    media = next((name for name in names if wanted.media and column_name(name) == column_name(wanted.media)), None)
    embedded = media and (pa.types.is_struct(kind := table.schema.field(media).type) or "binary" in str(kind))
    rows = table.to_table(columns=[name for name in names if not (embedded and name == media)])
    if embedded:
        batches = table.to_batches(columns=[media], batch_size=16, batch_readahead=1)
        paths = [_stored(cell, wanted.scratch) for batch in batches for cell in batch[media].to_pylist()]
        rows = rows.append_column(media, pa.array(paths, pa.string()))
    if b"ClassLabel" not in (table.schema.metadata or {}).get(b"huggingface", b""):
        return pl.DataFrame(rows)
    import datasets  # slow to import. It knows the classes' names

    return datasets.Dataset(rows.replace_schema_metadata(table.schema.metadata), fingerprint="audit")


def _stored(cell: Any, scratch: Path) -> str | None:
    """The path of a cell's media, which are written out where the table holds their bytes."""
    content, path = (cell.get("bytes"), cell.get("path")) if isinstance(cell, dict) else (cell, None)
    if not content:
        return path
    suffix = re.sub(r"[^\w.]", "", PurePosixPath(path or "").suffix)[:8]
    file = scratch / f"{hashlib.sha256(content).hexdigest()}{suffix}"
    file.write_bytes(content)
    return str(file)
