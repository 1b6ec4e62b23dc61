"""Open a release without loading its media."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from curation.core.errors import InputError, some, suggest
from curation.core.progress import say
from curation.core.tables import Row
from curation.release import columns
from curation.release.audited import audit_mismatch
from curation.release.info import FILE, FORMAT, ReleaseInfo, read_stored

_ON_THE_HUB = re.compile(r"(?:hf://datasets/)?(\w[\w.-]*/\w[\w.-]*)@v?(\d+\.\d+\.\d+)")
DESCRIPTIONS = ["*.json", "*.csv"]  # release.json and the lock
ITEMS_FILE = "items.parquet"  # in an edition with media: every other column, so that scoring need not fetch them
_say_once = cache(say)


@dataclass(frozen=True)
class Release:
    folder: Path
    info: ReleaseInfo
    has_shards: bool = True  # else only `ITEMS_FILE` was fetched

    @classmethod
    def open(cls, location: str | Path, media: bool = True) -> "Release":
        """From a folder, or `org/name@version` on the Hub. Without `media`, none are downloaded."""
        folder = locate(location, None if media else [*DESCRIPTIONS, ITEMS_FILE])
        has_shards = media or folder == Path(location) or not (folder / ITEMS_FILE).is_file()
        if has_shards and not media:  # an edition with no media, or from before format 3
            folder = locate(location)
        if not (folder / FILE).is_file():
            lack = f"it has no {FILE}" if folder.is_dir() else "there is no such folder"
            raise InputError(
                f"{location} is not a release: {lack}. Name the folder that `dvc repro` built, or org/name@version."
            )
        info = read_stored(folder / FILE, ReleaseInfo, FORMAT)
        _warn_of_other_audit(folder, info)
        info.remark_on_plugins()
        return cls(folder, info, has_shards)

    def only(self, tasks: Collection[str]) -> "Release":
        """These tasks alone, so that no other shard is read."""
        if set(tasks) == set(self.info.tasks):
            return self
        own = {name: task for name, task in self.info.tasks.items() if name in tasks}
        return replace(self, info=self.info.model_copy(update={"tasks": own}))

    def require_tasks(self, tasks: Iterable[str]) -> None:
        for task in tasks:
            if task not in self.info.tasks:
                raise InputError(f"{self.folder} has no task '{task}'. {suggest(task, self.info.tasks)}")

    def pooled_tasks(self) -> list[str]:
        """The tasks that can be taken together."""
        if not self.info.pooled_tasks:
            raise InputError(f"Each task of {self.folder} has its own protocol. Name one: {some(self.info.tasks)}.")
        return self.info.pooled_tasks

    @property
    def shards(self) -> list[tuple[str, str, Path]]:
        """The task, split and path of every shard."""
        return [
            (task, split, self.folder / shard)
            for task, about in self.info.tasks.items()
            for split, part in about.splits.items()
            for shard in part.shards
        ]

    @cached_property
    def items(self) -> pl.DataFrame:
        """Every column but the media, with `split`, `has_video` and `has_audio`."""
        return self.read_items([*columns.SCHEMA, *self.info.cue_columns])

    def read_items(self, names: list[str]) -> pl.DataFrame:
        """As `items`, with only these of the stored columns."""
        if not self.has_shards:
            items = pl.scan_parquet(self.folder / ITEMS_FILE, glob=False)
            items = items.filter(pl.col("task").is_in(list(self.info.tasks)))
            return items.select(*names, "has_video", "has_audio", "split").collect()
        return pl.concat(_read_shard(path, names, split) for _, split, path in self.shards)

    def folds(self, tasks: Sequence[str] = ()) -> list[int]:
        """Those of `tasks`, or else of all."""
        self.require_tasks(tasks)
        return sorted({fold for task in tasks or self.info.tasks for fold in self.info.tasks[task].folds})

    def select(self, split: str, tasks: Sequence[str], fold: int | None = None) -> pl.DataFrame:
        """The items of a split, in `tasks` or else in all.

        With `fold`, test is that fold and train is the other folds. The rows keep the split that they are stored in.
        A task that stands apart may train on what others test, so its training items come only when it is named.
        """
        if split == "train" and not tasks and len(self.info.pooled_tasks) < len(self.info.tasks):
            return self.only(self.pooled_tasks()).select(split, [], fold)
        if fold is not None:
            return self._part_of_fold(split, tasks, fold)
        folds = self.folds(tasks)
        items = self.items.filter(pl.col("task").is_in(list(tasks or self.info.tasks)))
        if split == "train" and folds and split not in items["split"]:
            raise InputError(f"{self.folder} has a train part for each fold. Name a fold: {some(map(str, folds), 10)}.")
        if split not in items["split"]:
            raise InputError(f"{self.folder} has no split '{split}'. {suggest(split, set(items['split']))}")
        return items.filter(split=split)

    def _part_of_fold(self, split: str, tasks: Sequence[str], fold: int) -> pl.DataFrame:
        for named in [[task] for task in tasks] or [[]]:
            if fold not in (folds := self.folds(named)):
                whose = f"The task {named[0]} of {self.folder}" if named else str(self.folder)
                remedy = f"Choose from: {some(map(str, folds), 10)}." if folds else "It has no folds, so name none."
                raise InputError(f"{whose} has no fold {fold!r}. {remedy}")
        if split not in ("train", "test"):
            raise InputError(f"A fold has no part '{split}'. Choose from: train, test.")
        having = [task for task in tasks or self.info.tasks if fold in self.info.tasks[task].folds]
        return self.items.filter(pl.col("task").is_in(having), (pl.col("fold") == fold) == (split == "test"))

    def with_media(self, items: pl.DataFrame, kinds: Sequence[str]) -> Iterator[Row]:
        """Each of `items` with the bytes of its `video` or `audio`, reading one row group at a time."""
        position, parts = {id_: at for at, id_ in enumerate(items["id"])}, set(items.select("task", "split").rows())
        for file in (pq.ParquetFile(path) for task, split, path in self.shards if (task, split) in parts):
            for group in range(file.num_row_groups):
                for row in file.read_row_group(group, columns=["id", *kinds]).to_pylist():
                    if row["id"] in position:
                        media = {kind: row[kind] and row[kind]["bytes"] for kind in kinds}
                        yield items.row(position[row["id"]], named=True) | media


def _warn_of_other_audit(folder: Path, info: ReleaseInfo) -> None:
    """For a release in its workspace. Within a build, the audit is still to come."""
    metrics = folder.absolute().parent / "quality" / folder.absolute().name / "metrics.json"
    if metrics.is_file() and "DVC_STAGE" not in os.environ:
        with suppress(InputError):  # damaged metrics are no fault of the release
            if mismatch := audit_mismatch(folder, info, metrics):
                _say_once(mismatch)


def first_of_each_task(items: pl.DataFrame, limit: int | None) -> pl.DataFrame:
    """Ids are hashes, so the lowest are a fair sample, and the same one for every model."""
    return items.filter(pl.col("id").rank().over("task") <= limit) if limit else items


def locate(location: str | Path, only: list[str] | None = None) -> Path:
    """The folder of a release, downloading it where `location` is on the Hub: all of it, or `only` some files."""
    named = _ON_THE_HUB.fullmatch(str(location))
    if Path(location).exists() or not named:
        return Path(location)
    from curation.core.hub import download  # slow to import

    return download(named[1], revision=f"v{named[2]}", only=only)


def _read_shard(path: Path, names: list[str], split: str) -> pl.DataFrame:
    present = {f"has_{name}": pl.col(name).struct.field("path").is_not_null() for name in ("video", "audio")}
    try:
        file = pq.ParquetFile(path)
        older = [pl.lit(None, columns.SCHEMA[n]).alias(n) for n in columns.OPTIONAL if n not in file.schema_arrow.names]
        wanted = [*names, "video.path", "audio.path"]
        groups = (pl.DataFrame(file.read_row_group(group, columns=wanted)) for group in range(file.num_row_groups))
        # The split is spelt out group by group: a constant would leave the columns in unlike pieces, and polars
        # would then copy the whole frame at every `select`.
        return pl.concat(
            group.with_columns(older).select(*names, **present, split=pl.Series([split] * len(group), dtype=pl.String))
            for group in groups
        )
    except (OSError, pa.ArrowException) as error:
        raise InputError(f"{path} is missing or damaged. Build or fetch the release again.") from error
