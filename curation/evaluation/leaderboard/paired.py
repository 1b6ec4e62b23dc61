"""Paired tests between models that answered the same items."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.stats import false_discovery_control

from curation.evaluation.intervals import GroupBootstrap, Interval

LEVEL = 0.05
_EXACT_UP_TO = 14  # groups; with more, as many sign patterns are drawn as these have
_AT_ONCE = 512


@dataclass(frozen=True)
class Difference:
    better: str
    worse: str
    gap: float
    interval: Interval
    p: float
    adjusted: float  # for all the pairs compared on these items

    @property
    def is_real(self) -> bool:
        return self.adjusted < LEVEL


def differences(scores: pl.DataFrame, groups: pl.Series) -> list[Difference]:
    """Between every two columns of item scores.

    If two models were alike, their names could be swapped in any group without changing much. `p` is the share of
    such swaps that give a gap as wide as the one seen.
    """
    means = scores.mean().row(0, named=True)
    pairs = list(combinations(sorted(means, key=lambda name: -means[name]), 2))
    if not pairs:
        return []
    bootstrap = GroupBootstrap(groups)
    rounds, totals = bootstrap.means(scores), bootstrap.by_group(scores.to_numpy())
    swapped = dict(zip(scores.columns, _signed_sums(totals).T / len(scores), strict=True))
    # The first pattern swaps nothing, which keeps a drawn p-value above 0.
    ps = [float(np.mean(abs(swapped[a] - swapped[b]) >= means[a] - means[b] - 1e-12)) for a, b in pairs]
    return [
        Difference(a, b, means[a] - means[b], bootstrap.interval(rounds[a] - rounds[b]), p, float(adjusted))
        for (a, b), p, adjusted in zip(pairs, ps, false_discovery_control(ps), strict=True)
    ]


def _signed_sums(totals: NDArray[np.float64]) -> NDArray[np.float64]:
    count = len(totals)
    if count <= _EXACT_UP_TO:
        return np.asarray((1 - 2 * (np.arange(2**count)[:, None] >> np.arange(count) & 1)) @ totals)
    chance = np.random.RandomState(0)
    drawn = [(1 - 2 * chance.randint(2, size=(_AT_ONCE, count))) @ totals for _ in range(2**_EXACT_UP_TO // _AT_ONCE)]
    return np.vstack([totals.sum(axis=0), *drawn])
