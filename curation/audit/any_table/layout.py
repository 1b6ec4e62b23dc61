"""Which task and split a table belongs to, by its path within the benchmark."""

import re
from collections.abc import Sequence

from curation.audit.any_table.files import SUFFIXES

_SPLITS = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["validation", "valid", "val", "dev"], "validation"),
    **dict.fromkeys(["test", "testing"], "test"),
}
_SPLIT_WORD = re.compile(rf"(?<![a-z])({'|'.join(_SPLITS)})(?:set)?(?![a-z])", re.IGNORECASE)
_SHARD = re.compile(r"[-_]?\d+-of-\d+(?:-[0-9a-f]+)?|[-_]?(?<!\d)0\d{3,}$")
_SUFFIX = re.compile(rf"(?:{'|'.join(map(re.escape, SUFFIXES))})(?=/|$)", re.IGNORECASE)


def split_named(word: str) -> str:
    """Ours, for the usual words. Any other stays, as `testmini` does."""
    return _SPLITS.get(word.lower(), word.lower())


def split_of(path: str) -> str | None:
    words = _SPLIT_WORD.findall(path)
    return split_named(words[-1]) if words else None


def task_names(paths: Sequence[str], benchmark: str) -> dict[str, str]:
    """Tables whose paths differ only in their split or shard are one task, named by what sets it apart."""
    parts = {path: _telling_parts(path) for path in paths}
    tasks = set(parts.values())
    if len(tasks) == 1:
        return dict.fromkeys(paths, benchmark)
    shared = set.intersection(*map(set, tasks))
    own = {task: [part for part in task if part not in shared] or [benchmark] for task in tasks}
    if len({names[0] for names in own.values()}) == len(tasks):
        return {path: own[task][0] for path, task in parts.items()}
    return {path: "/".join(task) or benchmark for path, task in parts.items()}


def _telling_parts(path: str) -> tuple[str, ...]:
    parts = (_SPLIT_WORD.sub("", _SHARD.sub("", part)).strip("-_. ") for part in _SUFFIX.sub("", path).split("/"))
    return tuple(filter(None, parts))
