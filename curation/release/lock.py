"""A version's lock: enough to name, compare and verify its items, and nothing that a source withholds.

It is two files: `<name>.json`, and `<name>.items.csv` with a line for each item.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl
from pydantic import BaseModel, Field

from curation.core import tables
from curation.core.errors import InputError
from curation.core.files import replacing, write_json
from curation.core.io.guarded_csv import guarded, unguarded
from curation.release.fingerprint import PARTS, part_digests, transcript_digests, transcripts_digest
from curation.release.info import ReleaseInfo, read_stored
from curation.release.reader import Release, locate

FORMAT = 2  # has folds. A lock without them says 1, and lacks the column
FILE = "lock.json"  # within an edition
FORMERLY_TEST = "formerly_test"  # in place of a split: a clip that some earlier version tested on
_NAMES = pl.col(*tables.CLIP, "answer_clip")  # a corpus chose these, and a spreadsheet may open them
# An item of a fold trains the other folds, so it was never held out.
_HELD_OUT = pl.col("split").is_in(["test", FORMERLY_TEST]) & pl.col("fold").is_null()
_COLUMNS = ["task", "split", "fold", "id", *tables.CLIP, "answer_clip", "digest", *PARTS, "transcript"]
_DIGESTS = _COLUMNS[_COLUMNS.index("digest") :]


class LockHeader(BaseModel):
    format: int = 1
    benchmark: str
    version: str = Field(pattern=r"^\d+\.\d+\.\d+$")
    fingerprint: str
    splits: dict[str, dict[str, str]]  # the fingerprint of each split of each task
    transcripts: dict[str, dict[str, str]] = Field(default_factory=dict)  # their digest, likewise; none up to 0.3.0
    toolkit: str
    sources: dict[str, dict[str, Any]]
    settings: dict[str, Any]
    models: dict[str, str]
    files: dict[str, str]  # SHA-256 of each file of the published edition


@dataclass(frozen=True)
class Lock:
    header: LockHeader
    rows: pl.DataFrame

    @classmethod
    def of(cls, release: Release) -> "Lock":
        """The lock that an edition carries, or a new one for a curator's own build."""
        if release.info.edition != "local":
            return cls.read(release.folder / FILE)
        return cls.of_items(release.info, release.items)

    @classmethod
    def of_items(cls, info: ReleaseInfo, items: pl.DataFrame, tested: pl.DataFrame | None = None) -> "Lock":
        """`tested` are the clips that earlier versions had in test, which the lock passes on."""
        # A digest of a withheld answer is safe only where the media's hash, which is not published, goes into it.
        secret = [name for name, source in info.sources.items() if source.license.share == "ids"]
        safe = ~pl.col("source").is_in(secret) | pl.col("media_sha256").is_not_null()
        rows = items.with_columns(*part_digests(items), transcript_digests(items))
        rows = rows.with_columns(pl.when(safe).then(pl.col(_DIGESTS)))
        if tested is not None:
            gone = tested.unique().join(rows.filter(_HELD_OUT), on=tables.CLIP, how="anti")
            rows = pl.concat([rows.select(_COLUMNS), gone.with_columns(split=pl.lit(FORMERLY_TEST))], how="diagonal")
        header = LockHeader(
            format=FORMAT if items["fold"].count() else 1,
            **info.model_dump(include={"benchmark", "version", "fingerprint", "toolkit", "settings", "models"}),
            splits=info.split_fingerprints,
            transcripts={
                name: {
                    split: part.transcripts or transcripts_digest(items.filter(task=name, split=split))
                    for split, part in task.splits.items()
                }
                for name, task in info.tasks.items()
            },
            sources={
                name: source.model_dump(mode="json", exclude_defaults=True) for name, source in info.sources.items()
            },
            files={},
        )
        return cls(header, rows.select(_COLUMNS).sort("task", *tables.CLIP, nulls_last=True))

    @classmethod
    def open(cls, location: str | Path) -> "Lock":
        """From a lock's own file, a release's folder, or `org/name@version`."""
        if Path(location).is_file() or str(location).endswith(".json"):
            return cls.read(Path(location))
        return cls.of(Release.open(locate(location, only=["*.json", "*.csv"])))

    @classmethod
    def read(cls, path: Path) -> "Lock":
        header, listing = read_stored(path, LockHeader, FORMAT), items_file(path)
        try:
            rows = pl.read_csv(listing.read_bytes(), infer_schema=False)
            if not header.transcripts:
                rows = rows.with_columns(transcript=pl.lit(None, pl.String))
            folds = pl.col("fold") if header.format > 1 else pl.lit(None)
            rows = rows.with_columns(fold=folds.cast(tables.Count)).select(_COLUMNS)
        except (OSError, pl.exceptions.PolarsError) as error:
            raise InputError(f"{listing} is missing or damaged. It belongs with {path.name}: restore it.") from error
        return cls(header, rows.with_columns(unguarded(_NAMES)))

    def write(self, path: Path) -> None:
        with replacing(items_file(path), durable=True) as scratch:
            rows = self.rows if self.header.format > 1 else self.rows.drop("fold")
            rows.with_columns(guarded(_NAMES)).write_csv(scratch)
        write_json(path, self.header.model_dump(), durable=True)  # last, so that a header always has its items

    @property
    def items(self) -> pl.DataFrame:
        return self.rows.filter(pl.col("split") != FORMERLY_TEST)

    @property
    def ever_tested(self) -> pl.DataFrame:
        return self.rows.filter(_HELD_OUT).select(tables.CLIP).unique()


def items_file(header: Path) -> Path:
    return header.with_suffix(".items.csv")
