"""Work on a Ray cluster. Each Ray worker keeps one local process, so a clip is treated as on one machine."""

import os
import socket
import time
import uuid
from collections.abc import Callable, Generator, Mapping
from contextlib import ExitStack
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

import ray
from pebble import ProcessPool

from curation.core.engine.capacity import Cluster
from curation.core.engine.jobs import Job, Lost, Step, StepResult
from curation.core.engine.processes import open_pool, outcome_of, submit
from curation.core.errors import InputError, MachineError
from curation.core.files import write_text
from curation.core.progress import say
from curation.version import __version__

_PATIENCE = 900  # seconds without any worker; an autoscaler needs minutes to bring a node
_MOST_NODE_LOSSES = 3  # under one clip


def run_on_cluster(
    step: Step, jobs: Mapping[str, Job], cluster: Cluster, shared_folder: Path
) -> Generator[tuple[str, StepResult | Lost], None, None]:
    """Each job's key and outcome, as they finish. Ray gives a job whose node is lost to another."""
    gpus = cluster.gpus_per_worker if step.uses_gpu else 0
    with ExitStack() as cleanup:
        _connect(cluster.address)
        cleanup.callback(ray.shutdown)  # which ends the workers
        marker = shared_folder / f".{uuid.uuid4().hex}"
        write_text(marker, "")
        cleanup.callback(marker.unlink, missing_ok=True)
        # With a GPU, Ray would by default end a worker after each job, and its models with it.
        task = ray.remote(num_cpus=1, num_gpus=gpus, max_retries=_MOST_NODE_LOSSES, max_calls=0)(_run)
        starting = ((task.remote(step.work, job, marker, __version__), key) for key, job in jobs.items())
        running: dict[Any, str] = {}
        last_work = time.monotonic()
        while running := running | dict(islice(starting, cluster.workers - len(running))):
            done, _ = ray.wait(list(running), timeout=30)
            if not done:
                _require_room(step.name, gpus, time.monotonic() - last_work, [jobs[key] for key in running.values()])
                continue
            last_work = time.monotonic()
            yield running.pop(done[0]), _outcome(done[0], step.name)


def _run(work: Callable[..., StepResult], job: Job, marker: Path, version: str) -> StepResult | Lost:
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
    return outcome_of(submit(_pool(os.environ.get("CUDA_VISIBLE_DEVICES")), work, job))


@lru_cache(maxsize=1)
def _pool(_gpus: str | None) -> ProcessPool:
    """A process keeps the GPUs that it started with."""
    return open_pool(1)


def _outcome(call: Any, step: str) -> Any:
    try:
        return ray.get(call)
    except ray.exceptions.RayTaskError as failure:
        raise failure.cause from None
    except ray.exceptions.RayError as failure:
        raise MachineError(
            f"Ray keeps losing the {step} workers ({str(failure).strip().splitlines()[-1]}). "
            "See that each node has mme-emotion[ray] and memory to spare; finished clips are kept."
        ) from failure


def _require_room(step: str, gpus: float, waited: float, running: list[Job]) -> None:
    """A job that has started ends within its own time limit. So one that takes longer has never started."""
    has = ray.cluster_resources()
    lack = f"{step}: no node of the cluster has a free core{f' and {gpus:g} GPU' if gpus else ''}."
    too_small = has.get("CPU", 0) < 1 or has.get("GPU", 0) < gpus
    if waited > _PATIENCE + (0 if too_small else min(job.timeout or float("inf") for job in running)):
        raise MachineError(f"{lack} Add a node or change `cluster` in params.yaml; finished clips are kept.")
    if too_small:
        say(f"{lack} Waiting.")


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
