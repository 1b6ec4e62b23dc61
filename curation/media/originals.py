"""A source's media, held to the content that was ingested. Work is cached under that content's hash.

Media inside a Parquet file have the path `FILE.parquet/COLUMN/ROW.wav`.
"""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from curation.core.digests import file_digest, file_state
from curation.core.errors import InputError


def holder_of(path: Path) -> Path:
    """The file that holds these media: their own, or a Parquet file."""
    outer = path.parent.parent
    return outer if outer.suffix.lower() == ".parquet" and outer.is_file() else path


def media_digest(path: Path) -> str:
    return file_digest(path) if holder_of(path) == path else hashlib.sha256(_embedded(path)).hexdigest()


@contextmanager
def as_ingested(path: Path, sha256: str) -> Iterator[Path]:
    """The file to open. Checks after the block too, even where it fails: a file may be replaced while it is read."""
    _require_content(path, sha256)
    try:
        if holder_of(path) == path:
            yield path
        else:
            with TemporaryDirectory() as scratch:
                Path(scratch, path.name).write_bytes(_embedded(path))
                yield Path(scratch, path.name)
    finally:
        _require_content(path, sha256)


def _require_content(path: Path, sha256: str) -> None:
    if not holder_of(path).is_file():
        raise InputError(f"{path} has gone since it was ingested. Run `dvc repro` again.")
    if _digest(path, *file_state(holder_of(path))) != sha256:
        raise InputError(f"{path} has changed since it was ingested. Run `dvc repro` again.")


@lru_cache(maxsize=64)  # a long recording is read once for all of its clips
def _digest(path: Path, *_state: int) -> str:
    return media_digest(path)


def _embedded(path: Path) -> bytes:
    """Empty where the file has no such cell."""
    import pyarrow.parquet

    holder, column, row = holder_of(path), path.parent.name, int(path.stem)
    metadata = pyarrow.parquet.read_metadata(holder)
    for group in range(metadata.num_row_groups):
        if row < metadata.row_group(group).num_rows:
            cell = _row_group(holder, column, group, *file_state(holder))[row].as_py()
            return (cell["bytes"] if isinstance(cell, dict) else cell) or b""
        row -= metadata.row_group(group).num_rows
    return b""


@lru_cache(maxsize=1)  # Parquet gives no less than a group of rows, and the next clip mostly lies in the same
def _row_group(holder: Path, column: str, group: int, *_state: int) -> Any:
    import pyarrow.parquet

    return pyarrow.parquet.ParquetFile(holder).read_row_group(group, [column])[0]
