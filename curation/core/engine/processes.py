"""Work in local processes that can be killed, and that leave nothing behind."""

import errno
import multiprocessing
import os
import re
import signal
import sys
import threading
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from importlib.machinery import ModuleSpec
from multiprocessing.context import SpawnContext, SpawnProcess
from typing import Any

import psutil
from pebble import ProcessExpired, ProcessPool, concurrent

from curation.core.engine.capacity import visible_gpus
from curation.core.engine.jobs import Job, Lost, Step, StepResult
from curation.core.engine.quiet import collect_garbage_rarely, quiet_libraries
from curation.core.engine.window import as_finished
from curation.core.errors import ClipError, InputError, MachineError
from curation.core.plugins import describe_error
from curation.core.progress import collected_remarks

_MACHINE_ERRNOS = {getattr(errno, name) for name in "ENOSPC EDQUOT EFBIG ENOMEM EIO EROFS EACCES EMFILE ENFILE".split()}
# torch and CTranslate2 report these as a plain RuntimeError.
_MACHINE_WORDS = re.compile(r"out of memory|allocate memory|bad_alloc|\bCUDA\b|\bcuDNN\b|\bcuBLAS", re.IGNORECASE)


def run_locally(
    step: Step, jobs: Mapping[str, Job], workers: int
) -> Generator[tuple[str, StepResult | Lost], None, None]:
    """Each job's key and outcome, as they finish."""
    pool = open_pool(min(workers, len(jobs)), visible_gpus() if step.uses_gpu else [])
    try:
        for key, future in as_finished(((key, submit(pool, step.work, job)) for key, job in jobs.items()), 8 * workers):
            yield key, outcome_of(future)
    finally:
        pool.stop()
        pool.join()


@contextmanager
def meanwhile(workers: int, work: Callable[..., Any], *arguments: object) -> Iterator[Callable[[], Any]]:
    """Gives a function that waits for `work`, which runs beside the block where there is a worker to spare."""
    if workers == 1:
        yield lambda: work(*arguments)
        return
    pool = open_pool(1)
    try:
        yield pool.schedule(work, args=list(arguments)).result
    except ProcessExpired as death:
        raise MachineError("A worker was stopped, most likely for lack of memory. Free some and run again.") from death
    finally:
        pool.stop()
        pool.join()


class _WorkerProcess(SpawnProcess):
    """A new Python process that does not run the user's script again, so scripts need no `__main__` guard."""

    _starting = threading.Lock()

    def start(self) -> None:
        main = sys.modules["__main__"]
        with self._starting:
            # multiprocessing leaves out a main module of this name, as it does that of `python -m package`.
            spec, main.__spec__ = getattr(main, "__spec__", None), ModuleSpec("__main__", None)
            try:
                super().start()
            finally:
                main.__spec__ = spec


class _WorkerContext(SpawnContext):
    Process = _WorkerProcess


WORKER_CONTEXT: Any = _WorkerContext()
# A decorator. pebble's type hints call this keyword `mp_context`, which its code does not read.
in_own_process: Any = concurrent.process(context=WORKER_CONTEXT)  # type: ignore[call-overload]


def open_pool(size: int, gpus: Sequence[str] = ()) -> ProcessPool:
    """The workers take `gpus` in turn."""
    shares = [gpus, WORKER_CONTEXT.Value("i")] if len(gpus) > 1 else []
    return ProcessPool(size, initializer=start_worker, initargs=shares, context=WORKER_CONTEXT)


def submit(pool: ProcessPool, work: Callable[..., StepResult], job: Job) -> Future[StepResult | Lost]:
    return pool.schedule(_work, args=[work, job.arguments], timeout=job.timeout)


def outcome_of(future: Future[StepResult | Lost]) -> StepResult | Lost:
    try:
        return future.result()
    except ProcessExpired as death:
        return Lost(exit_status=death.exitcode)
    except TimeoutError:
        return Lost()


def start_worker(gpus: Sequence[str] = (), started: Any = None) -> None:
    if gpus:
        with started.get_lock():
            os.environ["CUDA_VISIBLE_DEVICES"] = gpus[started.value % len(gpus)]
            started.value += 1
    quiet_libraries()
    collect_garbage_rarely()
    # One thread each: faster than sharing cores, and sums come out the same whatever the number of workers.
    threads = ["OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"]
    os.environ.update(dict.fromkeys(threads, "1"))
    # torch would otherwise keep a compiled kernel, with its buffers, for every length of clip that it meets.
    os.environ.update(dict.fromkeys(["ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"], "32"))
    if not os.environ.get("MME_EMOTION_DEBUG"):
        # Native libraries log straight to the descriptor. Errors still reach the parent, as exceptions.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())
    signal.signal(signal.SIGTERM, _leave)
    threading.Thread(target=_outlive_no_parent, daemon=True).start()


def _outlive_no_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        _leave()


def _leave(*_: object) -> None:
    """End this worker with the ffmpeg that it may be waiting for."""
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            child.kill()
    os._exit(128 + signal.SIGTERM)


def work_on_list(work: Callable[..., Any], *jobs: tuple[Any, ...]) -> Any:
    """Each job's outcome, from one call that gets the arguments of them all."""
    outcome = _work(work, (list(jobs),))
    if isinstance(outcome, Lost) or "fault" in outcome:
        # Which of several clips is the cause shows when each is tried alone.
        return [outcome] if len(jobs) == 1 else [Lost()] * len(jobs)
    return [{"result": result, "remarks": outcome["remarks"]} for result in outcome["result"]]


def _work(work: Callable[..., StepResult], arguments: tuple[Any, ...]) -> StepResult | Lost:
    with collected_remarks() as remarks:
        try:
            return {"result": work(*arguments), "remarks": remarks}
        except ClipError as fault:
            return {"fault": [fault.reason, fault.detail], "remarks": remarks}
        except (InputError, MachineError):
            raise
        except (Exception, SystemExit) as error:
            if _is_the_machines(error):
                raise MachineError(f"{describe_error(error)}. Fix that and run again.") from error
            return Lost(describe_error(error))


def _is_the_machines(error: BaseException) -> bool:
    if isinstance(error, OSError):
        return error.errno in _MACHINE_ERRNOS
    if isinstance(error, RuntimeError):
        return bool(_MACHINE_WORDS.search(str(error)))
    return isinstance(error, MemoryError | ImportError)
