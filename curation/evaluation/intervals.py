"""95% intervals that hold with few groups, because one speaker's or dialogue's items do not vary freely.

A score's interval is Clopper and Pearson's for the number of free items that it is worth, as Korn and Graubard made
it for surveys. That number comes from a jackknife that leaves out one group at a time.
"""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse, special

LEVEL = 0.05
FEWEST_GROUPS = 3
TOO_FEW_GROUPS = f"fewer than {FEWEST_GROUPS} speakers or dialogues cannot show how much a score varies between them"
# A few groups that all score near 0 or 1 look alike, and hide the rare group that does not. So items of one group are
# taken to be correlated at least this much, until the groups hold enough of both outcomes to show otherwise.
_CORRELATION = 0.3

Interval = list[float] | None  # None where there are too few groups
Floats = NDArray[np.float64]


class Groups:
    """The group of each item."""

    def __init__(self, names: pl.Series, correlation: float = _CORRELATION) -> None:
        self._correlation = correlation
        index = names.rank("dense").to_numpy() - 1
        self._members = sparse.csr_array((np.ones(len(index)), (index, np.arange(len(index)))))
        self.sizes = np.bincount(index).astype(float)
        self.count = len(self.sizes)

    @property
    def why_no_intervals(self) -> str | None:
        return TOO_FEW_GROUPS if self.count < FEWEST_GROUPS else None

    def totals(self, values: Any) -> Floats:
        """The column sums of an item-by-column matrix in each group."""
        sums = self._members @ values
        return np.asarray(sums.toarray() if sparse.issparse(sums) else sums)

    def mean_intervals(self, scores: pl.DataFrame) -> dict[str, Interval]:
        """For the mean of each column. Scores run from 0 to 1."""
        return {name: self._mean_interval(scores[name].cast(pl.Float64).to_numpy()) for name in scores.columns}

    def f1_intervals(self, truth: Any, guess: Any) -> dict[str, Interval]:
        """From sparse item-by-class indicators."""
        counts = [self.totals(matrix) for matrix in (truth.multiply(guess), truth, guess)]
        hits, support, claimed = whole = [by_group.sum(axis=0) for by_group in counts]
        scores = _f1s(hits, support, claimed)
        if self.why_no_intervals:
            return dict.fromkeys(scores)
        without_each = _f1s(*(total - by_group for total, by_group in zip(whole, counts, strict=True)))
        # Macro F1 gives a rare class the weight of a common one, so it rests on fewer items.
        class_sizes = (support + claimed)[support + claimed > 0] / 2
        items = {"macro_f1": len(class_sizes) / np.mean(1 / class_sizes), "weighted_f1": self.sizes.sum()}
        intervals: dict[str, Interval] = {}
        for name, score in scores.items():
            low, high = self._interval(float(score), without_each[name], min(items[name], self.sizes.sum()))
            # F1 is biased where a class has few items. The jackknife tells to which side, and that side is widened.
            bias = float((self.count - 1) * (without_each[name].mean() - score))
            intervals[name] = [max(low - max(bias, 0), 0.0), min(high - min(bias, 0), 1.0)]
        return intervals

    def _mean_interval(self, scores: Floats) -> Interval:
        if self.why_no_intervals:
            return None
        count, mean = len(scores), float(scores.mean())
        without_each = (scores.sum() - self.totals(scores)) / (count - self.sizes)
        # Graded scores vary less than right and wrong do. Half an item is added for an outcome not yet seen.
        spread = (count * scores.var() + 0.5) / (count * max(mean * (1 - mean), 0) + 0.5)
        return self._interval(mean, without_each, count, spread)

    def _interval(self, score: float, without_each: Floats, items: float, spread: float = 1.0) -> list[float]:
        share = min(max(score, 0.0), 1.0)
        even_groups = self.sizes.sum() ** 2 / (self.sizes**2).sum()  # as many of equal size would say as much
        correlation = self._correlation / (1 + (even_groups * min(share, 1 - share)) ** 2)
        free_items = 1 / (spread * (1 - correlation) / items + np.sqrt(spread) * correlation / even_groups)
        variance = (self.count - 1) * np.mean((without_each - score) ** 2)
        if 0 < share < 1 and variance:
            free_items = min(free_items, share * (1 - share) / variance)
        freedom = max(even_groups - 1, 1)
        free_items *= (special.ndtri(LEVEL / 2) / special.stdtrit(freedom, LEVEL / 2)) ** 2
        right, wrong = free_items * share, free_items * (1 - share)
        low = special.betaincinv(right, wrong + 1, LEVEL / 2) if right else 0.0
        high = special.betaincinv(right + 1, wrong, 1 - LEVEL / 2) if wrong else 1.0
        return [float(min(low, score)), float(max(high, score))]


def _f1s(hits: Floats, support: Floats, claimed: Floats) -> dict[str, Floats]:
    """Classes are the last axis."""
    f1 = 2 * hits / np.maximum(support + claimed, 1)
    return {
        "macro_f1": f1.sum(axis=-1) / np.maximum((support + claimed > 0).sum(axis=-1), 1),
        "weighted_f1": (f1 * support).sum(axis=-1) / np.maximum(support.sum(axis=-1), 1),
    }
