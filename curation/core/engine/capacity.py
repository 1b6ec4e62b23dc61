"""Where per-clip work runs."""

import os
import shutil
import subprocess
from dataclasses import dataclass
from itertools import takewhile


@dataclass(frozen=True)
class Cluster:
    address: str
    workers: int
    gpus_per_worker: float = 0


Workers = int | Cluster  # a number means that many local processes


def visible_gpus() -> list[str]:
    """Their names, as CUDA_VISIBLE_DEVICES takes them. Asking torch would take seconds."""
    if (named := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        return list(takewhile(lambda name: name and not name.startswith("-"), map(str.strip, named.split(","))))
    if not shutil.which("nvidia-smi"):
        return []
    listed = subprocess.run(["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"], capture_output=True, text=True)
    return [] if listed.returncode else listed.stdout.split()
