"""The numbers of each kind of chart. charts.html.j2 draws them as HTML, whose text keeps its size and its theme."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import polars as pl

UNKNOWN = "unknown"
_MOST_PARTS = 12  # as many as page.css has colours


@dataclass(frozen=True)
class Bars:
    kind: ClassVar[str] = "bars"
    title: str
    rows: Sequence[tuple[str, int]]


@dataclass(frozen=True)
class Grid:
    """A value, or None, for each row and column."""

    kind: str  # stacks of counts; dots from 0 to 1; shares from 0 to 1; deviations around 0
    title: str
    columns: list[str]
    rows: list[tuple[str, list[float | None]]]


Chart = Bars | Grid


def grid(kind: str, title: str, cells: pl.DataFrame, columns: Sequence[str] | None = None) -> Grid:
    """`cells` have a `row`, a `column` and a `value`. Without `columns`, both come in the order of the cells."""
    values = {(row, column): value for row, column, value in cells.select("row", "column", "value").iter_rows()}
    present = cells["column"].unique(maintain_order=True).to_list()
    shown = present if columns is None else [name for name in columns if name in present]
    rows = cells["row"].unique(maintain_order=True)
    return Grid(kind, title, shown, [(row, [values.get((row, column)) for column in shown]) for row in rows])


def stacks(title: str, cells: pl.DataFrame, order: Sequence[str] = ()) -> Grid:
    """The rarest columns become one, where there are more than colours."""
    totals = cells.group_by("column").agg(pl.sum("value")).sort("value", "column", descending=[True, False])
    common = totals["column"].head(_MOST_PARTS - (len(totals) > _MOST_PARTS)).to_list()
    named = pl.when(pl.col("column").is_in(common)).then("column").otherwise(pl.lit("others"))
    merged = cells.group_by("row", column=named, maintain_order=True).agg(pl.sum("value"))
    columns = dict.fromkeys([*order, *sorted(set(common) - {UNKNOWN}), "others", UNKNOWN])
    return grid("stacks", title, merged, list(columns))
