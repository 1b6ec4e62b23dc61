"""Write items as chat-format JSON Lines for fine-tuning, with their media beside them."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from curation.core.errors import InputError, suggest
from curation.core.tables import Row
from curation.evaluation.run.questions import Showing
from curation.release.conventions import authors_notes
from curation.release.reader import Release

_SUFFIXES = {"video": "mp4", "audio": "wav", "image": "jpg"}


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
    showing: Showing
    pairs: bool  # only the items with ranked responses, as a chosen and a rejected one

    def write(self, items: pl.DataFrame, files: dict[str, pl.Series], folder: Path) -> int:
        """Fill a new folder, and give the number of different examples."""
        # A text model's chat template takes only a string, and `datasets` wants one form in all of a file's lines.
        plain = not self.showing.media_in(items)
        lines = {}
        for item in self.release.with_media(items, self.showing.media):
            if turns := self._turns(item, folder, plain):
                example = {"id": item["id"], "task": item["task"], **turns}
                lines[item["id"]] = json.dumps(example, ensure_ascii=False) + "\n"
        if not lines:
            raise InputError(f"No item in the {items['split'][0]} split of {self.release.folder} has ranked responses.")
        for name, wanted in files.items():
            (folder / name).write_text("".join(lines.get(id_, "") for id_ in wanted), encoding="utf-8")
        return len(lines)

    def _turns(self, item: Row, folder: Path, plain: bool) -> dict[str, Any] | None:
        def turn(role: str, text: str, *media: dict[str, str]) -> dict[str, Any]:
            return {"role": role, "content": text if plain else [*media, {"type": "text", "text": text}]}

        notes, kind = authors_notes(item), self.release.info.tasks[item["task"]].rules
        if self.pairs and not notes.rejected:
            return None
        media = [
            {"type": name, name: save_media(item[name], name, folder)} for name in self.showing.media if item[name]
        ]
        asked = turn("user", self.showing.text(item, kind), *media)
        # A ranked response keeps its spoken part, which the answer's list of actions leaves out.
        reply = turn("assistant", notes.chosen or kind.write(item["answer"], item["choices"] or []))
        if self.pairs:
            return {"prompt": [asked], "chosen": [reply], "rejected": [turn("assistant", str(notes.rejected))]}
        return {"messages": [asked, reply]}


def save_media(content: bytes, kind: str, folder: Path) -> str:
    """Its path within an export's folder. Named by its content, it says nothing of the item, and is stored once."""
    name = f"media/{hashlib.sha256(content).hexdigest()[:24]}.{_SUFFIXES[kind]}"
    (folder / "media").mkdir(exist_ok=True)
    (folder / name).write_bytes(content)
    return name
