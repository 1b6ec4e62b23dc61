"""Keep a few pieces of work in flight, so that those still waiting take no memory."""

from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from itertools import islice
from typing import TypeVar

Outcome = TypeVar("Outcome")


def as_finished(starting: Iterator[tuple[str, Future[Outcome]]], most: int) -> Iterator[tuple[str, Future[Outcome]]]:
    """Each key with its finished future. `starting` submits work as it is read, which is `most` ahead at a time."""
    running: dict[Future[Outcome], str] = {}
    while True:
        running |= {future: key for key, future in islice(starting, most - len(running))}
        if not running:
            return
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            yield running.pop(future), future
