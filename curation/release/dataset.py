"""A release for a notebook: its items as a frame, as a Hugging Face dataset, and for a PyTorch DataLoader."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
import pyarrow.parquet as pq
from numpy.typing import NDArray

from curation.core.errors import InputError, some, suggest
from curation.release.card import ALL
from curation.release.reader import Release

if TYPE_CHECKING:
    import datasets

_RATE = 16_000
_FRAME_SIZE = 224


@dataclass(frozen=True)
class OpenedRelease:
    """What `open_release` gives."""

    _release: Release

    @property
    def info(self) -> dict[str, Any]:
        """The content of release.json."""
        return self._release.info.model_dump(mode="json")

    @property
    def tasks(self) -> list[str]:
        return list(self._release.info.tasks)

    @property
    def items(self) -> pl.DataFrame:
        """Every item with every column but the media, and with `split`, `has_video` and `has_audio`."""
        return self._release.items

    def folds(self, task: str | None = None) -> list[int]:
        """The folds of one task, or of all. There are none unless its manifest asked for them."""
        return self._release.folds([task] if task else [])

    def part(self, task: str | None = None, split: str = "test", *, fold: int | None = None) -> pl.DataFrame:
        """The rows of `items` in a split. With `fold`, test is that fold, and train is all the other folds.

        With no `task`, they are those of the config `all`, which lacks any task with a protocol of its own.
        """
        if task:
            return self._release.select(split, [task], fold)
        return self._release.only(self._release.pooled_tasks()).select(split, [], fold)

    def dataset(
        self, task: str | None = None, split: str = "test", *, fold: int | None = None, decode: bool = False
    ) -> "datasets.Dataset":
        """One task's split, or that split of all tasks, as `datasets.load_dataset` gives it.

        With `fold`, test is that fold, and train is all the other folds. Media stay bytes unless `decode` is true,
        which needs torch and torchcodec.
        """
        import datasets

        wanted = self.part(task, split, fold=fold)
        loaded = datasets.load_dataset(str(self._release.folder), task or ALL, split=wanted["split"][0])
        if fold is not None:
            loaded = loaded.select(pl.Series(loaded.data["id"]).is_in(wanted["id"].implode()).arg_true().to_list())
        for name, feature in loaded.features.items():
            if isinstance(feature, datasets.Audio | datasets.Video) and not decode:
                loaded = loaded.cast_column(name, type(feature)(decode=False))
        return loaded

    def torch_dataset(
        self,
        task: str | None = None,
        split: str = "test",
        *,
        fold: int | None = None,
        seconds: float | None = 4,
        frames: int = 0,
        columns: Sequence[str] = (),
    ) -> "Examples":
        """One task's split in the form that a PyTorch `DataLoader` takes as it is. It does not import torch.

        Args:
            task: A task with labels. It may be left out where the release has only one.
            split: train, validation or test.
            fold: For a task with folds. Then test is this fold, and train is all the other folds.
            seconds: The sound is cut or padded with silence to this length. None leaves the sound out.
            frames: This many frames, spread over the clip, each fitted into 224 by 224 pixels. Needs the `eval` extra.
            columns: Further columns of numbers, texts or vectors, such as `embedding`.
        """
        if task is None and len(self.tasks) > 1:
            raise InputError(f"{self._release.folder} has several tasks. Name one of them: {some(self.tasks, 20)}.")
        task = task or self.tasks[0]
        return Examples(self._release, task, self.part(task, split, fold=fold), seconds, frames, list(columns))


class Examples:
    """A task's items as dictionaries that all have the same keys and shapes, and no None.

    `label` is an index into `labels`, or one for each question. Where an answer is a set, it is a row of 0 and 1.
    Where it is a number, it is that number, and `labels` has the two ends of the scale.
    """

    def __init__(
        self, release: Release, task: str, items: pl.DataFrame, seconds: float | None, frames: int, columns: list[str]
    ) -> None:
        self._items, self._kind = items, release.info.tasks[task].rules
        if not (self._kind.has_labels or self._kind.numeric):
            raise InputError(f"The task {task} has no labels to number. Use `dataset` in place of `torch_dataset`.")
        if self._items["withheld"].count():
            raise InputError(f"{release.folder} withholds parts of {task}. Complete it with `mme-emotion hydrate`.")
        if unknown := [name for name in columns if name not in self._items.columns]:
            raise InputError(
                f"{release.folder} has no column '{unknown[0]}'. {suggest(unknown[0], self._items.columns)}"
            )
        # Over all splits, so that a label has the same number in each.
        offered = release.items.filter(task=task)["choices"].explode().unique(maintain_order=True).to_list()
        self._questions = self._kind.questions(offered)
        self.labels: list[Any] = self._questions if self._kind.several_questions else self._questions[0]
        split = items["split"][0]
        stored = release.items.select("task", "split", "id").filter(task=task, split=split)["id"]
        self._rows = stored.is_in(items["id"].implode()).arg_true()  # a fold's items lie among the others
        self._shards = [path for name, part, path in release.shards if (name, part) == (task, split)]
        self._seconds, self._frames, self._columns = seconds, frames, columns

    def __len__(self) -> int:
        return len(self._items)

    def __getitem__(self, index: int) -> dict[str, Any]:
        item = self._items.row(range(len(self))[index], named=True)
        example = {"id": item["id"], "label": self._label(item["answer"]), "text": item["transcript"] or ""}
        if self._seconds:
            samples = _samples(self._media(index, "audio"))[: round(self._seconds * _RATE)]
            example |= {
                "audio": np.pad(samples, (0, round(self._seconds * _RATE) - len(samples))),
                "samples": len(samples),
            }
        if self._frames:
            example["frames"] = _frames(self._media(index, "video"), item["duration"], self._frames)
        return example | {name: self._value(name, item[name]) for name in self._columns}

    def _label(self, answer: list[str]) -> Any:
        if self._kind.numeric:
            return np.float32(answer[0])
        if self._kind.several_labels:
            return np.array([label in answer for label in self.labels], np.int64)
        numbers = [labels.index(label) for label, labels in zip(answer, self._questions, strict=True)]
        return np.array(numbers, np.int64) if self._kind.several_questions else numbers[0]

    def _value(self, name: str, value: Any) -> Any:
        """What is missing is an empty text, or NaN."""
        column = self._items[name]
        if column.dtype == pl.String:
            return value or ""
        if value is None and isinstance(column.dtype, pl.List):
            return np.full(column.list.len().max() or 0, np.nan, np.float32)
        return np.asarray(np.nan if value is None else value, np.float32)

    @cached_property
    def _places(self) -> list[tuple[Path, int, int]]:
        return [
            (shard, group, row)
            for shard in self._shards
            for about in [pq.read_metadata(shard)]
            for group in range(about.num_row_groups)
            for row in range(about.row_group(group).num_rows)
        ]

    def _media(self, index: int, column: str) -> bytes | None:
        shard, group, row = self._places[self._rows[index]]
        cell = _row_group(shard, shard.stat().st_mtime_ns, group, column)[row].as_py()
        return cell["bytes"] if cell else None


@lru_cache(maxsize=16)  # at most half a gigabyte
def _row_group(shard: Path, _written: int, group: int, column: str) -> Any:
    return pq.ParquetFile(shard).read_row_group(group, columns=[column])[column]


def _samples(wav: bytes | None) -> NDArray[np.float32]:
    from scipy.io import wavfile

    return wavfile.read(BytesIO(wav))[1].astype(np.float32) / 32768 if wav else np.zeros(0, np.float32)


def _frames(video: bytes | None, duration: float, count: int) -> NDArray[np.uint8]:
    """Frames, rows, columns and RGB. They are black where the item has no picture."""
    from PIL import Image, ImageOps

    from curation.media.stills import spread_times, stills

    jpegs = stills(video, spread_times(duration, count), _FRAME_SIZE) if video else []
    shown = [np.array(ImageOps.pad(Image.open(BytesIO(jpeg)), (_FRAME_SIZE, _FRAME_SIZE))) for jpeg in jpegs]
    last = shown[-1] if shown else np.zeros((_FRAME_SIZE, _FRAME_SIZE, 3), np.uint8)
    return np.stack(shown + [last] * (count - len(shown)))


def open_release(release: str | Path) -> OpenedRelease:
    """Open a release without loading its media. No code of the release is run.

    Args:
        release: A release's folder, or `org/name@version` on the Hub.

    Raises:
        InputError: It is no release, or cannot be fetched.
    """
    return OpenedRelease(Release.open(release))
