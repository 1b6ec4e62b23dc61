"""A Python function as the model."""

import importlib
import inspect
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from curation.clients.exchange import NoReplyError, Reply, Request
from curation.core.characters import whole_characters
from curation.core.digests import file_digest
from curation.core.errors import InputError, suggest

_GIVEN = ["prompt", "frames", "video", "audio", "options"]
_LOADED: dict[str, str] = {}  # the revision of each module that was imported here


class FunctionModel:
    """A function, or `FILE.py:NAME`. It is called with those of `_GIVEN` that it names, and returns text."""

    def __init__(self, target: str | Callable[..., str], name: str | None, options: Mapping[str, Any]) -> None:
        self._function, self.place, revision = _load(target) if isinstance(target, str) else _as_given(target)
        parameters = inspect.signature(self._function).parameters.values()
        named = [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
        if unknown := [p.name for p in named if p.name not in _GIVEN and p.default is p.empty]:
            raise InputError(f"{self.place} cannot be given '{unknown[0]}'. {suggest(unknown[0], _GIVEN)}")
        self.takes = [p.name for p in named if p.name in _GIVEN]
        self.about: dict[str, Any] = {"model": name or self.place, "revision": revision, "options": dict(options)}

    def answer(self, request: Request) -> Reply:
        given = {
            "prompt": request.text,
            "frames": request.frames(),
            "video": request.video_file(),
            "audio": request.audio,
            "options": self.about["options"],
        }
        try:
            text = self._function(**{name: given[name] for name in self.takes})
        except Exception as error:  # the user's code failed on this item; the others may still be answered
            raise NoReplyError(f"{self.place} raised {type(error).__name__}: {error}", passing=False) from error
        if not isinstance(text, str):
            raise InputError(f"{self.place} returned {type(text).__name__}. Make it return the response as text.")
        return Reply(whole_characters(text))


def _as_given(function: Callable[..., str]) -> tuple[Callable[..., str], str, None]:
    return function, getattr(function, "__name__", type(function).__name__), None


def _load(target: str) -> tuple[Callable[..., str], str, str]:
    """The function, its name, and a digest of its file: an edit makes it another model, which gets no old replies."""
    file, _, attribute = target.rpartition(":")
    if not file.endswith(".py") or not (path := Path(file)).is_file():
        raise InputError(f"--function {target}: write FILE.py:NAME, with a file that exists.")
    sys.path.insert(0, str(path.resolve().parent))  # as for a script, so that it can import its neighbours
    revision = file_digest(path)[:12]
    if _LOADED.get(path.stem, revision) != revision:  # in a notebook, the module from before the edit is still here
        sys.modules.pop(path.stem, None)
    try:
        module = importlib.import_module(path.stem)
    except ModuleNotFoundError as error:
        raise InputError(f"{path} needs {error.name}, which is not installed beside mme-emotion.") from error
    if Path(module.__file__ or "").resolve() != path.resolve():
        raise InputError(f"{path} has the name of another Python module. Rename it.")
    _LOADED[path.stem] = revision
    if not callable(function := getattr(module, attribute, None)):
        names = [name for name, _ in inspect.getmembers(module, inspect.isfunction)]
        raise InputError(f"{path} has no function '{attribute}'. {suggest(attribute, names)}")
    return function, attribute, revision
