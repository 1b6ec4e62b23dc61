"""Progress goes to standard error, so that standard output holds results alone."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from tqdm import tqdm

_said: set[str] = set()
_collected: ContextVar[list[str] | None] = ContextVar("collected", default=None)


class _Bar(tqdm):
    """It gives no time left until `warm_up` updates have come, and then leaves their time out of the estimate."""

    def __init__(self, warm_up: int, **options: Any) -> None:
        self._warm_up = warm_up
        self._warm_count, self._warm_time = 0, time.monotonic()
        super().__init__(**options)

    def update(self, n: int = 1) -> None:
        if self._warm_up:
            self._warm_up -= 1
            self._warm_count, self._warm_time = self.n + n, time.monotonic()
        super().update(n)

    @property
    def format_dict(self) -> dict[str, Any]:
        seconds = max(time.monotonic() - self._warm_time, 1e-6)
        return {**super().format_dict, "rate": (self.n - self._warm_count) / seconds}


def bar(title: str, total: int, unit: str = "clip", warm_up: int = 0) -> Any:
    """A bar with the time left. In a log file it redraws seldom."""
    interval = 0.2 if sys.stderr.isatty() else 30
    return _Bar(warm_up, desc=title, disable=not total, total=total, unit=unit, mininterval=interval)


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
