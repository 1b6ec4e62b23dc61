"""A Python function as the model."""

import inspect
import math
from base64 import b64encode
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from curation.core.characters import whole_characters
from curation.core.errors import InputError, suggest
from curation.core.plugins import load_function
from curation.measures.clients.exchange import Client, NoReplyError, Reply, Request, as_probabilities

_GIVEN = ["prompt", "frames", "video", "audio", "options"]


class FunctionModel(Client):
    """A function, or `FILE.py:NAME`. It is called with those of `_GIVEN` that it names."""

    def __init__(self, target: str | Callable[..., Any], name: str | None, options: Mapping[str, Any]) -> None:
        found = load_function(target, "--function") if isinstance(target, str) else _as_given(target)
        self._function, self.place, revision = found
        self.takes = parameters_among(_GIVEN, self._function, self.place)
        self.about = {"model": name or self.place, "revision": revision, "options": dict(options)}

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


def parameters_among(offered: Sequence[str], function: Callable[..., Any], name: str) -> list[str]:
    """Those that a user's function names. It must need no other."""
    parameters = inspect.signature(function).parameters.values()
    named = [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    if unknown := [p.name for p in named if p.name not in offered and p.default is p.empty]:
        raise InputError(f"{name} cannot be given '{unknown[0]}'. {suggest(unknown[0], offered)}")
    return [p.name for p in named if p.name in offered]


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
