"""A version's lock: enough to name, compare and verify its items, and nothing that a source withholds.

It is two files: `<name>.json`, and `<name>.items.csv` with a line for each item.
"""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import polars as pl
from pydantic import BaseModel, Field

from curation.core import tables
from curation.core.errors import InputError
from curation.core.files import replacing, write_json
from curation.core.io.guarded_csv import guarded, unguarded
from curation.release.fingerprint import PARTS, part_digests, transcript_digests, transcripts_digest
from curation.release.info import ReleaseInfo, read_stored
from curation.release.reader import DESCRIPTIONS, Release, locate
from curation.tasks import ids

FORMAT = 3  # 2 brought folds, and 3 codes for clip ids and tasks that stand apart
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
    own_protocols: list[str] = Field(default_factory=list)  # the tasks that stand apart
    toolkit: str
    sources: dict[str, dict[str, Any]]
    settings: dict[str, Any]
    models: dict[str, str]
    files: dict[str, str]  # SHA-256 of each file of the published edition


@dataclass(frozen=True)
class Lock:
    header: LockHeader
    rows: pl.DataFrame
    clips: pl.DataFrame | None = None  # with their files' hashes, where it was made from a build. Never stored

    @classmethod
    def of(cls, release: Release) -> "Lock":
        """The lock that an edition carries, or a new one for a curator's own build."""
        if release.info.edition != "local":
            return cls.read(release.folder / FILE)
        return cls.of_items(release.info, release.items)

    @classmethod
    def of_items(cls, info: ReleaseInfo, items: pl.DataFrame, tested: pl.DataFrame | None = None) -> "Lock":
        """`tested` is what earlier versions had in test, as in `ever_tested`. The lock passes it on."""
        # A digest of a withheld answer is safe only where the media's hash, which is not published, goes into it.
        safe = ~pl.col("source").is_in(info.closed_sources) | pl.col("media_sha256").is_not_null()
        rows = items.with_columns(*part_digests(items), transcript_digests(items))
        rows = rows.with_columns(pl.when(safe).then(pl.col(_DIGESTS)))
        own_protocols = [name for name, task in info.tasks.items() if task.own_protocol]
        if tested is not None:
            gone = tested.unique().join(_tested(rows, own_protocols), on=tested.columns, how="anti", nulls_equal=True)
            rows = pl.concat([rows.select(_COLUMNS), gone.with_columns(split=pl.lit(FORMERLY_TEST))], how="diagonal")
        header = LockHeader(
            format=FORMAT,
            own_protocols=own_protocols,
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
        return cls(header, _in_order(rows.select(_COLUMNS)), items.select(*tables.CLIP, "media_sha256"))

    @classmethod
    def open(cls, location: str | Path) -> "Lock":
        """From a lock's own file, a release's folder, or `org/name@version`."""
        if Path(location).is_file() or str(location).endswith(".json"):
            return cls.read(Path(location))
        return cls.of(Release.open(locate(location, DESCRIPTIONS)))

    @classmethod
    def read(cls, path: Path) -> "Lock":
        header, listing = read_stored(path, LockHeader, FORMAT), items_file(path)
        try:
            rows = _in_current_format(pl.read_csv(listing.read_bytes(), infer_schema=False), header)
        except (OSError, pl.exceptions.PolarsError) as error:
            raise InputError(f"{listing} is missing or damaged. It belongs with {path.name}: restore it.") from error
        return cls(header, rows.with_columns(unguarded(_NAMES)))

    def write(self, path: Path) -> None:
        with replacing(items_file(path), durable=True) as scratch:
            self.rows.with_columns(guarded(_NAMES)).write_csv(scratch)
        write_json(path, self.header.model_dump(), durable=True)  # last, so that a header always has its items

    @property
    def items(self) -> pl.DataFrame:
        return self.rows.filter(pl.col("split") != FORMERLY_TEST)

    @property
    def ever_tested(self) -> pl.DataFrame:
        """The clips that this version or an earlier one held out. `task` is null unless that task stood apart."""
        return _tested(self.rows, self.header.own_protocols)

    def binding(self, task: str, stands_apart: bool) -> Self:
        """Only the past that a task is held to: its own and, unless it stands apart, that of the pooled tasks."""
        is_pooled = _task_if_apart(self.header.own_protocols).is_null()
        return replace(self, rows=self.rows.filter((pl.col("task") == task) | (is_pooled & (not stands_apart))))

    def coded(self, clips: pl.DataFrame, sources: list[str]) -> Self:
        """With codes for the clip ids of `sources`, and in their order: the ids' own would group them by label."""
        reply = pl.when(~pl.col("source").is_in(sources)).then("answer_clip")
        return replace(self, rows=_in_order(ids.coded(self.rows, clips, sources).with_columns(reply)))

    def decoded(self, clips: pl.DataFrame | None) -> Self:
        """With the real ids of those among `clips` that it holds as codes."""
        return self if clips is None else replace(self, rows=ids.decoded(self.rows, clips))


def _in_current_format(rows: pl.DataFrame, header: LockHeader) -> pl.DataFrame:
    """Up to version 0.3.0 a lock had no digests of transcripts, and format 1 has no folds."""
    absent = {"transcript": not header.transcripts, "fold": header.format == 1}
    rows = rows.with_columns(pl.lit(None, pl.String).alias(name) for name, is_absent in absent.items() if is_absent)
    return rows.select(_COLUMNS).cast({"fold": tables.Count})


def _in_order(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.sort("task", *tables.CLIP, nulls_last=True)


def _task_if_apart(own_protocols: list[str]) -> pl.Expr:
    """A row that is `formerly_test` has a task only if that one stood apart."""
    return pl.when(pl.col("task").is_in(own_protocols) | (pl.col("split") == FORMERLY_TEST)).then("task")


def _tested(rows: pl.DataFrame, own_protocols: list[str]) -> pl.DataFrame:
    return rows.filter(_HELD_OUT).select(_task_if_apart(own_protocols), *tables.CLIP).unique()


def items_file(header: Path) -> Path:
    return header.with_suffix(".items.csv")
