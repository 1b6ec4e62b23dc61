"""A step, and its work on one clip."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

StepResult = dict[str, Any]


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
    work: Callable[..., StepResult]
    prepare: Callable[[], object] | None = None  # fetches models; called only when some job is not cached
    uses_gpu: bool = False


@dataclass(frozen=True)
class Lost:
    """A job whose process gave no answer."""

    exit_status: int | None  # None where it ran out of time
