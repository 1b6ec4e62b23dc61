"""Write items as chat-format JSON Lines for fine-tuning, with their media beside them."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from curation.core.errors import InputError, suggest
from curation.core.tables import Row
from curation.evaluation.run.questions import Showing
from curation.release.conventions import authors_notes
from curation.release.reader import Release
from curation.release.shards import read_rows
from curation.tasks.kinds.base import TaskKind

WORDS_ALONE = Showing(("transcript",))


def example_files(
    release: Release, split: str | None, tasks: Sequence[str], fold: int | None, pairs: bool
) -> dict[str, pl.Series]:
    """The ids of each file's items. Tasks with folds get a train and a test file for each fold."""
    release.require_tasks(tasks)
    about = {name: release.info.tasks[name] for name in tasks or release.info.tasks}
    files, wanted = {}, split or "train"
    if fold is None and (plain := [name for name, task in about.items() if not task.folds and wanted in task.splits]):
        files[wanted] = release.select(wanted, plain)["id"]
    for number in release.folds(tasks) if fold is None else [fold]:
        named = [name for name, task in about.items() if number in task.folds] if fold is None else tasks
        for part in ("train", "test"):
            if split in (None, part):
                files[f"{part}-fold-{number}"] = release.select(part, named, number)["id"]
    if not files:
        splits = {name for _, name, _ in release.shards}
        raise InputError(f"{release.folder} has no split '{wanted}'. {suggest(wanted, splits)} Do not train on test.")
    return {f"{stem}{'-preferences' if pairs else ''}.jsonl": ids for stem, ids in files.items()}


@dataclass(frozen=True)
class Examples:
    release: Release
    pairs: bool  # only the items with ranked responses, as a chosen and a rejected one
    text_only: bool

    def write(self, files: dict[str, pl.Series], folder: Path) -> int:
        """Fill a new folder, and give the number of different examples."""
        items = self.release.items.filter(pl.col("id").is_in(pl.concat(files.values()).implode()))
        ids, parts = set(items["id"]), set(items.select("task", "split").rows())
        # A text model's chat template takes only a string, and `datasets` wants one form in all of a file's lines.
        plain = self.text_only or not (items["has_video"] | items["has_audio"]).any()
        lines = {}
        for task, split, shard in self.release.shards:
            for row in read_rows(shard) if (task, split) in parts else []:
                if row["id"] in ids and (turns := self._turns(row, self.release.info.tasks[task].rules, folder, plain)):
                    lines[row["id"]] = json.dumps({"id": row["id"], "task": task, **turns}, ensure_ascii=False) + "\n"
        if not lines:
            lacking = "ranked responses" if self.pairs else "an answer here. `mme-emotion hydrate` restores them"
            raise InputError(f"No item in the {items['split'][0]} split of {self.release.folder} has {lacking}.")
        for name, wanted in files.items():
            (folder / name).write_text("".join(lines.get(id_, "") for id_ in wanted), encoding="utf-8")
        return len(lines)

    def _turns(self, row: Row, kind: TaskKind, folder: Path, plain: bool) -> dict[str, Any] | None:
        def turn(role: str, text: str, *media: dict[str, str]) -> dict[str, Any]:
            return {"role": role, "content": text if plain else [*media, {"type": "text", "text": text}]}

        notes = authors_notes(row)
        if row["answer"] is None or (self.pairs and not notes.rejected):
            return None
        if self.text_only:
            asked = turn("user", WORDS_ALONE.question(row))
        else:
            asked = turn("user", row["prompt"], *_media(row, folder))
        # A ranked response keeps its spoken part, which the answer's list of actions leaves out.
        reply = turn("assistant", notes.chosen or kind.write(row["answer"], row["choices"] or []))
        if self.pairs:
            return {"prompt": [asked], "chosen": [reply], "rejected": [turn("assistant", str(notes.rejected))]}
        return {"messages": [asked, reply]}


def _media(row: Row, folder: Path) -> Iterator[dict[str, str]]:
    for kind in filter(row.get, ("video", "audio")):
        name = f"media/{Path(row[kind]['path']).name}"
        (folder / "media").mkdir(exist_ok=True)
        (folder / name).write_bytes(row[kind]["bytes"])
        yield {"type": kind, kind: name}
