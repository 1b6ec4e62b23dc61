"""A limit on what a guesser earns on the chosen items. Points are whole numbers, so every machine counts alike."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

POINT = 720_720  # one right answer; divisible by 1 to 16
Integers = NDArray[np.int64]
Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Strategy:
    """Name, in each cell, the `picks` options that earn most there."""

    points: Any  # sparse: what each option earns on each of the limit's members
    picks: int = 1
    free: int = 0  # points in each cell that do not count

    @classmethod
    def fixed(cls, points: Integers, free: int = 0) -> Self:
        """With one option, there is nothing to choose."""
        return cls(sparse.coo_array(points[:, None]), free=free)


@dataclass(frozen=True)
class Limit:
    """The best strategies of all cells may together earn what the chosen members allow.

    A cell holds the items that a guesser cannot tell apart, such as those of one speaker.
    """

    name: str
    members: Integers  # places among the candidates
    cell: Integers  # of each member, from 0
    strategies: list[Strategy]
    allowed: Integers  # by each member

    @classmethod
    def on_sum(cls, name: str, members: Integers, points: Integers, most: int) -> Self:
        nothing = np.zeros_like(members)
        return cls(name, members, nothing, [Strategy.fixed(nothing, most)], -points)

    @property
    def cells(self) -> int:
        return int(self.cell.max()) + 1


class LimitState:
    """Where a limit stands on one choice of items. `excess` is positive where the limit is broken."""

    def __init__(self, limit: Limit, chosen: Mask) -> None:
        self._limit = limit
        taken = chosen[limit.members]
        self._totals = [self._by_cell(strategy, taken) for strategy in limit.strategies]
        best = [np.sort(totals)[:, -s.picks :] for s, totals in zip(limit.strategies, self._totals, strict=True)]
        self._last_pick = [picked[:, 0] for picked in best]
        self._earned = np.array([picked.sum(1) - s.free for s, picked in zip(limit.strategies, best, strict=True)])
        self.excess = int(self._earned.max(0).sum() - limit.allowed[taken].sum())

    def _by_cell(self, strategy: Strategy, taken: Mask) -> Integers:
        points = strategy.points
        totals = np.zeros((self._limit.cells, points.shape[1]), np.int64)
        np.add.at(totals, (self._limit.cell[points.row], points.col), points.data * taken[points.row])
        return totals

    def after_adding(self) -> Integers:
        """The excess with each member added. For sets of labels it may be an overestimate."""
        limit, reached = self._limit, []
        for at, strategy in enumerate(limit.strategies):
            points, cell = strategy.points, limit.cell[strategy.points.row]
            above = self._totals[at][cell, points.col] + points.data - self._last_pick[at][cell]
            reached.append(self._earned[at][limit.cell] + self._by_member(points.row, above.clip(0, points.data)))
        return self.excess + np.max(reached, axis=0) - self._earned.max(0)[limit.cell] - limit.allowed

    def after_dropping(self) -> Integers:
        """An estimate of the excess with each member dropped. Options that tie share the gain."""
        limit, lost = self._limit, np.zeros_like(self._limit.members)
        for at, strategy in enumerate(limit.strategies):
            totals, last = self._totals[at], self._last_pick[at][:, None]
            shared = (strategy.picks - (totals > last).sum(1)) * POINT // (totals == last).sum(1)
            part = np.where(totals > last, POINT, (totals == last) * shared[:, None])
            part[self._earned.argmax(0) != at] = 0
            points = strategy.points
            lost += self._by_member(points.row, points.data * part[limit.cell[points.row], points.col] // POINT)
        return self.excess - lost + limit.allowed

    def _by_member(self, member: Integers, values: Integers) -> Integers:
        return np.bincount(member, values, len(self._limit.members)).astype(np.int64)
