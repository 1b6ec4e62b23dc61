"""Open a release without loading its media."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import ValidationError

from curation.errors import InputError, suggest
from curation.release import columns
from curation.release.info import FILE, FORMAT, ReleaseInfo
from curation.workspace.user_files import read_json_file


@dataclass(frozen=True)
class Release:
    folder: Path
    info: ReleaseInfo

    @classmethod
    def open(cls, location: str | Path) -> "Release":
        folder = Path(location)
        if not (folder / FILE).is_file():
            raise InputError(f"{folder} is not a release: it has no {FILE}. Name the folder that `dvc repro` built.")
        stored = read_json_file(folder / FILE)
        if isinstance(stored, dict) and isinstance(stored.get("format"), int) and stored["format"] > FORMAT:
            raise InputError(f"{folder} has format {stored['format']}, from a later mme-emotion. Upgrade this one.")
        try:
            return cls(folder, ReleaseInfo.model_validate(stored))
        except ValidationError as error:
            field = ".".join(map(str, error.errors()[0]["loc"]))
            raise InputError(f"{folder / FILE} is damaged at '{field}'. Build or fetch the release again.") from error

    def require_tasks(self, tasks: Iterable[str]) -> None:
        for task in tasks:
            if task not in self.info.tasks:
                raise InputError(f"{self.folder} has no task '{task}'. {suggest(task, self.info.tasks)}")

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
        return pl.concat(_read_shard(path).with_columns(split=pl.lit(split)) for _, split, path in self.shards)


def _read_shard(path: Path) -> pl.DataFrame:
    try:
        table = pq.ParquetFile(path).read(columns=[*columns.SCHEMA, "video.path", "audio.path"])
    except (OSError, pa.ArrowException) as error:
        raise InputError(f"{path} is missing or damaged. Build or fetch the release again.") from error
    present = {f"has_{name}": pl.col(name).struct.field("path").is_not_null() for name in ("video", "audio")}
    return pl.DataFrame(table).select(*columns.SCHEMA, **present)
