"""Hold a source's file to the content that was ingested. Work is cached under that content's hash."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

from curation.core.digests import file_digest, file_state
from curation.core.errors import InputError


@contextmanager
def as_ingested(path: Path, sha256: str) -> Iterator[None]:
    """Checks after the block too, even where it fails: a file may be replaced while it is being read."""
    _require_content(path, sha256)
    try:
        yield
    finally:
        _require_content(path, sha256)


def _require_content(path: Path, sha256: str) -> None:
    if not path.is_file():
        raise InputError(f"{path} has gone since it was ingested. Run `dvc repro` again.")
    if _digest(path, *file_state(path)) != sha256:
        raise InputError(f"{path} has changed since it was ingested. Run `dvc repro` again.")


@lru_cache(maxsize=64)  # a long recording is read once for all of its clips
def _digest(path: Path, *_state: int) -> str:
    return file_digest(path)
