"""A metric's value on some items, in a form that also gives it for a part of them."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from curation.evaluation.intervals import Bounds, Floats, Groups, Interval
from curation.evaluation.metrics.answers import Answers

Positions = NDArray[np.intp]
_MOST_RECOMPUTED = 20_000_000  # items times groups


class Measure(ABC):
    @property
    @abstractmethod
    def value(self) -> float:
        """NaN where it is undefined on these items."""

    @abstractmethod
    def take(self, positions: Positions) -> "Measure": ...

    @abstractmethod
    def without_each(self, groups: Groups) -> Floats:
        """The value with each group left out in turn."""

    @abstractmethod
    def weighted(self, weights: Floats) -> float:
        """The value if each item counted this much."""

    @property
    def worth(self) -> float:
        """As how many items it counts at most."""
        return np.inf

    def interval(self, groups: Groups, bounds: Bounds) -> Interval:
        if groups.why_no_intervals:
            return None
        return groups.jackknife_interval(self.value, self.without_each(groups), bounds, self.worth)


@dataclass(frozen=True)
class OfTotals(Measure):
    """A function of the column sums of `parts`, which has a row for each item. So leaving a group out is cheap."""

    parts: Any  # dense or sparse
    function: Callable[[Floats], Any]  # the sums are its last axis
    class_sizes: Callable[[Floats], Floats] | None = None  # for a metric that gives each class the same weight

    @property
    def _totals(self) -> Floats:
        return np.asarray(self.parts.sum(axis=0), dtype=float)

    def _of(self, totals: Floats) -> Any:
        with np.errstate(invalid="ignore", divide="ignore"):
            return self.function(totals)

    @property
    def value(self) -> float:
        return float(self._of(self._totals))

    @property
    def worth(self) -> float:
        """A rare class has the weight of a common one, so the metric rests on fewer items."""
        if not self.class_sizes:
            return np.inf
        sizes = self.class_sizes(self._totals)
        return float(np.count_nonzero(sizes) / np.mean(1 / sizes[sizes > 0]))

    def take(self, positions: Positions) -> Measure:
        return replace(self, parts=self.parts[positions])

    def weighted(self, weights: Floats) -> float:
        return float(self._of(weights / weights.min() @ self.parts))

    def without_each(self, groups: Groups) -> Floats:
        return np.asarray(self._of(self._totals - groups.totals(self.parts)))


class Mean(OfTotals):
    """Of a score for each item."""

    def __init__(self, scores: ArrayLike) -> None:
        self.scores = np.asarray(scores, dtype=float)
        super().__init__(np.column_stack([self.scores, np.ones(len(self.scores))]), ratio)

    def take(self, positions: Positions) -> Measure:
        return Mean(self.scores[positions])

    def interval(self, groups: Groups, bounds: Bounds) -> Interval:
        return groups.mean_interval(self.scores) if bounds == (0, 1) else super().interval(groups, bounds)


def ratio(totals: Floats) -> Any:
    return totals[..., 0] / totals[..., 1]


def mean_where(scores: ArrayLike, counted: ArrayLike) -> Measure:
    """The mean over only some items."""
    return OfTotals(np.column_stack([np.where(counted, scores, 0), counted]).astype(float), ratio)


@dataclass(frozen=True)
class Recomputed(Measure):
    """Any function of a task's answers. It is called again for each part."""

    function: Callable[[Answers], float]
    answers: Answers

    @property
    def value(self) -> float:
        return self.function(self.answers)

    def take(self, positions: Positions) -> Measure:
        return replace(self, answers=self.answers.take(positions))

    def weighted(self, weights: Floats) -> float:
        """Each item is repeated by its weight, to the nearest whole number of times."""
        return self.take(np.repeat(np.arange(len(weights)), (weights / weights.min()).round().astype(int))).value

    def without_each(self, groups: Groups) -> Floats:
        if groups.count * len(self.answers) > _MOST_RECOMPUTED:
            return np.full(groups.count, np.nan)
        return np.array([self.take(np.flatnonzero(groups.index != group)).value for group in range(groups.count)])
