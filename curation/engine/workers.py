"""Run one step over many clips, in processes that can be killed, skipping what the cache holds."""

import multiprocessing
import os
import signal
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass
from itertools import islice
from typing import Any

from pebble import ProcessExpired, ProcessPool

from curation.digests import digest
from curation.engine.cache import Cache
from curation.engine.capacity import Workers
from curation.engine.progress import bar, say
from curation.engine.quiet import quiet_libraries
from curation.errors import ClipError, MachineError

Result = dict[str, Any]


@dataclass(frozen=True)
class Job:
    name: str  # for messages
    inputs: object  # with the step's identity, all that the result depends on
    arguments: tuple[Any, ...]
    timeout: float | None = None


@dataclass(frozen=True)
class Step:
    name: str
    identity: Mapping[str, Any]  # version, settings, libraries and model revisions
    work: Callable[..., Result]
    prepare: Callable[[], object] | None = None  # fetches models; called only when some job is not cached


def run_step(step: Step, jobs: Sequence[Job], cache: Cache, workers: Workers) -> list[Result | ClipError]:
    """Each job's result, or the verdict that rules its clip out, in the order of `jobs`."""
    keys = [digest(step.identity, job.inputs) for job in jobs]
    stored = {key: cache.get(step.name, key) for key in keys}
    pending = {key: job for key, job in zip(keys, jobs, strict=True) if stored[key] is None}
    if jobs:
        say(f"{step.name}: {len(pending):,} to process, {len(stored) - len(pending):,} cached")
    if pending and step.prepare:
        step.prepare()

    lost: dict[str, Job] = {}
    for key, outcome in _attempt(step, pending, workers if isinstance(workers, int) else workers.workers):
        if isinstance(outcome, Exception):
            lost[key] = pending[key]
        else:
            cache.put(step.name, key, outcome)
            stored[key] = outcome
    # A worker may have died or stalled only because of its neighbours, so try again with the machine to itself.
    for key, outcome in _attempt(step, lost, 1):
        if isinstance(outcome, Exception):
            stored[key] = _blame(step, lost[key], outcome)  # never cached: another machine may do better
        else:
            cache.put(step.name, key, outcome)
            stored[key] = outcome
    return [ClipError(*stored[key]["verdict"]) if "verdict" in stored[key] else stored[key]["result"] for key in keys]


def _attempt(step: Step, jobs: Mapping[str, Job], workers: int) -> Iterator[tuple[str, Result | Exception]]:
    if not jobs:
        return
    spawn: Any = multiprocessing.get_context("spawn")
    pool = ProcessPool(min(workers, len(jobs)), initializer=start_worker, context=spawn)
    waiting = iter(jobs.items())
    running: dict[Future[Result], str] = {}
    try:
        with bar(step.name, len(jobs)) as progress:
            while True:
                for key, job in islice(waiting, 8 * workers - len(running)):
                    running[pool.schedule(_work, args=[step.work, job.arguments], timeout=job.timeout)] = key
                if not running:
                    return
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    key = running.pop(future)
                    try:
                        yield key, future.result()
                    except (ProcessExpired, TimeoutError) as failure:
                        yield key, failure
                    progress.update()
    finally:
        pool.stop()
        pool.join()


def _blame(step: Step, job: Job, failure: Exception) -> Result:
    if not isinstance(failure, ProcessExpired):
        return {"verdict": ["timed_out", f"{step.name} took over {job.timeout:.0f} s, twice"]}
    if -failure.exitcode not in (signal.SIGSEGV, signal.SIGABRT, signal.SIGFPE):
        raise MachineError(
            f"The {step.name} worker was stopped twice on {job.name} (exit status {failure.exitcode}), most likely "
            "for lack of memory. Free some and run again; finished clips are kept."
        )
    return {"verdict": ["crashed", f"{step.name} crashed with {signal.Signals(-failure.exitcode).name}, twice"]}


def start_worker() -> None:
    quiet_libraries()
    # One thread each: faster than sharing cores, and sums come out the same whatever the number of workers.
    os.environ.update(dict.fromkeys(["OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1"))
    # torch would otherwise keep a compiled kernel, with its buffers, for every length of clip that it meets.
    os.environ.update(dict.fromkeys(["ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"], "1"))
    if not os.environ.get("MME_EMOTION_DEBUG"):
        # Native libraries log straight to the descriptor. Errors still reach the parent, as exceptions.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())


def _work(work: Callable[..., Result], arguments: tuple[Any, ...]) -> Result:
    try:
        return {"result": work(*arguments)}
    except ClipError as verdict:
        return {"verdict": [verdict.reason, verdict.detail]}
