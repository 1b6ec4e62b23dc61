"""Read a table of votes: a row for each clip and rater, and a column for each question."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import get_args

import polars as pl

from curation.agreement.ballots import NO_VOTE, VoteReader
from curation.core.errors import InputError, suggest
from curation.core.io.user_files import LINE, TableSource, column_name, first_row, place, read_table, require_filled
from curation.core.workspace.sources import RaterKind

MODALITIES = ["voice", "face", "audiovisual", "any"]


def read_votes(
    path: Path,
    multi_label: Collection[str],
    listed: Mapping[str, Collection[str]] = {},
    numeric: Collection[str] = (),
) -> pl.DataFrame:
    """One row for each vote, in lower case, with the line that it came from. The other arguments name questions."""
    table = read_table(path, ["id", "rater"], coded=lambda title: column_name(title) in numeric)
    for column, valid in (("modality", MODALITIES), ("rater_kind", get_args(RaterKind))):
        given = pl.col(column).str.to_lowercase() if column in table.columns else pl.lit(None, pl.String)
        table = table.with_columns(pl.when(~given.is_in(NO_VOTE)).then(given).alias(column))
        if row := first_row(table, ~pl.col(column).is_in(valid)):
            raise InputError(f"{place(path, row)}: '{row[column]}' is no {column}. {suggest(row[column], valid)}")
    index = ["id", "rater", "modality", "rater_kind", LINE]
    questions = [column for column in table.columns if column not in index and not column.startswith("_")]
    if not questions:
        raise InputError(f"{path} needs a column for each question, such as 'emotion', beside 'id' and 'rater'.")
    parts = (
        as_ballots(
            table.select(*index, question=pl.lit(name), value=name),
            VoteReader(name in multi_label, name in numeric, listed.get(name, ())),
        )
        for name in questions
    )
    votes = pl.concat(parts)
    require_filled(path, votes, ["id", "rater"])
    return once_each(path, votes.rename({"id": "clip_id"}), ["clip_id", "question", "modality", "rater"])


def as_ballots(cells: pl.DataFrame, reader: VoteReader) -> pl.DataFrame:
    """The rows whose `value` is a vote, with that vote in its one spelling."""
    written = cells["value"].drop_nulls().unique()
    read = pl.Series([reader(cell) for cell in written], dtype=pl.String)
    value = pl.col("value").replace_strict(written, read, default=None, return_dtype=pl.String)
    return cells.with_columns(value).drop_nulls("value")


def once_each(path: TableSource, votes: pl.DataFrame, key: list[str], hint: str = "") -> pl.DataFrame:
    """Count a repeated vote once, and refuse a rater's second answer."""
    votes = votes if votes[LINE].is_sorted() else votes.sort(LINE, maintain_order=True)
    # Comparing ten million votes by their texts takes gigabytes, so hashes first find the few that may repeat.
    hashes = votes.select(key).hash_rows()
    ordered = hashes.sort()
    alike = hashes.is_in(ordered.filter(ordered == ordered.shift()).implode())
    if not alike.any():
        return votes
    suspects = votes.with_row_index("_place").filter(alike)
    distinct = suspects.unique([*key, "value"], keep="first", maintain_order=True)
    if row := first_row(distinct, ~pl.struct(key).is_first_distinct()):
        question = f" for {row['question']}" if "question" in key else ""
        raise InputError(
            f"{place(path, row)}: '{row['rater']}' has already given '{row['clip_id']}' another answer{question}. "
            f"Keep one; several labels go in one cell, joined by ';'.{hint}"
        )
    return votes.filter(~alike | pl.int_range(pl.len()).is_in(distinct["_place"].implode()))
