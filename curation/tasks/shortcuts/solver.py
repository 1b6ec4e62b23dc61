"""The largest set of candidates within some limits.

Which of several equally good answers a solver gives depends on its version. So the solver gets the linear programme,
in which items may be taken in part, and whose optimum the candidates' distinct worths make unique. Rounding that
optimum is done here, in whole numbers.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.optimize import linprog

from curation.core.errors import InputError
from curation.tasks.shortcuts.limits import POINT, Integers, Limit, LimitState, Mask

_ITEM = 2e6  # an item is worth more than any gain in the order of preference
_EARLIER_ITEM = 100 * _ITEM
_ROUND_UP = 0.5123  # optima often hold simple fractions, and a threshold on one would be settled by rounding errors


def largest_set(limits: Sequence[Limit], place: NDArray[np.float64], earlier: Mask) -> Mask:
    """Of equally large sets, the one with the lowest `place`s. The `earlier` items come before size."""
    worth = np.where(earlier, _EARLIER_ITEM, _ITEM) - place
    chosen = relaxed(limits, worth) > _ROUND_UP
    _drop_until_within(limits, chosen, worth, earlier)
    _fill(limits, chosen, worth)
    return chosen


def obstacles(limits: Sequence[Limit], chosen: Mask) -> Integers:
    """For each candidate, the first limit that adding it would break, or -1."""
    first = np.full(len(chosen), -1)
    for at, limit in reversed(list(enumerate(limits))):
        first[limit.members[LimitState(limit, chosen).after_adding() > 0]] = at
    return first


class _Programme:
    """Rows of "at most", over a variable for each candidate and then those that the limits add."""

    def __init__(self, candidates: int) -> None:
        self.bounds = [np.tile([0.0, 1.0], (candidates, 1))]
        self.most: list[Any] = []
        self._entries: list[Any] = []

    def variables(self, count: int, least: float = 0) -> Integers:
        start = sum(map(len, self.bounds))
        self.bounds.append(np.tile([least, np.inf], (count, 1)))
        return np.arange(start, start + count)

    def rows(self, count: int, most: float = 0) -> Integers:
        start = sum(map(len, self.most))
        self.most.append(np.full(count, most))
        return np.arange(start, start + count)

    def put(self, rows: Any, variables: Any, values: Any) -> None:
        self._entries.append(np.broadcast_arrays(rows, variables, values))

    def matrix(self) -> Any:
        rows, variables, values = map(np.concatenate, zip(*self._entries, strict=True))
        shape = (sum(map(len, self.most)), sum(map(len, self.bounds)))
        return sparse.csc_array((values.astype(float), (rows, variables)), shape=shape)


def _add(programme: _Programme, limit: Limit) -> None:
    earned, whole = programme.variables(limit.cells, -np.inf), programme.rows(1)
    programme.put(whole, earned, 1)
    programme.put(whole, limit.members, -limit.allowed / POINT)
    for strategy in limit.strategies:
        points, width = strategy.points, strategy.points.shape[1]
        used, option = np.unique(limit.cell[points.row] * width + points.col, return_inverse=True)
        cell = used // width
        # The sum of the k best is the least of: k times a level, plus how far each option rises above that level.
        level, cells = programme.variables(limit.cells), programme.rows(limit.cells, strategy.free / POINT)
        options = programme.rows(len(used))
        programme.put(options[option], limit.members[points.row], points.data / POINT)
        programme.put(options, level[cell], -1)
        programme.put(cells, level, strategy.picks)
        programme.put(cells, earned, -1)
        if strategy.picks > 1:
            rise = programme.variables(len(used))
            programme.put(options, rise, -1)
            programme.put(cells[cell], rise, 1)


def relaxed(limits: Sequence[Limit], worth: NDArray[np.float64]) -> NDArray[np.float64]:
    """How much of each candidate the best choice takes, if candidates could be taken in part."""
    programme = _Programme(len(worth))
    for limit in limits:
        _add(programme, limit)
    bounds = np.concatenate(programme.bounds)
    costs = np.pad(-worth, (0, len(bounds) - len(worth)))
    # Presolving compares the many like columns with each other, which takes longer than solving.
    solver = {"method": "highs-ipm", "options": {"presolve": False}}
    result = linprog(costs, programme.matrix(), np.concatenate(programme.most), bounds=bounds, **solver)
    if not result.success:
        raise InputError(f"The solver for `without_shortcuts` failed: {result.message} Try another `seed`.")
    return result.x[: len(worth)]


def _drop_until_within(limits: Sequence[Limit], chosen: Mask, worth: NDArray[np.float64], earlier: Mask) -> None:
    while True:
        states = [LimitState(limit, chosen) for limit in limits]
        excess, worst = max((state.excess, at) for at, state in enumerate(states))
        if excess <= 0:
            return
        change = np.zeros(len(chosen), np.int64)  # in the sum of all excesses
        for limit, state in zip(limits, states, strict=True):
            change[limit.members] += state.after_dropping().clip(0) - max(state.excess, 0)
        taken = chosen[limits[worst].members]
        members, cell = limits[worst].members[taken], limits[worst].cell[taken]
        order = np.lexsort((worth[members], change[members], earlier[members], change[members] >= 0))
        # Far from the limit, several cells lose an item at once.
        one_each = order[np.sort(np.unique(cell[order], return_index=True)[1])]
        chosen[members[one_each[: 1 + excess // (2 * POINT)]]] = False


def _fill(limits: Sequence[Limit], chosen: Mask, worth: NDArray[np.float64]) -> None:
    """Add what fits, in steps that double while they succeed."""
    order, step = np.argsort(-worth, kind="stable"), 1
    while len(fitting := order[((obstacles(limits, chosen) < 0) & ~chosen)[order]]):
        step = min(2 * step, len(fitting))
        while step > 1 and not _within(limits, chosen, fitting[:step]):
            step //= 2
        chosen[fitting[:step]] = True


def _within(limits: Sequence[Limit], chosen: Mask, further: Integers) -> bool:
    larger = chosen.copy()
    larger[further] = True
    return all(LimitState(limit, larger).excess <= 0 for limit in limits)
