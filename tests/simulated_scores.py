"""Made-up test sets whose true scores are known, to see how often an interval holds the truth.

python tests/simulated_scores.py [RUNS]
"""

import sys
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from sklearn.metrics import balanced_accuracy_score, f1_score

from curation.evaluation.intervals import Groups
from curation.evaluation.leaderboard.paired import differences
from curation.evaluation.metrics.answers import Answers
from curation.evaluation.metrics.classification import macro_f1, uar, weighted_f1
from curation.release.info import TaskInfo


@dataclass(frozen=True)
class Population:
    """Groups differ in size, in their mix of labels and in how often the model is right in them."""

    accuracy: float
    correlation: float  # between the items of one group
    size: int  # of the median group
    unevenness: float  # the deviation of the sizes' logarithm
    classes: int = 7  # the commonest is that many times as common as the rarest

    def draw(self, count, chance):
        """Each item's group, gold label, given label, graded score, and whether a worse model is right."""
        sizes = np.ceil(self.size * chance.lognormal(0, self.unevenness, count)).astype(int)
        group, weight = np.repeat(np.arange(count), sizes), 1 / self.correlation - 1
        ease = chance.beta(self.accuracy * weight, (1 - self.accuracy) * weight, count)[group]
        shares = 1 / np.arange(1, self.classes + 1)
        mixes = chance.dirichlet(20 * shares / shares.sum(), count).cumsum(axis=1)[group]
        gold = (chance.random((len(group), 1)) > mixes[:, :-1]).sum(axis=1)
        right = chance.random(len(group)) < ease
        given = np.where(right, gold, (gold + chance.integers(1, self.classes, len(group))) % self.classes)
        graded = chance.beta(4 * ease + 1e-9, 4 * (1 - ease) + 1e-9)
        worse = right & (chance.random(len(group)) > chance.beta(0.5, 4.5, count)[group])
        worse |= ~right & (chance.random(len(group)) < 0.1 * self.accuracy)
        return group, gold, given, graded, worse

    @cached_property
    def truth(self):
        # The sizes are drawn apart from all else, so they do not change the truth.
        single = Population(self.accuracy, self.correlation, 1, 0, self.classes)
        _, gold, given, _, _ = single.draw(300_000, np.random.default_rng(0))
        f1s = {f"{kind}_f1": f1_score(gold, given, average=kind) for kind in ("macro", "weighted")}
        f1s["uar"] = balanced_accuracy_score(gold, given)
        return {"accuracy": self.accuracy, "graded": self.accuracy, **f1s, "gap": 0.1 * self.accuracy**2}

    def intervals(self, count, chance, with_gap=True):
        group, gold, given, graded, worse = self.draw(count, chance)
        groups, right = Groups(pl.Series(group)), (gold == given).astype(float)
        found = groups.mean_intervals(pl.DataFrame({"accuracy": right, "graded": graded}))
        sides = (side.astype(str)[:, None].tolist() for side in (gold, given))
        answers = Answers(TaskInfo.model_construct(kind="single"), *sides, choices=[], soft_labels=[])
        found |= {metric.__name__: metric(answers).interval(groups, (0, 1)) for metric in (uar, macro_f1, weighted_f1)}
        if with_gap:
            (gap,) = differences(pl.DataFrame({"first": right, "second": worse.astype(float)}), pl.Series(group))
            assert gap.is_real == bool(gap.interval and gap.interval[0] > 0)
            sign = 1 if gap.better == "first" else -1
            found["gap"] = gap.interval and sorted(sign * end for end in gap.interval)
        return found

    def coverage(self, count, runs, seed, with_gap=True):
        """For each score that has intervals, the share of them that hold the truth."""
        chance = np.random.default_rng(seed)
        held = [
            {name: ends[0] <= self.truth[name] <= ends[1] for name, ends in found.items() if ends}
            for found in (self.intervals(count, chance, with_gap) for _ in range(runs))
        ]
        return pl.DataFrame(held).mean().row(0, named=True)


POPULATIONS = [
    Population(0.45, 0.05, 40, 0),
    Population(0.65, 0.25, 25, 1.2),
    Population(0.95, 0.15, 50, 0.7),
    Population(0.99, 0.1, 20, 1),
    Population(0.04, 0.2, 15, 0.7),
    Population(0.55, 0.1, 8, 0.7, classes=27),
]

if __name__ == "__main__":
    runs = int(sys.argv[1]) if sys.argv[1:] else 400
    for count in (3, 4, 6, 10, 20, 50):
        shares = pl.DataFrame([population.coverage(count, runs, seed=2026) for population in POPULATIONS])
        ranges = (f"{column.name} {column.min():.1%} to {column.max():.1%}" for column in shares)
        print(f"{count} groups:", ", ".join(ranges), flush=True)
