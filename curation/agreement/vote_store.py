"""votes/: what was handed out and what came back. It lies outside the build, and belongs in git."""

from collections.abc import Iterable
from pathlib import Path

import polars as pl
from filelock import FileLock

from curation.core.errors import InputError, some
from curation.core.files import flush
from curation.core.io.guarded_csv import csv_bytes, unguarded
from curation.core.io.outputs import scratch_folder
from curation.core.io.user_files import LINE, Header, Sheet, only_sheet, read_sheets, require_filled
from curation.core.tables import Row
from curation.core.workspace.layout import Workspace

FORMAT = 2
ANSWER = ["clip_id", "question", "modality", "rater"]  # a later row with the same replaces an earlier one
# A null `value` is an abstention, and a null `rater_kind` is the source's. An answer is `timed_by` a page or a file.
ANSWERS = [*ANSWER, "value", "abstained", "rater_kind", "file", "file_digest", "answered_at", "timed_by"]
CODES = ["code", "source", "clip_id", "folder"]  # a row for each round that holds the clip
CHECKS = ["code", "question", "kind", "source", "clip_id", "expected"]  # a repeat expects the rater's own vote
CHECK_ANSWERS = ["code", "question", "rater", "value", "at"]  # `at` is in seconds since 1970
REPEAT, KNOWN = "repeat", "known"  # the kinds of check
_SINCE_FORMAT_2 = ["answered_at", "timed_by", "folder"]


def lock(workspace: Workspace) -> FileLock:
    """Held from reading these files to writing them, so that two imports at once lose nothing."""
    return FileLock(workspace.build / "votes.lock")


def check_files(workspace: Workspace) -> tuple[Path, Path]:
    """The checks on raters that were handed out, and the answers to them."""
    return workspace.codes_file.with_name("_checks.csv"), workspace.codes_file.with_name("_check-answers.csv")


def read_answers(path: Path) -> pl.DataFrame:
    """Every answer that was ever imported, in the order of the imports."""
    answers = _load(path, ANSWERS).rows.select(*ANSWERS, LINE)
    require_filled(path, answers, ANSWER)
    require_filled(path, answers.filter(pl.col("abstained").is_null()), ["value"])
    return answers.with_columns(pl.when(pl.col("abstained").is_null()).then(pl.col("value").str.to_lowercase()))


def latest_answers(path: Path) -> pl.DataFrame:
    """The answers that hold. An import stores none that is older than a stored one, so they are the last rows."""
    return read_answers(path).unique(ANSWER, keep="last", maintain_order=True)


def read_codes(workspace: Workspace) -> pl.DataFrame:
    """The source and clip behind each code that raters have seen. A later build may no longer find that clip."""
    return _load(workspace.codes_file, CODES).rows.select(CODES)


def read_checks(workspace: Workspace) -> pl.DataFrame:
    return _load(check_files(workspace)[0], CHECKS).rows.select(CHECKS)


def latest_check_answers(workspace: Workspace) -> pl.DataFrame:
    key, answers = CHECK_ANSWERS[:3], _load(check_files(workspace)[1], CHECK_ANSWERS).rows.select(CHECK_ANSWERS)
    timed = answers.drop_nulls(key).with_columns(pl.col("at").cast(float, strict=False).fill_null(0))
    return timed.sort("at", maintain_order=True).unique(key, keep="last")


def append(path: Path, columns: list[str], rows: Iterable[Row], key: list[str] | None = None) -> None:
    """Add rows to a file, but none whose `key` it has."""
    new = pl.DataFrame([{name: row[name] for name in columns} for row in rows], dict.fromkeys(columns, pl.String))
    if new.is_empty():
        return
    stored = _load(path, columns)
    both = pl.concat([stored.rows, new], how="diagonal").with_columns(format=pl.lit(FORMAT))
    both = both.unique(key, keep="first", maintain_order=True) if key else both
    header = pl.DataFrame({"title": list(stored.titles.values())}).select(unguarded(pl.col("title")))["title"]
    # No rebuild can make these files again, so they reach the disk before they take the old ones' place.
    path = path.resolve()
    with scratch_folder(path.parent) as scratch:
        (written := scratch / path.name).write_bytes(csv_bytes(both.select(list(stored.titles)), header.to_list()))
        flush(written)
        written.replace(path)
        flush(path.parent)


def _load(path: Path, columns: list[str]) -> Sheet:
    """A stored file of any format, as the current one, with the columns that a curator has added."""
    if not path.exists():
        titles = {name: name for name in [*columns, "format"]}
        return Sheet(pl.DataFrame(schema={**dict.fromkeys(titles, pl.String), LINE: pl.Int64}), titles)
    table = only_sheet(path, read_sheets(path, [Header(["format"])]))
    if (table.rows["format"].cast(pl.Int64, strict=False) > FORMAT).any():
        raise InputError(f"{path} was written by a later mme-emotion. Upgrade this one.")
    absent = [name for name in columns if name not in table.titles]
    if lost := [name for name in absent if name not in _SINCE_FORMAT_2]:
        raise InputError(f"{path} has lost the column(s) {some(lost)}. Restore the file from git.")
    rows = table.rows.with_columns(unguarded(pl.col(pl.String)), **dict.fromkeys(absent, pl.lit(None, pl.String)))
    table = Sheet(rows, table.titles | {name: name for name in absent})
    table.require_distinct(path, columns)
    return table
