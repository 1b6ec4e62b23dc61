"""Write a split as chat-format JSON Lines for fine-tuning, with its media beside it."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from curation.core.errors import InputError, suggest
from curation.core.tables import Row
from curation.kinds.base import TaskKind
from curation.release.reader import Release
from curation.release.shards import read_rows


def write_examples(release: Release, folder: Path, split: str, tasks: Sequence[str], pairs: bool) -> int:
    """Fill a new folder, and give the number of examples. With `pairs`, only items with ranked responses."""
    count = 0
    with (folder / examples_name(split, pairs)).open("w", encoding="utf-8") as file:
        for task, shard in _shards(release, split, tasks):
            for row in read_rows(shard):
                if example := _example(row, release.info.tasks[task].rules, folder, pairs):
                    file.write(json.dumps(example, ensure_ascii=False) + "\n")
                    count += 1
    if not count:
        lacking = "ranked responses" if pairs else "an answer here. `mme-emotion hydrate` restores them"
        raise InputError(f"No item in the {split} split of {release.folder} has {lacking}.")
    return count


def examples_name(split: str, pairs: bool) -> str:
    return f"{split}-preferences.jsonl" if pairs else f"{split}.jsonl"


def _shards(release: Release, split: str, tasks: Sequence[str]) -> list[tuple[str, Path]]:
    return [(task, path) for task, name, path in release.shards if name == split and task in (tasks or [task])]


def require_split(release: Release, split: str, tasks: Sequence[str]) -> None:
    release.require_tasks(tasks)
    if not _shards(release, split, tasks):
        splits = {name for _, name, _ in release.shards}
        raise InputError(f"{release.folder} has no split '{split}'. {suggest(split, splits)} Do not train on test.")


def _example(row: Row, kind: TaskKind, folder: Path, pairs: bool) -> dict[str, Any] | None:
    extra = json.loads(row["extra"] or "{}")
    if row["answer"] is None or (pairs and "rejected" not in extra):
        return None
    asked = {"role": "user", "content": [*_media(row, folder), {"type": "text", "text": row["prompt"]}]}
    # A ranked response keeps its spoken part, which the answer's list of actions leaves out.
    reply = _reply(extra.get("chosen") or kind.write(row["answer"], row["choices"] or []))
    turns = (
        {"prompt": [asked], "chosen": [reply], "rejected": [_reply(extra["rejected"])]}
        if pairs
        else {"messages": [asked, reply]}
    )
    return {"id": row["id"], "task": row["task"], **turns}


def _reply(text: str) -> dict[str, Any]:
    return {"role": "assistant", "content": [{"type": "text", "text": text}]}


def _media(row: Row, folder: Path) -> Iterator[dict[str, str]]:
    for kind in filter(row.get, ("video", "audio")):
        name = f"media/{Path(row[kind]['path']).name}"
        (folder / "media").mkdir(exist_ok=True)
        (folder / name).write_bytes(row[kind]["bytes"])
        yield {"type": kind, kind: name}
