"""Other people's code: load it, name it in a release, and let its warnings be heard."""

import importlib.util
import inspect
import logging
import sys
import traceback
import warnings
from collections.abc import Callable, Generator, Iterable
from dataclasses import dataclass
from functools import cache, wraps
from importlib.metadata import entry_points, packages_distributions, version
from pathlib import Path
from types import ModuleType
from typing import Any, ParamSpec, TypeVar, cast

from curation.core.digests import digest, file_digest
from curation.core.errors import InputError, suggest
from curation.core.progress import say_once

ENTRY_POINTS = "mme_emotion.plugins"
_PREFIX = "mme_emotion_plugin_"  # of a file's module, so that a plug-in called `json.py` shadows nothing
_P = ParamSpec("_P")
_R = TypeVar("_R")
PluginFiles = str | Path | Iterable[str | Path]
loaded_files: dict[Path, str] = {}  # each with the digest of the text that ran
_modules: dict[Path, ModuleType] = {}
on_reload: list[Callable[[str], None]] = []  # each is told the name of a plug-in whose file is about to run


@dataclass(frozen=True)
class Plugin:
    name: str
    version: str
    code: str  # a digest of its source, so that an edit redoes its work

    @classmethod
    def of(cls, module: str) -> "Plugin | None":
        """The plug-in that a module is part of. None for the toolkit's own modules."""
        package = module.partition(".")[0]
        if package == "curation":
            return None
        top = sys.modules[package]
        files = [path for folder in getattr(top, "__path__", []) for path in sorted(Path(folder).rglob("*.py"))]
        if not files and getattr(top, "__file__", None):  # a notebook has no file
            files = [Path(str(top.__file__))]
        code = digest([file_digest(path) for path in files])
        stated = getattr(top, "__version__", None) or _installed_version(package)
        return cls(package.removeprefix(_PREFIX), str(stated or code[:12]), code)

    def audible(self, function: Callable[_P, _R]) -> Callable[_P, _R]:
        """The toolkit silences its libraries. While `function` runs, warnings reach the user."""

        @wraps(function)
        def call(*arguments: _P.args, **keywords: _P.kwargs) -> _R:
            silenced, handler = logging.root.manager.disable, _Teller(self.name)
            logging.disable(logging.NOTSET)
            logging.root.addHandler(handler)
            try:
                with warnings.catch_warnings(action="always"):
                    warnings.showwarning = lambda message, *_, **__: say_once(f"{self.name} warns: {message}")
                    result: Any = function(*arguments, **keywords)
                    return cast(_R, list(result) if isinstance(result, Generator) else result)  # or it would run later
            finally:
                logging.root.removeHandler(handler)
                logging.disable(silenced)

        return call


class _Teller(logging.Handler):
    def __init__(self, plugin: str) -> None:
        super().__init__(logging.WARNING)
        self._plugin = plugin

    def emit(self, record: logging.LogRecord) -> None:
        say_once(f"{self._plugin} warns: {record.getMessage()}")


def _installed_version(package: str) -> str | None:
    distributions = [] if package.startswith(_PREFIX) else _distributions().get(package, [])
    return version(distributions[0]) if distributions else None


_distributions = cache(packages_distributions)


def load_files(paths: PluginFiles, where: str = "--plugin") -> None:
    for path in [paths] if isinstance(paths, str | Path) else paths:
        load_file(Path(path), where)


def load_in_worker(paths: Iterable[Path]) -> None:
    """The files that the parent process has loaded. A function of theirs cannot be sent to a worker."""
    load_files(path for path in paths if path not in loaded_files)


def load_file(path: Path, where: str) -> ModuleType:
    """The module of a user's Python file. The file runs again only if it has changed."""
    path = path.expanduser().absolute()
    if not path.is_file() or path.suffix != ".py":
        raise InputError(f"{where}: {path} is not a Python file. Name your own file, such as my_lab.py.")
    if loaded_files.get(path) != (text := file_digest(path)):
        for forget in on_reload:
            forget(path.stem.replace(".", "_"))
        _load(path.stem, _run_file, path)
        loaded_files[path] = text
    return _modules[path]


def load_function(target: str, option: str) -> tuple[Callable[..., Any], str, str]:
    """The function that `FILE.py:NAME` names, its name, and a digest of its file."""
    file, _, name = target.rpartition(":")
    if not file.endswith(".py") or not (path := Path(file)).is_file():
        raise InputError(f"{option} {target}: write FILE.py:NAME, with a file that exists.")
    if (folder := str(path.resolve().parent)) not in sys.path:
        sys.path.insert(0, folder)  # as for a script, so that it can import its neighbours
    module = load_file(path, option)
    if not callable(function := getattr(module, name, None)):
        names = [own for own, _ in inspect.getmembers(module, inspect.isfunction)]
        raise InputError(f"{path} has no function '{name}'. {suggest(name, names)}")
    return function, name, file_digest(path)[:12]


@cache
def load_installed() -> None:
    for entry in sorted(entry_points(group=ENTRY_POINTS), key=lambda entry: entry.name):
        _load(entry.name, entry.load)


def _run_file(path: Path) -> None:
    spec = importlib.util.spec_from_file_location(_PREFIX + path.stem.replace(".", "_"), path)
    assert spec
    module = _modules[path] = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    # Not through the loader, whose byte code would hide an edit made within the same second.
    exec(compile(path.read_bytes(), path, "exec"), vars(module))


def _load(name: str, load: Callable[..., object], *arguments: object) -> None:
    try:
        Plugin(name, "", "").audible(load)(*arguments)
    except InputError:
        raise
    except ModuleNotFoundError as error:
        raise InputError(f"{name} needs {error.name}, which is not installed beside mme-emotion.") from error
    except Exception as error:
        raise InputError(f"The plug-in {name} does not load. {describe_error(error)}. Fix it or remove it.") from error


def describe_error(error: BaseException) -> str:
    """One line, with the last place in a plug-in where there is one."""
    said = " ".join(f"{type(error).__name__}: {error}".split()).rstrip(":.")[:300]
    return f"{said} ({place})" if (place := place_in_plugin(error)) else said


def place_in_plugin(error: BaseException) -> str | None:
    installed = {entry.module.partition(".")[0] for entry in entry_points(group=ENTRY_POINTS)}
    places = [
        f"{Path(frame.f_code.co_filename).name}, line {line}"
        for frame, line in traceback.walk_tb(error.__traceback__)
        for package in [frame.f_globals.get("__name__", "").partition(".")[0]]
        if package.startswith(_PREFIX) or package in installed
    ]
    return places[-1] if places else None
