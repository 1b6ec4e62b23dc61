"""Paired tests between models that answered the same items, each with an interval that agrees with it."""

import math
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import polars as pl
from scipy.stats import false_discovery_control

from curation.evaluation.intervals import LEVEL, Floats, Groups, Interval

_EXACT_UP_TO = 14  # groups; with more, as many patterns of swaps are drawn as these have
_AT_ONCE = 512
_CORRELATION = 0.1  # less than of scores: what makes a group hard for both models drops out of their gap


@dataclass(frozen=True)
class Difference:
    better: str
    worse: str
    gap: float
    interval: Interval  # lies above 0 exactly where the gap is real; None where the groups are too few to test
    p: float
    adjusted: float  # for all the pairs compared on these items

    @property
    def is_real(self) -> bool:
        return self.adjusted < LEVEL


def differences(
    scores: pl.DataFrame, names: pl.Series, shares: bool = True, against: str | None = None
) -> list[Difference]:
    """Between every two columns of item scores, or between each and the column `against`.

    `names` has each item's group. `shares` lie between 0 and 1.

    If two models were alike, their names could be swapped in any group without changing much. `p` is the share of
    such swaps that give a gap as wide as the one seen. The interval holds every true gap that this test would accept.
    """
    means = scores.mean().row(0, named=True)
    best_first = sorted(means, key=lambda name: -means[name])
    pairs = [pair for pair in combinations(best_first, 2) if against is None or against in pair]
    if not pairs:
        return []
    groups = Groups(names, _CORRELATION)
    swaps = _Swaps(scores, groups)
    ps = [float(np.mean(swaps.accepted(*pair)[0] <= 0)) for pair in pairs]
    adjusted = false_discovery_control(ps)
    # The bar that the adjustment sets for a p-value (Benjamini and Yekutieli, 2005).
    level = LEVEL * max((adjusted < LEVEL).sum(), 1) / len(pairs)
    found = []
    for (better, worse), p, p_adjusted in zip(pairs, ps, adjusted, strict=True):
        interval = _inverted(*swaps.accepted(better, worse), level)
        if shares:
            interval = _widened(interval, scores[better] - scores[worse], groups)
        found.append(Difference(better, worse, means[better] - means[worse], interval, p, float(p_adjusted)))
    return found


class _Swaps:
    def __init__(self, scores: pl.DataFrame, groups: Groups) -> None:
        totals = np.column_stack([groups.totals(scores.to_numpy()), groups.sizes])
        swapped = _subset_sums(totals)
        sides = np.stack([swapped, totals.sum(axis=0) - swapped])
        self._one_sided = (sides[..., -1] == 0).any(axis=0)
        means = sides[..., :-1] / np.maximum(sides[..., -1:], 1)
        self._means = {name: means[..., index] for index, name in enumerate(scores.columns)}

    def accepted(self, one: str, other: str) -> tuple[Floats, Floats]:
        """For each pattern, the least and the greatest true gap at which it is as extreme as what was seen.

        These are the gaps in the groups that it swaps and in the rest (Hartigan, 1969).
        """
        gaps = (self._means[one] - self._means[other]).round(12)
        return np.where(self._one_sided, -np.inf, gaps.min(axis=0)), np.where(self._one_sided, np.inf, gaps.max(axis=0))


def _inverted(lows: Floats, highs: Floats, level: float) -> Interval:
    last_refused = math.ceil(level * len(lows)) - 1
    low, high = np.partition(lows, last_refused)[last_refused], -np.partition(-highs, last_refused)[last_refused]
    return [float(low), float(high)] if np.isfinite(low) else None


def _widened(interval: Interval, gaps: pl.Series, groups: Groups) -> Interval:
    """Where two models seldom differ, swaps leave no room for a group in which they differ much.

    The intervals of the wins and of the losses do, and are joined as Newcombe joins those of two shares.
    """
    sides = pl.DataFrame({"wins": gaps.clip(lower_bound=0), "losses": (-gaps).clip(lower_bound=0)})
    (wins, losses), (of_wins, of_losses) = sides.mean().row(0), groups.mean_intervals(sides).values()
    if interval is None or of_wins is None or of_losses is None:
        return None
    low = min(interval[0], wins - losses - math.hypot(wins - of_wins[0], of_losses[1] - losses))
    high = max(interval[1], wins - losses + math.hypot(of_wins[1] - wins, losses - of_losses[0]))
    return [interval[0] if low <= 0 < interval[0] else low, high]


def _subset_sums(totals: Floats) -> Floats:
    """The sums over the groups that each pattern swaps."""
    count = len(totals)
    if count <= _EXACT_UP_TO:
        return np.asarray((np.arange(2**count)[:, None] >> np.arange(count) & 1) @ totals)
    chance = np.random.RandomState(0)
    drawn = [chance.randint(2, size=(_AT_ONCE, count)) @ totals for _ in range(2**_EXACT_UP_TO // _AT_ONCE)]
    # The first pattern swaps nothing, which keeps a drawn p-value above 0.
    return np.vstack([np.zeros(totals.shape[1]), *drawn])
