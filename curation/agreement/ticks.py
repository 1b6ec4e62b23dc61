"""One vote that ticks several labels.

Where a question has one answer, such a vote is shared equally between its ticks.
"""

from collections.abc import Mapping

import polars as pl

# Reading a vote folds this sign to a plain semicolon, so no label that people write can hold it.
TICKS = "\N{FULLWIDTH SEMICOLON}"


def has_shared(values: pl.Series) -> bool:
    return values.dtype == pl.String and values.str.contains(TICKS, literal=True).any()


def by_tick(votes: pl.DataFrame, amount: str = "count", column: str = "value") -> pl.DataFrame:
    """A row for each tick, with its part of the vote's `amount`."""
    if not has_shared(votes[column]):
        return votes  # the usual case, which needs no lists
    ticks = votes.with_columns(pl.col(column).str.split(TICKS))
    return ticks.with_columns(pl.col(amount) / pl.col(column).list.len()).explode(column)


def renamed(vote: str, names: Mapping[str, str], joiner: str = TICKS) -> str:
    """Ticks that get the same name become one."""
    return joiner.join(sorted({names.get(tick, tick) for tick in vote.split(joiner)}))
