"""What an earlier `hydrate` restored in the folder that is about to be written again."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from curation.core.digests import file_digest
from curation.core.tables import Row
from curation.release.info import FILE
from curation.release.reader import Release
from curation.release.shards import read_rows


@dataclass(frozen=True)
class EarlierCopy:
    shards: dict[tuple[str, str], list[Path]] = field(default_factory=dict)  # of the same version, by task and split
    whole: frozenset[str] = frozenset()  # the edition's ids of their items that lack nothing
    complete_version: str | None = None  # set where the copy is of another version, and lacks nothing

    @classmethod
    def at(cls, folder: Path, edition: Release) -> "EarlierCopy":
        if not (folder / FILE).is_file() or not (folder / FILE).stat().st_size:
            return cls()
        info = Release.open(folder).info
        parts = {(task, split): part for task, about in info.tasks.items() for split, part in about.splits.items()}
        sound = {
            key: [folder / name for name in part.shards]
            for key, part in parts.items()
            if all((folder / name).is_file() and file_digest(folder / name) == info.files[name] for name in part.shards)
        }
        is_whole = {key: pl.concat(map(_lacks_nothing, shards)) for key, shards in sound.items()}
        if info.identity != edition.info.identity:
            is_complete = is_whole.keys() == parts.keys() and all(marks.all() for marks in is_whole.values())
            return cls(complete_version=info.version if is_complete else None)
        # By their places, since a restored item has its real id and the edition may have a code.
        published = edition.items.select("task", "split", "id").partition_by("task", "split", as_dict=True)
        whole = [id_ for key, marks in is_whole.items() for id_ in published[key]["id"].filter(marks)]
        return cls(sound, frozenset(whole))

    def added_to(self, edition: Release, task: str, split: str) -> Iterator[Row]:
        """The edition's rows, with this copy's in place of those that it withholds. Both have the same order."""
        rows = _rows([edition.folder / name for name in edition.info.tasks[task].splits[split].shards])
        if (task, split) not in self.shards:
            return rows
        pairs = zip(rows, _rows(self.shards[task, split]), strict=True)
        return (own if row["withheld"] and not own["withheld"] else row for row, own in pairs)


def _lacks_nothing(shard: Path) -> pl.Series:
    return pl.scan_parquet(shard, glob=False).select(pl.col("withheld").is_null()).collect().to_series()


def _rows(shards: list[Path]) -> Iterator[Row]:
    return (row for shard in shards for row in read_rows(shard))
