"""How a cue is declared. Its cache key, columns and models are derived from this."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_args, get_type_hints

from pydantic import create_model

from curation.core.errors import InputError, suggest
from curation.core.io.yaml_files import Section
from curation.core.registry import Function, Registry, audible, registry

Need = Literal["sound", "picture", "transcript"]
Settings = Mapping[str, Any]


@dataclass(frozen=True)
class Cue:
    name: str
    work: Callable[..., Mapping[str, Any] | None]
    version: int | str
    needs: tuple[Need, ...]
    columns: tuple[str, ...]
    libraries: tuple[str, ...]
    models: Callable[[Settings], Sequence[str]]
    uses_gpu: bool
    seconds: float

    def may_read(self, need: Need) -> bool:
        return not self.needs or need in self.needs

    @property
    def schema(self) -> type[Section]:
        """The function's parameters after the clip are the cue's settings."""
        _, *parameters = inspect.signature(self.work).parameters.values()
        types = get_type_hints(self.work, include_extras=True)
        fields: dict[str, Any] = {
            p.name: (types.get(p.name, Any), ... if p.default is p.empty else p.default) for p in parameters
        }
        return create_model(self.name, __base__=Section, **fields)


CUES: Registry[Cue] = registry("cue")


def cue(
    *,
    version: int | str = 1,
    name: str | None = None,
    needs: Sequence[Need] = (),
    columns: Sequence[str] = (),
    libraries: Sequence[str] = (),
    models: Sequence[str] | Callable[[Settings], Sequence[str]] = (),
    uses_gpu: bool = False,
    seconds: float = 180,
) -> Callable[[Function], Function]:
    """Register a function that measures one `Clip` and returns numbers, texts or vectors by their columns' names.

    Its other parameters are its settings, under `cues.<name>` in params.yaml. A cue with a setting that has no default
    is off until that setting is given.

    Args:
        version: Raise it when the results change for a reason outside the plug-in's own files.
        name: By default the function's name.
        needs: What it reads of a clip: `sound`, `picture`, `transcript`. It skips a clip that lacks one of them. By
            default it may read all three, and is given every clip.
        columns: The columns that it gives. A cue measures only the released clips, unless a rule reads one of these.
            Without this list, a rule that reads any plug-in's column has the cue measure every clip.
        libraries: Installed packages whose versions change its results.
        models: The settings that name a model on the Hub or in a folder, or a function that picks them from the
            settings. Each model is pinned and downloaded, and the cue is given its folder in place of its name.
        uses_gpu: Whether it wants `cluster.gpus_per_worker` on a cluster.
        seconds: After this time, plus 30 times the clip's length, the work is taken to hang.
    """
    if unknown := [need for need in needs if need not in get_args(Need)]:
        raise InputError(f"A cue cannot need '{unknown[0]}'. {suggest(unknown[0], get_args(Need))}")
    chosen = models if callable(models) else lambda _: models

    def register(work: Function) -> Function:
        called = name or work.__name__
        lists = tuple(needs), tuple(columns), tuple(libraries)
        declared = Cue(called, audible(work), version, *lists, chosen, uses_gpu, seconds)
        CUES.add(called, declared, work.__module__)
        return work

    return register
