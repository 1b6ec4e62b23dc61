"""A folder that gathers exports: lists of items (JSON Lines), which share the files in media/.

A new export replaces the list of its own name. Our other lists lose the items that the release no longer has, and our
media go when no list names them, so a clip that was dropped does not linger there.
"""

import json
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from curation.core.digests import file_digest
from curation.core.io.outputs import OutputFolder
from curation.evaluation.examples import WORDS_ALONE
from curation.release.reader import Release

_MEDIA = re.compile(r"media/([0-9a-f]{16}|[0-9a-f]{24})\.(mp4|wav)")
_NAMED_MEDIA = re.compile(rb'(media/[\w.-]+)"')
_OF_A_FOLD = re.compile(r"(train|test)-fold-(\d+)")
_HOOKS = "mme_emotion_hooks.py"
_FORMS = [  # the keys of a line in each format
    ["id", "task", "messages"],
    ["id", "task", "prompt", "chosen", "rejected"],
    ["id", "task", "item_digest", "text", "video", "audio", "target", "metrics", "export"],
]


@dataclass(frozen=True)
class _Line:
    content: bytes
    id: str
    task: str
    wording: str  # the text that the item asks, or for lmms-eval its digest


class ExportFolder:
    def __init__(self, path: Path, release: Release, force: bool) -> None:
        self._path, self._release = path, release
        self._output = OutputFolder(
            path,
            f"export {release.info.benchmark}",
            force=force,
            earlier=lambda _: self._written_without_record,
            remedy="Name another folder, or add --force.",
        )
        self.removed: dict[str, int] = {}
        self.outdated: dict[str, int] = {}

    @contextmanager
    def replacing(self, names: Collection[str]) -> Iterator[Path]:
        """Give an empty folder for these files and their media."""
        self._output.check(name for name in names if name != _HOOKS)  # another benchmark's export may share the hooks
        emptied: set[str] = set()
        with self._output.replacing(keep=lambda: self._still_wanted(new, emptied)) as new:
            yield new
            emptied.update(self._thin_other_lists(new))

    def _thin_other_lists(self, new: Path) -> Iterator[str]:
        """Put into `new` each of our lists that loses some items, and name those that lose all."""
        written = self._output.written()
        for path in self._lists():
            if (new / path.name).exists():
                continue
            lines = _read_lines(path)
            current = [line.content for line in lines if self._is_current(line) and self._is_in_its_fold(line, path)]
            if len(current) == len(lines):
                continue
            if file_digest(path) in written.get(path.name, ()):
                self.removed[path.name] = len(lines) - len(current)
                if current:
                    (new / path.name).write_bytes(b"".join(current))
                else:
                    yield from (path.name, f"{path.stem}.yaml")
            elif path.name in written or current:  # else it is another benchmark's
                self.outdated[path.name] = len(lines) - len(current)

    def _still_wanted(self, new: Path, emptied: set[str]) -> set[str]:
        """Our files but for the media that no list names. A user's list counts too: it may be a part of ours."""
        lists = {path.name: path for path in [*self._lists(), *new.glob("*.jsonl")] if path.name not in emptied}
        named = {name for path in lists.values() for name in _media_named_in(path)}
        ours = self._output.written().keys() - emptied
        return {name for name in ours if name in named or not name.startswith("media/")}

    def _lists(self) -> list[Path]:
        return sorted(path for path in self._path.glob("*.jsonl") if path.is_file())

    @cached_property
    def _wordings(self) -> dict[str, tuple[str | None, ...]]:
        items = self._release.read_items(["id", "prompt", "digest", "transcript"])
        return {
            item["id"]: (item["prompt"], item["digest"], item["prompt"] and WORDS_ALONE.question(item))
            for item in items.iter_rows(named=True)
        }

    @cached_property
    def _folds(self) -> dict[str, int | None]:
        return dict(self._release.read_items(["id", "fold"]).select("id", "fold").rows())

    def _is_in_its_fold(self, line: _Line, path: Path) -> bool:
        """A list from a release with other folds would put today's test items into train."""
        if not (named := _OF_A_FOLD.match(path.name)):
            return True
        number = int(named[2])
        return number in self._release.info.tasks[line.task].folds and (
            (self._folds[line.id] == number) == (named[1] == "test")
        )

    def _is_current(self, line: _Line) -> bool:
        """A withdrawn speaker's lines also leave other items' prompts. A withheld prompt cannot be compared."""
        return line.id in self._wordings and (
            self._wordings[line.id][0] is None or line.wording in self._wordings[line.id]
        )

    @cached_property
    def _written_without_record(self) -> dict[str, str]:
        """0.3.0's exports of this benchmark, known by their names and their form."""
        if any(self._path.glob(".mme-emotion-export-*")):
            return {}
        lists = [path for path in self._lists() if self._is_export_of_030(path)]
        if not lists:
            return {}
        # It never removed media, so some that no list names are its own too.
        media = [path for path in self._path.glob("media/*") if _MEDIA.fullmatch(f"media/{path.name}")]
        tasks = [path.with_suffix(".yaml") for path in lists if "_" in path.stem]  # lmms-eval's
        ours = [*lists, *media, *tasks, *([self._path / _HOOKS] if tasks else [])]
        return {path.relative_to(self._path).as_posix(): file_digest(path) for path in ours if path.is_file()}

    def _is_export_of_030(self, path: Path) -> bool:
        info, lines = self._release.info, _read_lines(path)
        if sum(len(line.content) for line in lines) < path.stat().st_size:
            return False
        tasks = {line.task for line in lines}
        if re.fullmatch(r"(train|validation|test)(-preferences)?", path.stem):
            return not tasks.isdisjoint([*info.tasks, *info.absent_tasks])
        return [path.stem] == [f"{info.benchmark}_{task}" for task in tasks]


def _read_lines(path: Path) -> list[_Line]:
    """The lines of a file that have the form of an export's."""
    with path.open("rb") as file:
        return [line for content in file if content.startswith(b'{"id": "') and (line := _parse(content))]


def _parse(content: bytes) -> _Line | None:
    try:
        item = json.loads(content)
        if list(item) not in _FORMS:
            return None
        turns = item.get("messages") or item.get("prompt")
        asked = turns[0]["content"] if turns else item["item_digest"]
        wording = asked if isinstance(asked, str) else asked[-1]["text"]
        return _Line(content, item["id"], str(item["task"]), wording)
    except (ValueError, LookupError, TypeError):
        return None


def _media_named_in(path: Path) -> set[str]:
    with path.open("rb") as file:
        return {name.decode() for line in file for name in _NAMED_MEDIA.findall(line)}
