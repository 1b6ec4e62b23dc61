"""Progress goes to standard error, so that standard output holds results alone."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from tqdm import tqdm

_said: set[str] = set()
_collected: ContextVar[list[str] | None] = ContextVar("collected", default=None)


def bar(title: str, total: int, unit: str = "clip") -> Any:
    """A bar with the time left. In a log file it redraws seldom."""
    return tqdm(
        desc=title,
        disable=not total,
        total=total,
        unit=unit,
        smoothing=0.05,
        mininterval=0.2 if sys.stderr.isatty() else 30,
    )


def say(message: str) -> None:
    tqdm.write(message, file=sys.stderr)


def say_once(message: str) -> None:
    """For a remark that each of many clips or items may give rise to."""
    if (remarks := _collected.get()) is not None:
        remarks += [message] if message not in remarks else []
    elif message not in _said:
        _said.add(message)
        say(message)


@contextmanager
def collected_remarks() -> Iterator[list[str]]:
    """In a worker, whose standard error nobody reads: what `say_once` is told goes back with the result."""
    remarks: list[str] = []
    token = _collected.set(remarks)
    try:
        yield remarks
    finally:
        _collected.reset(token)
