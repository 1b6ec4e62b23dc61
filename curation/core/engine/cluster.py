"""Work on a Ray cluster. Each Ray actor keeps one local process, so a clip is treated as on one machine."""

import os
import socket
import time
import uuid
from collections import Counter, deque
from collections.abc import Callable, Generator, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import ray

from curation.core.engine.capacity import Cluster
from curation.core.engine.jobs import Job, Lost, Step, StepResult
from curation.core.engine.processes import open_pool, outcome_of, submit
from curation.core.errors import InputError, MachineError
from curation.core.files import write_text
from curation.core.progress import say
from curation.version import __version__

_PATIENCE = 900  # seconds without any worker; an autoscaler needs minutes to bring a node
_MOST_LOSSES = 3  # of workers, under one clip
Outcomes = Generator[tuple[str, StepResult | Lost], None, None]


def run_on_cluster(step: Step, jobs: Mapping[str, Job], cluster: Cluster, shared_folder: Path) -> Outcomes:
    """Each job's key and outcome, as they finish. A job whose node is lost goes to another."""
    with ExitStack() as cleanup:
        _connect(cluster.address)
        cleanup.callback(ray.shutdown)  # which ends the workers
        marker = shared_folder / f".{uuid.uuid4().hex}"
        write_text(marker, "")
        cleanup.callback(marker.unlink, missing_ok=True)
        yield from _Dispatcher(step, jobs, cluster, marker).outcomes()


class _Worker:
    """A Ray actor. It keeps its GPU, and its process with the models, until the step ends."""

    def start(self, marker: Path, version: str) -> None:
        node = socket.gethostname()
        if version != __version__:
            raise MachineError(f"The node {node} has mme-emotion {__version__}, not {version}. Install the same one.")
        if not marker.exists():
            raise MachineError(
                f"The node {node} cannot see {marker.parent}. Every node must have the cache and the sources "
                "at the same paths."
            )
        if not ray.get_gpu_ids():  # Ray itself leaves such a worker every GPU of its node
            os.environ["CUDA_VISIBLE_DEVICES"] = ""
        self._pool = open_pool(1)

    def run(self, work: Callable[..., StepResult], job: Job) -> StepResult | Lost:
        return outcome_of(submit(self._pool, work, job))


class _Dispatcher:
    """It gives a job only to a worker that has started, since the cluster may have no room for the others."""

    def __init__(self, step: Step, jobs: Mapping[str, Job], cluster: Cluster, marker: Path) -> None:
        self._step, self._jobs, self._marker = step, jobs, marker
        self._gpus = cluster.gpus_per_worker if step.uses_gpu else 0
        self._actor: Any = ray.remote(num_cpus=1, num_gpus=self._gpus)(_Worker)
        self._size = min(cluster.workers, len(jobs))
        self._waiting = deque(jobs)
        self._calls: dict[Any, tuple[Any, str | None]] = {}  # each with its worker, and its job's key unless it starts
        self._losses: Counter[str | None] = Counter()

    def outcomes(self) -> Outcomes:
        for _ in range(self._size):
            self._add_worker()
        while self._waiting or self._is_busy:
            call = self._next_to_finish()
            worker, key = self._calls.pop(call)
            try:
                outcome = ray.get(call)
            except ray.exceptions.RayTaskError as failure:
                raise failure.cause from None
            except ray.exceptions.RayError as failure:
                self._replace_worker(key, failure)
                continue
            self._give_work(worker)
            if key is not None:
                yield key, outcome

    @property
    def _is_busy(self) -> bool:
        return any(key is not None for _, key in self._calls.values())

    def _add_worker(self) -> None:
        worker = self._actor.remote()
        self._calls[worker.start.remote(self._marker, __version__)] = worker, None

    def _give_work(self, worker: Any) -> None:
        if self._waiting:
            key = self._waiting.popleft()
            self._calls[worker.run.remote(self._step.work, self._jobs[key])] = worker, key
        else:
            ray.kill(worker)

    def _replace_worker(self, key: str | None, failure: Exception) -> None:
        self._losses[key] += 1
        if self._losses[key] > _MOST_LOSSES * (self._size if key is None else 1):
            raise MachineError(
                f"Ray keeps losing the {self._step.name} workers ({str(failure).strip().splitlines()[-1]}). "
                "See that each node has mme-emotion[ray] and memory to spare; finished clips are kept."
            ) from failure
        if key is not None:
            self._waiting.appendleft(key)
        self._add_worker()

    def _next_to_finish(self) -> Any:
        """A job that has started ends within its own time limit, so only the wait for a worker needs one."""
        began = time.monotonic()
        while not (done := ray.wait(list(self._calls), timeout=30)[0]):
            if self._is_busy:
                continue
            gpus = f" and {self._gpus:g} GPU" if self._gpus else ""
            lack = f"{self._step.name}: no node of the cluster has a free core{gpus}."
            if time.monotonic() - began > _PATIENCE:
                raise MachineError(f"{lack} Add a node or change `cluster` in params.yaml; finished clips are kept.")
            say(f"{lack} Waiting.")
        return done[0]


def _connect(address: str) -> None:
    try:
        if address != "auto":  # Ray itself would keep knocking for many minutes
            host, _, port = address.rpartition(":")
            socket.create_connection((host, int(port)), timeout=10).close()
        ray.init(address, log_to_driver=False, configure_logging=False)
    except (RuntimeError, ray.exceptions.RayError) as error:  # other versions of Ray or Python, or a wrong token
        raise MachineError(
            f"The Ray cluster at '{address}' cannot be joined. {' '.join(str(error).split())}"
        ) from error
    except (OSError, ValueError) as error:
        raise InputError(
            f"params.yaml, cluster.address: no Ray cluster answers at '{address}'. Start one with `ray start --head` "
            "and give its host:port, or set the address to null to work on this machine."
        ) from error
