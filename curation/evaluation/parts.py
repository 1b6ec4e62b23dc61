"""A task's parts, which are its folds or else its splits, and what blind guessers reach on one.

The audit reads these without loading the libraries that measure them.
"""

from typing import TypedDict

import polars as pl

from curation.tasks.kinds.base import TaskKind

PART = pl.coalesce(pl.format("fold {}", "fold"), "split").alias("part")
_MOST_LABEL_SETS = 8


class EvenScore(TypedDict):
    """What a guesser would score if every class were as common as any other."""

    score: float
    chance: float
    error: float  # the standard error of a random guess's score


class PartScores(TypedDict):
    items: int
    distinct: int  # copies count once
    chance: float
    constant: float  # the best constant answer's score
    answers: list[list[str]]  # that answer, for each set of choices
    place: int | None  # or its place among the choices, where each item has its own
    guessers: dict[str, float]
    even: dict[str, EvenScore]


def has_own_choices(items: pl.DataFrame, kind: TaskKind) -> bool:
    """Whether choices are written or drawn for each item, and are no list of classes that a corpus's items share."""
    if not kind.has_labels or kind.several_questions:
        return False
    sets = items["choices"].unique().list.sort().n_unique()
    return sets > max(3, items["corpus"].n_unique()) and (sets > _MOST_LABEL_SETS or 3 * sets > len(items))
