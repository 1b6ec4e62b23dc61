"""Work on a Ray cluster. Each actor keeps one local worker process, so a clip is treated as on one machine."""

import socket
import time
import uuid
from collections import Counter, deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import ray

from curation.core.errors import InputError, MachineError
from curation.core.files import write_text
from curation.core.progress import say
from curation.engine.capacity import Cluster
from curation.engine.jobs import Job, Lost, Step, StepResult
from curation.engine.processes import open_pool, outcome_of, submit
from curation.version import __version__

_PATIENCE = 900  # seconds without any worker; an autoscaler needs minutes to bring a node
_MOST_NODE_LOSSES = 3  # under one clip


class _Worker:
    def __init__(self, work: Callable[..., StepResult]) -> None:
        self.work, self.pool = work, open_pool(1)

    def greet(self, marker: Path, version: str) -> None:
        node = socket.gethostname()
        if version != __version__:
            raise MachineError(f"The node {node} has mme-emotion {__version__}, not {version}. Install the same one.")
        if not marker.exists():
            raise MachineError(
                f"The node {node} cannot see {marker.parent}. Every node must have the cache and the sources "
                "at the same paths."
            )

    def run(self, job: Job) -> StepResult | Lost:
        return outcome_of(submit(self.pool, self.work, job))


def run_on_cluster(
    step: Step, jobs: Mapping[str, Job], cluster: Cluster, shared_folder: Path
) -> Iterator[tuple[str, StepResult | Lost]]:
    """Each job's key and outcome, as they finish. A job whose node is lost goes to another."""
    with ExitStack() as cleanup:
        _connect(cluster.address)
        cleanup.callback(ray.shutdown)  # which ends the actors
        marker = shared_folder / f".{uuid.uuid4().hex}"
        write_text(marker, "")
        cleanup.callback(marker.unlink, missing_ok=True)
        workers = ray.remote(_Worker).options(num_cpus=1, num_gpus=cluster.gpus_per_worker * step.uses_gpu)
        calls: dict[Any, tuple[Any, str | None]] = {}  # each call's actor and job; a greeting has no job

        def hire() -> None:
            actor: Any = workers.remote(step.work)
            calls[actor.greet.remote(marker, __version__)] = actor, None

        for _ in range(min(cluster.workers, len(jobs))):
            hire()
        waiting, idle, remaining = deque(jobs), list[Any](), len(jobs)
        losses, last_work = Counter[str | None](), time.monotonic()
        while remaining:
            # Only an actor that has answered gets a job: one that waits for a free core may wait for ever.
            while waiting and idle:
                actor, next_key = idle.pop(), waiting.popleft()
                calls[actor.run.remote(jobs[next_key])] = actor, next_key
            done, _ = ray.wait(list(calls), timeout=30)
            if done or any(key for _, key in calls.values()):
                last_work = time.monotonic()
            else:
                _wait_for_room(step, cluster, time.monotonic() - last_work)
            for call in done:
                actor, key = calls.pop(call)
                try:
                    outcome = ray.get(call)
                except ray.exceptions.RayTaskError as failure:
                    raise failure.cause from None
                except (ray.exceptions.RayActorError, ray.exceptions.OutOfMemoryError) as failure:
                    losses[key] += 1
                    if losses[key] > _MOST_NODE_LOSSES * (1 if key else cluster.workers):
                        raise MachineError(
                            f"Ray keeps losing the {step.name} workers ({str(failure).strip().splitlines()[-1]}). "
                            "See that each node has mme-emotion[ray] and memory to spare; finished clips are kept."
                        ) from failure
                    waiting.extendleft([key] if key else [])
                    say(f"{step.name}: a worker was lost with its node; its clip goes to another.")
                    ray.kill(actor)
                    hire()
                    continue
                idle.append(actor)
                if key:
                    remaining -= 1
                    yield key, outcome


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


def _wait_for_room(step: Step, cluster: Cluster, waited: float) -> None:
    gpus = f" and {cluster.gpus_per_worker:g} GPU" if step.uses_gpu and cluster.gpus_per_worker else ""
    lack = f"{step.name}: no node of the cluster has a free core{gpus}."
    if waited > _PATIENCE:
        raise MachineError(f"{lack} Add a node or change `cluster` in params.yaml; finished clips are kept.")
    say(f"{lack} Waiting.")
