"""Read a pickle of plain data without running any code that it names."""

import pickle
import re
from pathlib import Path
from typing import Any

import numpy as np

from curation.core.errors import InputError
from curation.core.io.text_files import require_file
from curation.corpora.annotation_files import UNEDITED


class _NumberType:
    """Stands in for numpy's dtype, which a crafted state can make unsafe."""

    def __init__(self, code: str, *_: object) -> None:
        if not re.fullmatch(r"[biufUO]\d+", code):
            raise pickle.UnpicklingError(f"it holds an array of type {code}")
        self.code = code

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.code = state[1] + self.code  # the byte order

    def values(self, raw: bytes | str | list[Any]) -> list[Any]:
        if isinstance(raw, list):  # an array of objects
            return raw
        values: list[Any] = np.frombuffer(raw.encode("latin-1") if isinstance(raw, str) else raw, self.code).tolist()
        return values


class _Array(list[Any]):
    """A numpy array, as a flat list."""

    def __init__(self, *_: object) -> None:
        super().__init__()

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        *_, kind, _, raw = state
        self.extend(kind.values(raw))


_STAND_INS: dict[str, Any] = {
    "numpy.dtype": _NumberType,
    "numpy.ndarray": _Array,
    "numpy.core.multiarray._reconstruct": _Array,
    "numpy.core.multiarray.scalar": lambda kind, raw: kind.values(raw)[0],
    "numpy.core.numeric._frombuffer": lambda raw, kind, *_: kind.values(raw),
    "_codecs.encode": lambda text, _: text.encode("latin-1"),  # how protocol 2 writes bytes
    "builtins.bytes": lambda: b"",
    **{f"builtins.{kind.__name__}": kind for kind in (set, list, dict)},
    "collections.OrderedDict": dict,
    "collections.defaultdict": lambda *_: {},
}


class _DataUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        known = f"{module}.{name}".replace("numpy._core", "numpy.core").replace("__builtin__", "builtins")
        if known not in _STAND_INS:
            raise pickle.UnpicklingError(f"it asks to run {module}.{name}")
        return _STAND_INS[known]


def read_pickle(path: Path) -> Any:
    require_file(path)
    with path.open("rb") as file:
        try:
            return _DataUnpickler(file, encoding="latin-1").load()
        except (pickle.UnpicklingError, EOFError, ValueError, TypeError, AttributeError, LookupError) as error:
            raise InputError(f"{path} is not a pickle of plain data ({error}). {UNEDITED}") from error
