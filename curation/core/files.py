"""Writes that a reader sees whole or not at all."""

import json
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any


@contextmanager
def replacing(path: Path, *, durable: bool = False) -> Iterator[Path]:
    """Give a scratch file beside `path`, and move it into place when the block succeeds.

    A `durable` file also survives a power cut. That is slow, so it is for what no rebuild can make again.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex}{path.suffix}")
    try:
        yield scratch
        if durable:
            flush(scratch)
        scratch.replace(path)
        if durable:
            flush(path.parent)
    except OSError as error:
        if error.errno and not error.filename:  # a full disk does not say which
            error.filename = str(path)
        raise
    finally:
        scratch.unlink(missing_ok=True)


def flush(path: Path) -> None:
    """Wait until a file's bytes, or a folder's names, are on the disk."""
    if path.is_dir():
        with suppress(OSError):  # Windows and some network disks cannot flush a folder
            _sync(path, os.O_RDONLY)
    else:
        _sync(path, os.O_RDWR)


def _sync(path: Path, mode: int) -> None:
    descriptor = os.open(path, mode)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def write_text(path: Path, text: str, *, durable: bool = False) -> None:
    with replacing(path, durable=durable) as scratch:
        scratch.write_text(text, encoding="utf-8")


def keep_out_of_git(folder: Path) -> None:
    """For a folder of footage, which a careless `git add` must not commit. A user's own rules are left as they are."""
    if not (folder / ".gitignore").exists():
        write_text(folder / ".gitignore", "*\n")


def as_json(value: object) -> str:
    return json.dumps(value, indent=1, ensure_ascii=False, allow_nan=False) + "\n"


def write_json(path: Path, value: object, *, durable: bool = False) -> None:
    write_text(path, as_json(value), durable=durable)


def read_json(path: Path) -> Any:
    """Read JSON that this package wrote. Users' files go through `io.user_files`."""
    return json.loads(path.read_bytes())
