"""The stored checks on raters, which are repeats and clips with known labels, and the answers to them."""

from pathlib import Path

import polars as pl

from curation.agreement import vote_store
from curation.core.tables import Row
from curation.core.workspace.layout import Workspace

REPEAT, KNOWN = "repeat", "known"
CHECK_COLUMNS = ["code", "question", "kind", "source", "clip_id", "expected"]  # a repeat expects the rater's own vote
_ANSWERS = ["code", "question", "rater", "value", "at"]  # a null `value` is an abstention


def check_files(workspace: Workspace) -> tuple[Path, Path]:
    """The checks that were handed out, and the answers to them."""
    return workspace.codes_file.with_name("_checks.csv"), workspace.codes_file.with_name("_check-answers.csv")


def add_answers(workspace: Workspace, answers: list[Row]) -> list[Row]:
    """Store those that are later than what is stored, and give them."""
    if not answers:
        return []
    path = check_files(workspace)[1]
    stored = vote_store.read_stored(path, _ANSWERS)
    held = {(code, question, rater.lower()): at for code, question, rater, _, at in _latest(stored.rows).iter_rows()}
    new = [a for a in answers if float(a["at"]) > held.get((a["code"], a["question"], a["rater"].lower()), -1)]
    if new:
        rows = pl.DataFrame([{name: a[name] for name in _ANSWERS} for a in new], dict.fromkeys(_ANSWERS, pl.String))
        vote_store.write_stored(path, pl.concat([stored.rows, rows], how="diagonal"), stored.titles)
    return new


def answered_checks(workspace: Workspace) -> pl.DataFrame:
    """Each rater's latest answer to each check, with what the check is."""
    answers = _latest(vote_store.read_stored(check_files(workspace)[1], _ANSWERS).rows)
    return answers.join(read_checks(workspace), on=["code", "question"])


def read_checks(workspace: Workspace) -> pl.DataFrame:
    return vote_store.read_stored(check_files(workspace)[0], CHECK_COLUMNS).rows.select(CHECK_COLUMNS)


def _latest(answers: pl.DataFrame) -> pl.DataFrame:
    key = ["code", "question", "rater"]
    timed = answers.select(_ANSWERS).drop_nulls(key).with_columns(pl.col("at").cast(float, strict=False).fill_null(0))
    return timed.sort("at", maintain_order=True).unique(key, keep="last")
