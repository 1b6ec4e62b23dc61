"""95% intervals from a bootstrap over groups, because one speaker's or dialogue's items do not vary freely."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

ROUNDS = 1000
Interval = list[float] | None  # None where there are too few groups


class GroupBootstrap:
    def __init__(self, groups: pl.Series) -> None:
        index = groups.rank("dense").to_numpy() - 1
        self._members = sparse.csr_array((np.ones(len(index)), (index, np.arange(len(index)))))
        self.groups = int(self._members.shape[0])

    def by_group(self, values: Any) -> NDArray[np.float64]:
        """The column sums of an item-by-column matrix in each group."""
        sums = self._members @ values
        return np.asarray(sums.toarray() if sparse.issparse(sums) else sums)

    def totals(self, values: Any) -> NDArray[np.float64]:
        """The column sums of an item-by-column matrix in each round."""
        by_group = self.by_group(values)
        return np.vstack([weights @ by_group for weights in self._weights()])

    def means(self, scores: pl.DataFrame) -> dict[str, NDArray[np.float64]]:
        totals = self.totals(np.column_stack([scores.to_numpy(), np.ones(len(scores))]))
        return {name: totals[:, index] / totals[:, -1] for index, name in enumerate(scores.columns)}

    def f1s(self, truth: Any, guess: Any) -> dict[str, NDArray[np.float64]]:
        hits, support, claimed = (self.totals(matrix) for matrix in (truth.multiply(guess), truth, guess))
        f1 = 2 * hits / np.maximum(support + claimed, 1)
        present = np.maximum((support + claimed > 0).sum(axis=1), 1)
        return {"macro_f1": f1.sum(axis=1) / present, "weighted_f1": (f1 * support).sum(axis=1) / support.sum(axis=1)}

    def interval(self, rounds: NDArray[np.float64]) -> Interval:
        return np.percentile(rounds, [2.5, 97.5]).tolist() if self.groups > 1 else None

    def _weights(self) -> Iterator[NDArray[np.int64]]:
        """How often each group is drawn: the same for every statistic, and a few rounds at a time."""
        chance = np.random.RandomState(0)
        for _ in range(ROUNDS // 20):
            yield np.array(
                [np.bincount(chance.randint(self.groups, size=self.groups), minlength=self.groups) for _ in range(20)]
            )
