"""votes/: what was handed out and what came back. It lies outside the build, and belongs in git."""

from collections.abc import Mapping
from pathlib import Path

import polars as pl
from filelock import FileLock

from curation.core.errors import InputError, some
from curation.core.files import flush
from curation.core.io.guarded_csv import csv_bytes, unguarded
from curation.core.io.outputs import scratch_folder
from curation.core.io.user_files import LINE, Header, Titled, only_sheet, read_sheets, require_filled
from curation.core.workspace.layout import Workspace

FORMAT = 1
ANSWER = ["clip_id", "question", "modality", "rater"]  # a later row with the same replaces an earlier one
# A null `value` is an abstention, and a null `rater_kind` is the source's.
ANSWERS = [*ANSWER, "value", "abstained", "rater_kind", "file", "file_digest"]
CODES = ["code", "source", "clip_id"]


def lock(workspace: Workspace) -> FileLock:
    """Held from reading these files to writing them, so that two imports at once lose nothing."""
    return FileLock(workspace.build / "votes.lock")


def read_answers(path: Path) -> pl.DataFrame:
    """Every answer that was ever imported, the earliest first."""
    answers = read_stored(path, ANSWERS).rows.select(*ANSWERS, LINE)
    require_filled(path, answers, ANSWER)
    require_filled(path, answers.filter(pl.col("abstained").is_null()), ["value"])
    return answers.with_columns(pl.when(pl.col("abstained").is_null()).then(pl.col("value").str.to_lowercase()))


def standing(answers: pl.DataFrame) -> pl.DataFrame:
    """Each rater's last answer."""
    return answers.unique(ANSWER, keep="last", maintain_order=True)


def add_answers(path: Path, answers: pl.DataFrame) -> None:
    abstained = pl.when(pl.col("value").is_null()).then(pl.lit("yes"))
    known = read_stored(path, ANSWERS)
    new = answers.with_columns(abstained=abstained).select(ANSWERS)
    write_stored(path, pl.concat([known.rows, new], how="diagonal"), known.titles)


def read_codes(path: Path) -> Mapping[str, tuple[str, str]]:
    """The source and clip behind each code that raters have seen. A later build may no longer find that clip."""
    return {
        code: (source, clip_id) for code, source, clip_id in read_stored(path, CODES).rows.select(CODES).iter_rows()
    }


def add_codes(path: Path, clips: pl.DataFrame) -> None:
    known = read_stored(path, CODES)
    rows = pl.concat([known.rows, clips.select(CODES)], how="diagonal").unique("code", keep="first")
    write_stored(path, rows.sort("source", "clip_id"), known.titles)


def read_stored(path: Path, columns: list[str]) -> Titled:
    """With the columns that a curator has added."""
    if not path.exists():
        titles = {name: name for name in [*columns, "format"]}
        return Titled(pl.DataFrame(schema={**dict.fromkeys(titles, pl.String), LINE: pl.Int64}), titles)
    table = only_sheet(path, read_sheets(path, [Header(["format"])]))
    if (table.rows["format"].cast(pl.Int64, strict=False) > FORMAT).any():
        raise InputError(f"{path} was written by a later mme-emotion. Upgrade this one.")
    if lost := [name for name in columns if name not in table.titles]:
        raise InputError(f"{path} has lost the column(s) {some(lost)}. Restore the file from git.")
    table.require_distinct(path, columns)
    return Titled(table.rows.with_columns(unguarded(pl.col(pl.String))), table.titles)


def write_stored(path: Path, rows: pl.DataFrame, titles: Mapping[str, str]) -> None:
    """No rebuild can make these files again, so they reach the disk before they take the old ones' place."""
    path = path.resolve()
    header = pl.DataFrame({"title": list(titles.values())}).select(unguarded(pl.col("title")))["title"]
    content = csv_bytes(rows.with_columns(format=pl.lit(FORMAT)).select(list(titles)), header.to_list())
    with scratch_folder(path.parent) as scratch:
        (new := scratch / path.name).write_bytes(content)
        flush(new)
        new.replace(path)
        flush(path.parent)
