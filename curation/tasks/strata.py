"""Deal whole groups to the splits or folds, so that each gets its share of every class."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from curation.tasks.kinds.base import TaskKind

Counts = NDArray[np.float64]
_MOST_CLASSES = 50  # the commonest, where labels are free words
_RANGES = 5
_SWAPPED = 200  # the most kinds of group from each side whose exchange is tried at once
_DIGITS = 9
_RARE = 0.01  # of the pool; rarer labels are drawn as one class, or a small quota would never reach them


def strata_counts(pools: Sequence[tuple[pl.DataFrame, TaskKind | None]], groups: list[str]) -> tuple[Counts, Counts]:
    """For `deal`: each group's items in each stratum, and the strata's weights, by which all tasks count the same.

    A task's items are one stratum. Where its kind is given, each of its classes is another.
    """
    columns, weights = [], []
    largest = max(len(rows) for rows, _ in pools)
    for rows, kind in pools:
        placed = rows.select("answer", place=pl.col("group").replace_strict(groups, range(len(groups))))
        classes = _classes(placed, kind) if kind and len(rows) else []
        for places in filter(len, [placed["place"], *classes]):
            columns.append(np.bincount(places, minlength=len(groups)))
            weights.append(largest / len(rows) / len(places))
    return np.stack(columns, 1).astype(np.float64), np.array(weights)


def _classes(rows: pl.DataFrame, kind: TaskKind) -> list[pl.Series]:
    """The `place` of the items of each class. Numbers fall into ranges of equal size, and texts have no classes."""
    if kind.has_labels:
        answers = rows["answer"].unique()
        classes = pl.Series([kind.classes(answer) for answer in answers.to_list()], dtype=pl.List(pl.String))
        rows = rows.join(pl.DataFrame({"answer": answers, "class": classes}), on="answer").explode("class")
    else:
        number = pl.col("answer").list.first().cast(pl.Float64, strict=False)
        rows = rows.with_columns(((number.rank("min") - 1) * _RANGES // pl.len()).alias("class"))
    members = rows.drop_nulls("class").group_by("class").agg("place")
    return list(members.sort(-pl.col("place").list.len().cast(int), "class").head(_MOST_CLASSES)["place"])


def deal(counts: Counts, weights: Counts, shares: Sequence[float], settled: Sequence[int | None]) -> list[int]:
    """The part of each group. A row of `counts` is a group's items in each stratum; earlier rows win ties.

    This lowers a weighted chi-square: the sum over parts and strata of `weight * (items - due)^2 / share`. Large groups
    are placed first, and groups then move or change places while that helps. Those that are `settled` stay.
    """
    scaled, due = counts * np.sqrt(weights), np.array(shares)
    parts = np.array([-1 if part is None else part for part in settled], dtype=np.int64)
    free = np.flatnonzero(parts < 0)
    # What each part holds beyond its share of the groups placed so far.
    excess = np.stack([scaled[parts == part].sum(0) for part in range(len(due))])
    excess -= np.outer(due, excess.sum(0))
    for group in free[np.argsort(-counts[free].sum(1), kind="stable")]:
        row = scaled[group]
        excess -= np.outer(due, row)
        parts[group] = np.argmin(_rounded((2 * (excess * row).sum(1) + (row * row).sum()) / due))
        excess[parts[group]] += row
    for empty in sorted(set(range(len(due))) - set(parts.tolist())):
        if len(spare := free[np.bincount(parts)[parts[free]] > 1]):
            group = spare[np.argmin(counts[spare].sum(1))]
            excess[parts[group]] -= scaled[group]
            excess[empty] += scaled[group]
            parts[group] = empty
    kinds = np.unique(counts, axis=0, return_inverse=True)[1].ravel()
    pairs = [(one, other) for one in range(len(due)) for other in range(one)]
    while sum(_exchange(scaled, due, excess, parts, free, kinds, pair) for pair in pairs):
        pass
    return parts.tolist()


def _exchange(
    scaled: Counts,
    due: Counts,
    excess: Counts,
    parts: NDArray[np.int64],
    free: NDArray[np.intp],
    kinds: NDArray[np.intp],
    pair: tuple[int, int],
) -> bool:
    """Make the best move or swap between two parts, if any helps. Groups of one kind have the same counts."""
    one, other = pair
    members = [free[parts[free] == part] for part in pair]
    ours, theirs = (side[np.sort(np.unique(kinds[side], return_index=True)[1])[:_SWAPPED]] for side in members)
    nobody = np.zeros((1, scaled.shape[1]))  # a swap with nobody is a move
    given, taken = np.vstack([scaled[ours], nobody]), np.vstack([scaled[theirs], nobody])
    pull = 2 * (excess[other] / due[other] - excess[one] / due[one])
    distance = (given * given).sum(1)[:, None] + (taken * taken).sum(1) - 2 * given @ taken.T
    change = (given @ pull)[:, None] - taken @ pull + distance * (1 / due[one] + 1 / due[other])
    if (parts == one).sum() == 1:  # no part gives up its last group
        change[:, -1] = 0
    if (parts == other).sum() == 1:
        change[-1, :] = 0
    out, back = np.unravel_index(np.argmin(_rounded(change)), change.shape)
    if change[out, back] > -(10**-_DIGITS):
        return False
    parts[ours[out : out + 1]], parts[theirs[back : back + 1]] = other, one
    excess[one] -= given[out] - taken[back]
    excess[other] += given[out] - taken[back]
    return True


def _rounded(costs: Counts) -> Counts:
    """Processors differ in the last digits of a sum, and these must not break a tie."""
    return np.round(costs, _DIGITS)


def stratified_turns(usable: pl.DataFrame, balance: bool) -> pl.DataFrame:
    """Add `turn`: an order in which any number of the first rows keep the shares of the parts, and their classes.

    `usable` has `part`, `part_share` and `label`, and its preferred rows come first. Seats are apportioned as by
    Sainte-Laguë: to the classes within each part, and then to the parts.
    """
    common = pl.len().over("label") >= _RARE * pl.len()
    rows = usable.with_columns(stratum=pl.when(common | balance).then("label"))
    size = 1 if balance else pl.len().over("stratum")
    rows = rows.with_columns(turn=(pl.int_range(pl.len()).over("part", "stratum") + 0.5) / size).drop("stratum")
    return rows.with_columns(turn=(pl.col("turn").rank("ordinal").over("part") - 0.5) / pl.col("part_share"))
