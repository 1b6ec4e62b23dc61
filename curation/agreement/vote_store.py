"""votes/: what was handed out and what came back. It lies outside the build, and belongs in git."""

from collections.abc import Mapping
from pathlib import Path

import polars as pl
from filelock import FileLock

from curation.core.errors import InputError
from curation.io.guarded_csv import unguarded, write_csv
from curation.io.user_files import LINE, read_table, require_filled
from curation.workspace.layout import Workspace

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
    answers = _read(path, ANSWERS)
    require_filled(path, answers, ANSWER)
    require_filled(path, answers.filter(pl.col("abstained").is_null()), ["value"])
    return answers.with_columns(pl.when(pl.col("abstained").is_null()).then(pl.col("value").str.to_lowercase()))


def standing(answers: pl.DataFrame) -> pl.DataFrame:
    """Each rater's last answer."""
    return answers.unique(ANSWER, keep="last", maintain_order=True)


def add_answers(path: Path, answers: pl.DataFrame) -> None:
    abstained = pl.when(pl.col("value").is_null()).then(pl.lit("yes"))
    _write(
        path,
        pl.concat(part.with_columns(abstained=abstained).select(ANSWERS) for part in (read_answers(path), answers)),
    )


def read_codes(path: Path) -> Mapping[str, tuple[str, str]]:
    """The source and clip behind each code that raters have seen. A later build may no longer find that clip."""
    return {code: (source, clip_id) for code, source, clip_id in _read(path, CODES).select(CODES).iter_rows()}


def add_codes(path: Path, clips: pl.DataFrame) -> None:
    known = _read(path, CODES).select(CODES)
    _write(path, pl.concat([known, clips.select(CODES)]).unique("code").sort("source", "clip_id"))


def _read(path: Path, columns: list[str]) -> pl.DataFrame:
    if not path.exists():
        return pl.DataFrame(schema={**dict.fromkeys(columns, pl.String), LINE: pl.Int64})
    versions = read_table(path, ["format"])["format"].cast(pl.Int64, strict=False)
    if (versions > FORMAT).any():
        raise InputError(f"{path} was written by a later mme-emotion. Upgrade this one.")
    return read_table(path, columns).select(*(unguarded(pl.col(name)) for name in columns), LINE)


def _write(path: Path, rows: pl.DataFrame) -> None:
    write_csv(path, rows.with_columns(format=pl.lit(FORMAT)))
