"""Rows stay in their table when a task cannot use them, and carry the reason."""

import polars as pl

from curation.core import tables

USABLE = pl.col("reason").is_null()
SHORTCUT = "shortcut"  # the reason of a clip that `without_shortcuts` leaves out
CANDIDATE = USABLE | pl.col("reason").is_in([SHORTCUT, "over_quota", "class_balance"])  # selection could have taken it


def rule_out(
    rows: pl.DataFrame, when: pl.Expr, stage: str, reason: str | pl.Expr, detail: str | pl.Expr
) -> pl.DataFrame:
    """Record a reason on the rows that meet `when`, unless the same or an earlier stage has ruled them out."""
    earlier = tables.STAGES[: tables.STAGES.index(stage) + 1]
    applies = when.fill_null(False) & ~pl.col("stage").is_in(earlier).fill_null(False)
    values = {"stage": stage, "reason": reason, "detail": detail}
    return rows.with_columns(
        pl.when(applies).then(pl.lit(value) if isinstance(value, str) else value).otherwise(name).alias(name)
        for name, value in values.items()
    )
