"""Where per-clip work runs."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Cluster:
    address: str
    workers: int
    gpus_per_worker: float = 0


Workers = int | Cluster  # a number means that many local processes
