"""We replace and delete only what we wrote.

Each command notes the SHA-256 of what it writes in a hidden record beside it, such as `.mme-emotion-score`. A file may
be replaced if it is empty or as that record has it.

A file that the user names:

    out = OutputFile(path, "score", force=force, inputs=predictions)
    out.check()                          # before the work, so that a refusal costs nothing
    out.write_json(result)               # or write_text, or `with out.replacing() as scratch`; each checks again

A folder in which the user may keep other things:

    out = OutputFolder(path, "hydrate", last="release.json")
    out.check(["README.md"])             # the names that are known before the work
    with out.replacing() as new:         # afterwards our old files are gone, the new are there, and others' stay
        write_release(new, ...)

Room for work in progress, which a later run clears if this one is killed:

    with scratch_folder(target.parent) as scratch:
        ...
"""

import json
import os
import re
import shutil
import time
import uuid
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import KW_ONLY, dataclass
from pathlib import Path, PurePath

from filelock import FileLock, Timeout

from curation.core.digests import file_digest
from curation.core.errors import InputError, some
from curation.core.files import as_json, flush, keep_out_of_git, write_text

FORMAT = 1
_SCRATCH_FOLDER = re.compile(r"\.mme-emotion-[0-9a-f]{32}")
_SCRATCH_FILE = re.compile(r"\.[0-9a-f]{32}\.\w+")  # of `core.files.replacing`, which holds no lock
_ABANDONED = 3600  # seconds after which a half-written file has no writer any more


@dataclass(frozen=True)
class OutputFile:
    path: Path
    command: str
    _: KW_ONLY
    force: bool = False
    inputs: Collection[Path] = ()  # never replaced, even by force

    def check(self) -> None:
        """Stop unless the file can be written and nothing would be lost."""
        path = self.path.resolve()
        if path.exists():
            if not path.is_file():
                raise InputError(f"{self.path} is not an ordinary file. Choose another name.")
            if any(given.exists() and path.samefile(given) for given in self.inputs):
                raise InputError(f"{self.path} is an input of this command, so it is kept. Choose another name.")
            if not self.force and (why := self._why_kept(path)):
                raise InputError(f"{self.path} {why}, so it is kept. Choose another name, or add --force.")
        require_writable(path.parent)

    def _why_kept(self, path: Path) -> str | None:
        written = _Record(path.parent, self.command).read().get(path.name)
        if not path.stat().st_size:
            return None
        if written:
            return None if file_digest(path) in written else f"was changed since `{self.command}` wrote it"
        return f"exists and is no output of `{self.command}`"

    @contextmanager
    def replacing(self) -> Iterator[Path]:
        """Give a scratch file, which takes the file's place when the block succeeds. A link stays a link."""
        self.check()
        path = self.path.resolve()
        with scratch_folder(path.parent) as scratch:
            yield (new := scratch / path.name)
            self.check()
            flush(new)
            with suppress(PermissionError):  # in a shared folder the record may be a colleague's
                _Record(path.parent, self.command).add({path.name: file_digest(new)})
            new.replace(path)
            flush(path.parent)

    def write_text(self, text: str) -> None:
        with self.replacing() as scratch:
            scratch.write_text(text, encoding="utf-8")

    def write_json(self, value: object) -> None:
        self.write_text(as_json(value))


@dataclass(frozen=True)
class OutputFolder:
    path: Path
    command: str
    _: KW_ONLY
    force: bool = False  # replaces files that are in the way, and still deletes none of another's
    last: str | None = None  # the file that says that the folder is whole: it goes first and comes last
    remedy: str = "Move or delete what is named, and run the command again."

    def written(self) -> Mapping[str, Collection[str]]:
        """The names that this command wrote here, each with the digests that it may have."""
        return _Record(self.path, self.command).read()

    def has_record(self) -> bool:
        return _Record(self.path, self.command).path.exists()

    def adopt(self, digests: Mapping[str, str]) -> None:
        """Take these files for this command's own, in a folder that was written before records were kept."""
        _Record(self.path, self.command).add(digests)

    def check(self, names: Iterable[str] = ()) -> None:
        """Stop unless files of these names can be written here and nothing would be lost."""
        require_writable(self.path.resolve())
        names, kept = list(names), []
        written = self.written() if names else {}
        for name in names:
            path = self.path / name
            require_writable(path.parent)
            if path.is_dir():
                kept.append(f"{path} is a folder")
            elif path.is_file() and path.stat().st_size and not self.force:
                if name not in written:
                    kept.append(f"{path} is no output of `{self.command}`")
                elif file_digest(path) not in written[name]:
                    kept.append(f"{path} was changed since `{self.command}` wrote it")
        if kept:
            raise InputError(f"Nothing was replaced, because {some(kept)}. {self.remedy}")

    def scratch(self) -> AbstractContextManager[Path]:
        """Room on the folder's own disk: inside it if it exists, since its parent may be on another."""
        folder = self.path.resolve()
        clear_scratch(self.path.absolute().parent)
        return scratch_folder(folder if folder.exists() else folder.parent)

    @contextmanager
    def replacing(self, keep: Callable[[], Collection[str]] = tuple) -> Iterator[Path]:
        """Give an empty folder, whose files take the place of ours when the block succeeds.

        Until then the old files stay whole. `keep` then gives the names of those among them that are still wanted.
        """
        self.check()
        with self.scratch() as new:
            yield new
            files = [path for path in sorted(new.rglob("*")) if path.is_file()]
            for path in files:
                flush(path)
            digests = {path.relative_to(new).as_posix(): file_digest(path) for path in files}
            self.path.resolve().mkdir(exist_ok=True)
            with _locked(self.path / ".mme-emotion.lock"):
                self._move_in(new, digests, keep())

    def _move_in(self, new: Path, digests: dict[str, str], keep: Collection[str]) -> None:
        def present(name: str) -> str | None:
            return file_digest(self.path / name) if (self.path / name).is_file() else None

        written, record = self.written(), _Record(self.path, self.command)
        found = {name: digest for name in {*written, *digests} if (digest := present(name))}
        ours = {name: digest for name, digest in found.items() if digest in written.get(name, ())}
        self.check(name for name in digests if name not in ours and found.get(name) != digests[name])
        record.add(ours, digests)  # first, so that the run after a kill knows the old files and the new
        if self.last in digests:
            (self.path / self.last).unlink(missing_ok=True)
        for name in ours.keys() - digests.keys() - set(keep):
            _remove(self.path, name)
        for name in sorted(digests, key=lambda name: name == self.last):
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(new / name, self.path / name)
        for parent in {(self.path / name).parent for name in digests}:
            flush(parent)
            clear_scratch(parent)
        record.reset({name: digest for name, digest in ours.items() if name in keep} | digests)


@dataclass(frozen=True)
class _Record:
    """Lines are only added while files move, so commands that run at once need no lock, and a kill loses nothing."""

    folder: Path
    command: str

    @property
    def path(self) -> Path:
        return self.folder / f".mme-emotion-{self.command.replace(' ', '-')}"

    def read(self) -> dict[str, set[str]]:
        written = defaultdict(set)
        for line in self.path.read_bytes().splitlines() if self.path.is_file() else []:
            with suppress(ValueError, KeyError, TypeError, AttributeError):  # a damaged line vouches for nothing
                entry = json.loads(line)
                for name, digest in entry["sha256"].items():
                    if entry["format"] == FORMAT and _stays_inside(name):
                        written[name].add(digest)
        return dict(written)

    def add(self, *listings: Mapping[str, str]) -> None:
        with self.path.open("ab", buffering=0) as file:
            file.write("".join(map(self._line, listings)).encode())
            os.fsync(file.fileno())

    def reset(self, digests: Mapping[str, str]) -> None:
        if digests:
            write_text(self.path, self._line(digests), durable=True)
        else:
            self.path.unlink()

    @staticmethod
    def _line(digests: Mapping[str, str]) -> str:
        return json.dumps({"format": FORMAT, "sha256": digests}, sort_keys=True) + "\n"


def _stays_inside(name: str) -> bool:
    return not PurePath(name).anchor and ".." not in PurePath(name).parts


def require_writable(folder: Path) -> None:
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise InputError(f"{nearest} is a file, where a folder is needed. Move it, or choose another name.")
    if not os.access(nearest, os.W_OK):
        raise InputError(f"You may not write in {nearest}. Choose another folder.")


def require_empty(folder: Path, option: str) -> None:
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder} is not empty, and may hold answers. Name another folder with {option}.")
    require_writable(folder.resolve().parent)


@contextmanager
def new_folder(folder: Path, option: str) -> Iterator[Path]:
    """For what raters get: give an empty folder that git ignores, which becomes `folder` when the block succeeds."""
    require_empty(folder, option)
    with scratch_folder(folder.resolve().parent) as scratch:
        keep_out_of_git(new := scratch / "new")
        yield new
        new.replace(folder.resolve())


def _remove(folder: Path, name: str) -> None:
    """Remove a file, and the folders that this leaves empty."""
    (folder / name).unlink()
    with suppress(OSError):
        for parent in PurePath(name).parents[:-1]:
            (folder / parent).rmdir()


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """A hidden, empty folder in `parent` for the length of the block. What killed runs left there is cleared first."""
    parent.mkdir(parents=True, exist_ok=True)
    clear_scratch(parent)
    scratch = parent.absolute() / f".mme-emotion-{uuid.uuid4().hex}"
    with _locked(scratch.with_suffix(".lock")):  # before the folder exists, so no other run sees it without its lock
        try:
            scratch.mkdir()
            yield scratch
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


def clear_scratch(parent: Path) -> None:
    """Remove what killed runs left in `parent`. The system frees a dead run's lock, and a live run holds its own."""
    for path in list(parent.glob(".*")):
        with suppress(Timeout, OSError):  # it is in use, a colleague's, or gone already
            if _SCRATCH_FOLDER.fullmatch(path.name):
                with _locked(path.with_suffix(".lock"), wait=False):
                    shutil.rmtree(path)
            elif _SCRATCH_FILE.fullmatch(path.name) and path.stat().st_mtime < time.time() - _ABANDONED:
                path.unlink()


@contextmanager
def _locked(path: Path, wait: bool = True) -> Iterator[None]:
    with FileLock(path, blocking=wait):
        try:
            yield
        finally:
            with suppress(OSError):  # Windows removes it on release
                path.unlink()
