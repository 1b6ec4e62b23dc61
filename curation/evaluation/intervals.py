"""95% intervals that hold with few groups, because one speaker's or dialogue's items do not vary freely.

A score's interval is Clopper and Pearson's for the number of free items that it is worth, as Korn and Graubard made
it for surveys. That number comes from a jackknife that leaves out one group at a time. A score that is no share gets
Student's interval from the same jackknife, on a scale on which it has no limits.
"""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse, special

from curation.agreement.statistics import clopper_pearson

LEVEL = 0.05
FEWEST_GROUPS = 3
TOO_FEW_GROUPS = f"fewer than {FEWEST_GROUPS} speakers or dialogues cannot show how much a score varies between them"
# A few groups that all score near 0 or 1 look alike, and hide the rare group that does not. So items of one group are
# taken to be correlated at least this much, until the groups hold enough of both outcomes to show otherwise.
_CORRELATION = 0.3

Interval = list[float] | None  # None where there are too few groups
Bounds = tuple[float | None, float | None]  # a metric's least and greatest value; None is no limit
Floats = NDArray[np.float64]


class Groups:
    """The group of each item."""

    def __init__(self, names: pl.Series, correlation: float = _CORRELATION, level: float = LEVEL) -> None:
        self._correlation, self._level = correlation, level
        self.index = index = names.rank("dense").to_numpy() - 1  # groups are numbered in the order of their names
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
        return {name: self.mean_interval(scores[name].cast(pl.Float64).to_numpy()) for name in scores.columns}

    def jackknife_interval(self, score: float, without_each: Floats, bounds: Bounds, worth: float) -> Interval:
        """For any score, from its value without each group. A share counts as `worth` items at most."""
        if not np.isfinite(without_each).all():
            return None
        if bounds != (0, 1):
            return self._students_interval(score, without_each, bounds)
        low, high = self._interval(score, without_each, min(worth, self.sizes.sum()))
        # F1 is biased where a class has few items. The jackknife tells to which side, and that side is widened.
        bias = float((self.count - 1) * (without_each.mean() - score))
        return [max(low - max(bias, 0), 0.0), min(high - min(bias, 0), 1.0)]

    def pseudo_values(self, score: float, without_each: Floats) -> Floats:
        """What each group's items would score, if the score were a mean over items. For a mean, that is exact."""
        count = self.sizes.sum()
        values = (count * score - (count - self.sizes) * without_each) / self.sizes
        return np.asarray(values + score - np.average(values, weights=self.sizes))

    @property
    def _even_groups(self) -> float:
        """As many groups of equal size would say as much."""
        return float(self.sizes.sum() ** 2 / (self.sizes**2).sum())

    @property
    def _t(self) -> float:
        return float(special.stdtrit(max(self._even_groups - 1, 1), 1 - self._level / 2))

    def _variance(self, score: float, without_each: Floats) -> float:
        return float((self.count - 1) * np.mean((without_each - score) ** 2))

    def _students_interval(self, score: float, without_each: Floats, bounds: Bounds) -> list[float]:
        """On Fisher's z between two limits, and on the logarithm above one."""
        low, high = -np.inf if bounds[0] is None else bounds[0], np.inf if bounds[1] is None else bounds[1]
        reach = np.array([-1, 1]) * self._t * np.sqrt(self._variance(score, without_each))
        if not low < score < high or np.isinf(low):
            ends = np.clip(score + reach, low, high)
        elif np.isinf(high):
            ends = low + (score - low) * np.exp(np.minimum(reach / (score - low), 50))
        else:
            share = (score - low) / (high - low)
            ends = low + (high - low) * special.expit(special.logit(share) + reach / ((score - low) * (1 - share)))
        return [float(min(ends[0], score)), float(max(ends[1], score))]

    def mean_interval(self, scores: Floats) -> Interval:
        if self.why_no_intervals:
            return None
        count, mean = len(scores), float(scores.mean())
        without_each = (scores.sum() - self.totals(scores)) / (count - self.sizes)
        # Graded scores vary less than right and wrong do. Half an item is added for an outcome not yet seen.
        spread = (count * scores.var() + 0.5) / (count * max(mean * (1 - mean), 0) + 0.5)
        return self._interval(mean, without_each, count, spread)

    def _interval(self, score: float, without_each: Floats, items: float, spread: float = 1.0) -> list[float]:
        share = min(max(score, 0.0), 1.0)
        even_groups = self._even_groups
        correlation = self._correlation / (1 + (even_groups * min(share, 1 - share)) ** 2)
        free_items = 1 / (spread * (1 - correlation) / items + np.sqrt(spread) * correlation / even_groups)
        variance = self._variance(score, without_each)
        if 0 < share < 1 and variance:
            free_items = min(free_items, share * (1 - share) / variance)
        free_items *= (special.ndtri(self._level / 2) / self._t) ** 2
        low, high = clopper_pearson(free_items * share, free_items * (1 - share), self._level)
        return [float(min(low, score)), float(max(high, score))]
