"""A step, and its work on one clip."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib.metadata import PackageNotFoundError, version
from typing import Any

from curation.core.digests import digest
from curation.core.engine.models import Checkpoint
from curation.core.errors import MachineError
from curation.core.extras import advice_on_missing

StepResult = dict[str, Any]


@dataclass(frozen=True)
class Job:
    name: str  # for messages
    inputs: object  # with the step's identity, all that the result depends on
    arguments: tuple[Any, ...]
    timeout: float | None = None


@dataclass(frozen=True)
class Step:
    """Work on one clip. Cache keys, stamps and a release's list of models all come from these fields."""

    name: str
    settings: Mapping[str, Any]
    work: Callable[..., Any]  # gives a StepResult
    prepare: Callable[[], object] | None = None  # called only when some job is not cached, after the models are fetched
    uses_gpu: bool = False
    version: int | str = 1  # raised when the results change
    libraries: Sequence[str] = ()
    models: Mapping[str, Checkpoint] = field(default_factory=dict)  # by their role
    needs: Sequence["Step"] = ()
    takes_list: bool = False  # `work` gets a list of jobs' arguments, and gives a result for each
    batch_size: int = 1  # the longest such list; results do not depend on it

    @cached_property
    def identity(self) -> dict[str, Any]:
        return {
            "version": self.version,
            "settings": dict(self.settings),
            "libraries": {name: _installed_version(name) for name in self.libraries},
            "models": {role: model.revision for role, model in self.models.items()},
            "needs": {step.name: digest(step.identity)[:16] for step in self.needs},
        }

    def require_libraries(self) -> None:
        """Not part of `identity`, so that a build can do without the library of a step that it never runs."""
        for name, installed in self.identity["libraries"].items():
            if not installed:
                advice = advice_on_missing(name, "build")
                raise MachineError(f"The step {self.name} cannot run. {advice} A plug-in's libraries are yours to add.")


@cache
def _installed_version(library: str) -> str | None:
    try:
        return version(library)
    except PackageNotFoundError:
        return None


@dataclass(frozen=True)
class Lost:
    """A job that gave no answer: it raised what nobody expected, its process died, or it ran out of time."""

    error: str | None = None
    exit_status: int | None = None
