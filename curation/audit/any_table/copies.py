"""Which of a table's items are copies: those that ask the same about the same media, or in the same words."""

from dataclasses import dataclass

import polars as pl

from curation.audit.luck import is_luck
from curation.core import tables
from curation.core.spelling import as_votes

_LEAST_BYTES = 30  # many people say "What?", and are no copies of each other
_LEAST_WORDINGS = 30
_SURPLUS = 0.1  # of a split's short lines that recur in another, beyond what such lines do by themselves
_NO_WORDS = "add --text, --prompt or --media"
_SHARED_LINES = "items share their words by design or by chance, so only --media can tell copies"


@dataclass(frozen=True)
class Copies:
    rows: pl.DataFrame  # with `copy_of`, and a `group` that no guesser is both trained and tested on
    untold_within: str = ""  # why copies within a split cannot be told
    untold_across: str = ""


def find_copies(rows: pl.DataFrame) -> Copies:
    if rows["media_sha256"].count():
        # Rows that name one file with different words are different stretches of it.
        stretch = pl.when(pl.len().over("task", "split", "media") > 1).then("transcript")
        asked = pl.concat_str("media_sha256", "question", stretch, tables.OFFER, separator="\n", ignore_nulls=True)
        rows = rows.with_columns(asked=asked, comparable=pl.col("media_sha256").is_not_null())
        return Copies(_with_copies(rows, pl.col("media_sha256")))

    words = as_votes(pl.concat_str("question", "transcript", separator=" ", ignore_nulls=True))
    # Choices that were written for an item are part of its words.
    own_choices = pl.when(tables.OFFER.n_unique().over("task") > _LEAST_WORDINGS).then(tables.OFFER)
    rows = rows.with_columns(
        asked=pl.concat_str(words, tables.OFFER, separator="\n", ignore_nulls=True),
        length=pl.concat_str(words, own_choices, ignore_nulls=True).str.len_bytes(),
    )
    # Actors speak the same few lines with every emotion. Copies keep their answer.
    is_scripted = (pl.col("answer").n_unique().over("task", "asked") > 1).mean().over("task") > 0.5
    is_scripted &= 2 * pl.n_unique("asked").over("task") < pl.len().over("task")
    rows = rows.with_columns(scripted=is_scripted).with_columns(
        comparable=(pl.col("length") >= _LEAST_BYTES) & ~pl.col("scripted")
    )
    within = "" if 2 * rows["comparable"].sum() >= len(rows) else _SHARED_LINES if rows["length"].sum() else _NO_WORDS
    short = rows.filter(~pl.col("comparable"), pl.col("length") > 0)
    leaked, can_tell = _leaked_short_lines(short)
    rows = rows.with_columns(comparable=pl.col("comparable") | pl.col("asked").is_in(leaked))
    same_words = pl.when(pl.n_unique("asked").over("task") >= _LEAST_WORDINGS, ~pl.col("scripted")).then("asked")
    return Copies(_with_copies(rows, same_words), within, "" if can_tell else within)


def _leaked_short_lines(short: pl.DataFrame) -> tuple[list[str], bool]:
    """Short lines recur by themselves. How often they do within the largest split says how often they would across."""
    leaked: list[str] = []
    can_tell = False
    for own in short.partition_by("task"):
        largest, *others = sorted(own.partition_by("split"), key=len, reverse=True)
        recurring = int(largest["asked"].is_duplicated().sum())
        usual = (recurring + 1) / (len(largest) + 2)
        for split in others if usual < 0.5 else ():
            can_tell, shared = True, split["asked"].filter(split["asked"].is_in(largest["asked"].implode()))
            if len(shared) > (usual + _SURPLUS) * len(split) and not is_luck(
                len(shared) / len(split), usual, len(split)
            ):
                leaked += shared.to_list()
    return leaked, can_tell


def _with_copies(rows: pl.DataFrame, alike: pl.Expr) -> pl.DataFrame:
    repeated = pl.col("comparable") & (pl.len().over("asked") > 1)
    rows = rows.with_columns(copy_of=pl.when(repeated).then(pl.first("clip_id").over("asked")), alike=alike)
    first_alike = pl.when(pl.col("alike").is_not_null()).then(pl.first("clip_id").over("alike"))
    return rows.with_columns(group=pl.coalesce(first_alike, "copy_of", "clip_id"))
