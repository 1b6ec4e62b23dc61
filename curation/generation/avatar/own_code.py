"""A user's function as the voice or the face."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from curation.core.errors import ClipError, InputError
from curation.core.plugins import load_function
from curation.measures.clients.function import parameters_among


class OwnFunction:
    """`FILE.py:NAME`. It is called with those of `offered` that it names, and returns a file's bytes or its path."""

    def __init__(self, target: str, option: str, offered: Sequence[str], reason: str) -> None:
        self._function, self.name, revision = load_function(target, option)
        self._reason = reason
        self.about: dict[str, Any] = {"model": f"the function {self.name}", "revision": revision}
        self._takes = parameters_among(offered, self._function, f"{option}: {self.name}")

    def make_file(self, scratch: Path, **given: object) -> Path:
        try:
            made = self._function(**{name: given[name] for name in self._takes})
        except Exception as error:  # the user's code failed on this line; the others may still be made
            raise ClipError(self._reason, f"{self.name} raised {type(error).__name__}: {error}") from error
        if not isinstance(made, bytes | str | Path):
            raise InputError(f"{self.name} returned {type(made).__name__}. Make it return a file's bytes or its path.")
        return as_file(made, scratch)


def as_file(content: bytes | str | Path, scratch: Path) -> Path:
    if not isinstance(content, bytes):
        return Path(content)
    (file := scratch / "returned").write_bytes(content)
    return file
