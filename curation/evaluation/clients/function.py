"""A Python function as the model."""

import importlib
import inspect
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from curation.core.digests import file_digest
from curation.core.errors import InputError, suggest
from curation.evaluation.clients.exchange import NoReplyError, Reply, Request

_GIVEN = ["prompt", "frames", "video", "audio", "options"]


class FunctionModel:
    """`FILE.py:NAME`. It is called with those of `_GIVEN` that it names, and returns text."""

    def __init__(self, target: str, name: str | None, options: Mapping[str, Any]) -> None:
        file, _, attribute = target.rpartition(":")
        if not file.endswith(".py") or not (path := Path(file)).is_file():
            raise InputError(f"--function {target}: write FILE.py:NAME, with a file that exists.")
        sys.path.insert(0, str(path.resolve().parent))  # as for a script, so that it can import its neighbours
        try:
            module = importlib.import_module(path.stem)
        except ModuleNotFoundError as error:
            raise InputError(f"{path} needs {error.name}, which is not installed beside mme-emotion.") from error
        if Path(module.__file__ or "").resolve() != path.resolve():
            raise InputError(f"{path} has the name of another Python module. Rename it.")
        if not callable(function := getattr(module, attribute, None)):
            names = [name for name, _ in inspect.getmembers(module, inspect.isfunction)]
            raise InputError(f"{path} has no function '{attribute}'. {suggest(attribute, names)}")
        self._function, self.takes = function, list(inspect.signature(function).parameters)
        if unknown := [name for name in self.takes if name not in _GIVEN]:
            raise InputError(f"{path}: {attribute} cannot be given '{unknown[0]}'. {suggest(unknown[0], _GIVEN)}")
        # An edit to the file is another model, so that old replies are not served for new code.
        self.about: dict[str, Any] = {
            "model": name or attribute,
            "revision": file_digest(path)[:12],
            "options": dict(options),
        }
        self.place = attribute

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
        return Reply(text.encode(errors="replace").decode())
