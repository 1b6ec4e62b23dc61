"""Let several clips share each call to a model, while the work on a clip is still written for that clip alone.

Each clip has a thread, and the threads take turns. When all of them wait for a model, the like calls are made as one.
"""

import threading
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import ContextVar
from functools import wraps
from typing import Any, TypeVar

Shared = TypeVar("Shared", bound=Hashable)
Given = TypeVar("Given")
Result = TypeVar("Result")
_current: ContextVar["_Batch | None"] = ContextVar("batch", default=None)


def batched(many: Callable[[Shared, list[Given]], Sequence[Result]]) -> Callable[[Shared, Given], Result]:
    """From a function of many inputs, make one of a single input. Calls with an equal first argument go together."""

    @wraps(many)
    def one(shared: Shared, given: Given) -> Result:
        batch = _current.get()
        return batch.ask(many, shared, given) if batch else many(shared, [given])[0]

    return one


def together(works: Sequence[Callable[[], Result]]) -> list[Result]:
    batch = _Batch(len(works))
    with ThreadPoolExecutor(len(works)) as threads:
        return list(threads.map(batch.run, works))


class _Batch:
    def __init__(self, size: int) -> None:
        self._turn = threading.Condition()  # one thread runs at a time, so no library need be safe for threads
        self._running = size
        self._asked: dict[tuple[Any, Hashable], list[tuple[Any, Future[Any]]]] = defaultdict(list)

    def run(self, work: Callable[[], Result]) -> Result:
        _current.set(self)
        with self._turn:
            try:
                return work()
            finally:
                self._stand_aside()

    def ask(self, many: Callable[[Shared, list[Given]], Sequence[Result]], shared: Shared, given: Given) -> Result:
        answer: Future[Result] = Future()
        self._asked[many, shared].append((given, answer))
        self._stand_aside()
        self._turn.wait_for(answer.done)
        return answer.result()

    def _stand_aside(self) -> None:
        """The last thread to stop makes the calls for all."""
        self._running -= 1
        if self._running:
            return
        asked, self._asked = self._asked, defaultdict(list)
        for (many, shared), calls in asked.items():
            self._running += len(calls)
            try:
                results = list(zip(calls, many(shared, [given for given, _ in calls]), strict=True))
            except BaseException as error:  # each of the clips then raises it, and is tried again alone
                for _, answer in calls:
                    answer.set_exception(error)
            else:
                for (_, answer), result in results:
                    answer.set_result(result)
        self._turn.notify_all()
