"""Which task and split a table belongs to, by its path within the benchmark."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from difflib import get_close_matches

from curation.core.io.table_formats import DATA_SUFFIXES, JSON_SUFFIXES, TABLE_SUFFIXES

SUFFIXES = (*TABLE_SUFFIXES, *DATA_SUFFIXES, *JSON_SUFFIXES, ".arrow", ".txt")
_SPLITS = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["validation", "valid", "val", "dev", "devel", "development"], "validation"),
    **dict.fromkeys(["test", "testing"], "test"),
}
_SPLIT_WORD = re.compile(rf"(?<![a-z])({'|'.join(_SPLITS)})(?:set|mini)?(?![a-z])", re.IGNORECASE)
_SHARD = re.compile(r"[-_]?\d+-of-\d+(?:-[0-9a-f]+)?|[-_]?(?<!\d)0\d{3,}$")
_SUFFIX = re.compile(rf"(?:{'|'.join(map(re.escape, SUFFIXES))})(?=/|$)", re.IGNORECASE)
_FOLD = re.compile(r"(?<![a-z])(?:fold|cv)[-_ ]?(\d+)", re.IGNORECASE)


def split_of(path: str) -> str | None:
    words = _SPLIT_WORD.findall(path)
    return _SPLITS[words[-1].lower()] if words else None


def split_names(words: Collection[str]) -> dict[str, str]:
    """Ours for the usual words, and for `test-mini` where no other word means test. Any other stays as it is."""
    meanings = Counter(split_of(word) for word in {word.lower() for word in words})
    names = {}
    for word in words:
        meant = _SPLITS.get(word.lower()) or (split_of(word) if meanings[split_of(word)] == 1 else None)
        own = re.sub(r"[^a-z0-9_.-]+", "-", word.lower())[:40].strip("_.-")
        names[word] = meant or own or f"split-{sorted(words).index(word) + 1}"
    return names


def mistyped_split(word: str) -> str | None:
    """The split that a word such as `tset` is meant to be."""
    if any(known in word.lower() for known in _SPLITS):
        return None
    return next(iter(get_close_matches(word.lower(), ["train", "validation", "valid", "test"], cutoff=0.74)), None)


def without_split(name: str) -> str:
    return _SPLIT_WORD.sub("", name).strip("-_. ")


def without_suffix(path: str) -> str:
    return _SUFFIX.sub("", path)


def is_fold(path: str) -> bool:
    return bool(_FOLD.search(path))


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
    parts = (without_split(_SHARD.sub("", part)) for part in without_suffix(path).split("/"))
    return tuple(filter(None, parts))
