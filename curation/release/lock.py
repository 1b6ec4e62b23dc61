"""A version's lock: enough to name, compare and verify its items, and nothing that a source withholds.

It is two files: `<name>.json`, and `<name>.items.csv` with a line for each item.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl
from pydantic import BaseModel, Field

from curation.core import tables
from curation.core.errors import InputError
from curation.core.files import replacing, write_json
from curation.release.fingerprint import PARTS, part_digests
from curation.release.info import ReleaseInfo, read_stored
from curation.release.reader import Release, locate

FORMAT = 1
FILE = "lock.json"  # within an edition
FORMERLY_TEST = "formerly_test"  # in place of a split: a clip that some earlier version tested on
_TESTED = ["test", FORMERLY_TEST]
_COLUMNS = ["task", "split", "id", *tables.CLIP, "answer_clip", "digest", *PARTS]


class LockHeader(BaseModel):
    format: int = FORMAT
    benchmark: str
    version: str = Field(pattern=r"^\d+\.\d+\.\d+$")
    fingerprint: str
    splits: dict[str, dict[str, str]]  # the fingerprint of each split of each task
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
    def of_items(cls, info: ReleaseInfo, items: pl.DataFrame, earlier: Iterable["Lock"] = ()) -> "Lock":
        """`earlier` locks pass on which clips have ever been in test."""
        # A digest of a withheld answer is safe only where the media's hash, which is not published, goes into it.
        secret = [name for name, source in info.sources.items() if source.license.share == "ids"]
        safe = ~pl.col("source").is_in(secret) | pl.col("media_sha256").is_not_null()
        rows = items.with_columns(part_digests(items)).with_columns(pl.when(safe).then(pl.col("digest", *PARTS)))
        for lock in earlier:
            gone = lock.ever_tested.join(rows.filter(pl.col("split").is_in(_TESTED)), on=tables.CLIP, how="anti")
            rows = pl.concat([rows.select(_COLUMNS), gone.with_columns(split=pl.lit(FORMERLY_TEST))], how="diagonal")
        header = LockHeader(
            **info.model_dump(include={"benchmark", "version", "fingerprint", "toolkit", "settings", "models"}),
            splits=info.split_fingerprints,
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
            rows = pl.read_csv(listing.read_bytes(), infer_schema=False, columns=_COLUMNS)
        except (OSError, pl.exceptions.PolarsError) as error:
            raise InputError(f"{listing} is missing or damaged. It belongs with {path.name}: restore it.") from error
        return cls(header, rows.with_columns(pl.col(*tables.CLIP, "answer_clip").str.strip_prefix("'")))

    def write(self, path: Path) -> None:
        # An apostrophe keeps a corpus's name from being run as a formula by a spreadsheet.
        inert = pl.col(*tables.CLIP, "answer_clip").str.replace(r"^([=+\-@\t\r'])", "'$1")
        with replacing(items_file(path)) as scratch:
            self.rows.with_columns(inert).write_csv(scratch)
        write_json(path, self.header.model_dump())  # last, so that a header always has its items

    @property
    def items(self) -> pl.DataFrame:
        return self.rows.filter(pl.col("split") != FORMERLY_TEST)

    @property
    def ever_tested(self) -> pl.DataFrame:
        return self.rows.filter(pl.col("split").is_in(_TESTED)).select(tables.CLIP).unique()


def items_file(header: Path) -> Path:
    return header.with_suffix(".items.csv")
