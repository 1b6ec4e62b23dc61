"""Read a table of votes: a row for each clip and rater, and a column for each question."""

import re
import unicodedata
from collections.abc import Collection
from pathlib import Path
from typing import get_args

import polars as pl

from curation.core.errors import InputError, suggest
from curation.core.labels import STOPS, as_votes, fold_label
from curation.io.user_files import LINE, place, read_table, require_filled
from curation.workspace.sources import RaterKind

JOINER = ";"  # between the labels of one multi-label vote
MODALITIES = ["voice", "face", "audiovisual", "any"]
_KEY = ["clip_id", "question", "modality", "rater"]


def split_labels(text: str) -> list[str]:
    return sorted(set(map(fold_label, re.split(r"[;,|]", unicodedata.normalize("NFKC", text)))) - {""})


def read_votes(path: Path, multi_label: Collection[str]) -> pl.DataFrame:
    """One row for each vote, in lower case, with the line that it came from."""
    table = read_table(path, ["id", "rater"])
    for column, valid in (("modality", MODALITIES), ("rater_kind", get_args(RaterKind))):
        given = pl.col(column).str.to_lowercase() if column in table.columns else pl.lit(None, pl.String)
        table = table.with_columns(given.alias(column))
        for row in table.filter(~pl.col(column).is_in(valid)).head(1).to_dicts():
            raise InputError(f"{place(path, row)}: '{row[column]}' is no {column}. {suggest(row[column], valid)}")
    index = ["id", "rater", "modality", "rater_kind", LINE]
    questions = [column for column in table.columns if column not in index and not column.startswith("_")]
    if not questions:
        raise InputError(f"{path} needs a column for each question, such as 'emotion', beside 'id' and 'rater'.")
    votes = table.unpivot(questions, index=index, variable_name="question").drop_nulls("value")
    require_filled(path, votes, ["id", "rater"])
    return tidy_votes(path, votes.rename({"id": "clip_id"}), multi_label)


def tidy_votes(path: Path, votes: pl.DataFrame, multi_label: Collection[str]) -> pl.DataFrame:
    """Spell equal votes alike, and count a repeated one once."""
    value = as_votes(pl.col("value"))
    each = value.str.extract_all(r"[^;,| ](?:[^;,|]*[^;,| ])?").list.eval(pl.element().str.strip_chars_end(STOPS))
    as_set = each.list.unique().list.sort().list.join(JOINER)
    tidy = (
        votes.with_columns(value=pl.when(pl.col("question").is_in(list(multi_label))).then(as_set).otherwise(value))
        .filter(pl.col("value") != "")
        .sort(LINE, maintain_order=True)
        .unique([*_KEY, "value"], keep="first", maintain_order=True)
    )
    for row in tidy.filter(pl.int_range(pl.len()).over(_KEY) > 0).head(1).to_dicts():
        raise InputError(
            f"{place(path, row)}: '{row['rater']}' has already given '{row['clip_id']}' another answer for "
            f"{row['question']}. Keep one; several labels go in one cell, joined by ';'."
        )
    return tidy
