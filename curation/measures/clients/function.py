"""A Python function as the model."""

import importlib
import inspect
import math
import sys
from base64 import b64encode
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from curation.core.characters import whole_characters
from curation.core.digests import file_digest
from curation.core.errors import InputError, suggest
from curation.measures.clients.exchange import NoReplyError, Reply, Request, as_probabilities

_GIVEN = ["prompt", "frames", "video", "audio", "options"]
_LOADED: dict[str, str] = {}  # the revision of each module that was imported here


class FunctionModel:
    """A function, or `FILE.py:NAME`. It is called with those of `_GIVEN` that it names."""

    def __init__(self, target: str | Callable[..., Any], name: str | None, options: Mapping[str, Any]) -> None:
        self._function, self.place, revision = load_function(target) if isinstance(target, str) else _as_given(target)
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
            returned = self._function(**{name: given[name] for name in self.takes})
            if isinstance(returned, Mapping) and isinstance(returned.get("response"), str):
                return _with_media(returned)
        except Exception as error:  # the user's code failed on this item; the others may still be answered
            raise NoReplyError(f"{self.place} raised {type(error).__name__}: {error}", passing=False) from error
        return self._as_reply(returned)

    def _as_reply(self, returned: Any) -> Reply:
        if isinstance(returned, str):
            return Reply(whole_characters(returned))
        if (number := _as_number(returned)) is not None:
            return Reply(str(number))
        shares = {label: _as_number(value) for label, value in (as_probabilities(returned) or {}).items()}
        numbers = {whole_characters(label): float(number) for label, number in shares.items() if number is not None}
        if not shares or len(numbers) < len(shares):
            raise InputError(
                f"{self.place} returned {type(returned).__name__}. Make it return the response as text, a number, or "
                "a dictionary from each label to its probability."
            )
        return Reply("", probabilities=numbers)


def _with_media(returned: Mapping[str, Any]) -> Reply:
    """A response beside its own `audio` or `video`, each as bytes or a path."""
    files = {kind: returned[kind] for kind in ("audio", "video") if returned.get(kind)}
    contents = {kind: file if isinstance(file, bytes) else Path(file).read_bytes() for kind, file in files.items()}
    media = {kind: b64encode(content).decode() for kind, content in contents.items()}
    return Reply(whole_characters(returned["response"]), media=media or None)


def _as_number(value: Any) -> float | None:
    number = value.item() if getattr(value, "shape", None) in ((), (1,)) else value  # of NumPy or PyTorch
    return number if type(number) in (int, float) and math.isfinite(number) else None


def _as_given(function: Callable[..., Any]) -> tuple[Callable[..., Any], str, None]:
    return function, getattr(function, "__name__", type(function).__name__), None


def load_function(target: str, option: str = "--function") -> tuple[Callable[..., Any], str, str]:
    """The function, its name, and a digest of its file: an edit makes it another model, which gets no old replies."""
    file, _, attribute = target.rpartition(":")
    if not file.endswith(".py") or not (path := Path(file)).is_file():
        raise InputError(f"{option} {target}: write FILE.py:NAME, with a file that exists.")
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
