"""Gaps between groups of people, with the labels balanced, tested over speakers."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import polars as pl
from scipy import stats

from curation.evaluation.intervals import FEWEST_GROUPS, LEVEL, Floats
from curation.evaluation.stress.result import Gap, Part

ATTRIBUTES = ["sex", "age", "race", "language", "corpus"]
TOO_FEW = f"no two groups have {FEWEST_GROUPS} speakers each and a label in common"
_SHUFFLES = 9999
_TIED = 0.7  # Cramér's V from which two attributes cannot be told apart
_AGE = pl.col("age").cast(pl.Float64).fill_nan(None)
_AGE_BAND = pl.when(_AGE < 30).then(pl.lit("under 30")).when(_AGE < 50).then(pl.lit("30 to 49"))


@dataclass(frozen=True)
class Comparison:
    """Two groups of one attribute. Each matrix has a row for each speaker, and a column for each label."""

    attribute: str
    names: tuple[str, str]
    items: pl.DataFrame
    in_first: Floats
    scores: Floats
    counts: Floats

    def balanced(self, members: Floats) -> Floats:
        """Each label's mean score among the speakers that a row of `members` marks. NaN where they lack the label."""
        with np.errstate(invalid="ignore"):
            return np.asarray(members @ self.scores / (members @ self.counts))

    def gap(self, first: Floats, second: Floats) -> Floats:
        """The mean over the labels that both sides have, and 0 where there are none."""
        gaps = np.ma.masked_invalid(self.balanced(first) - self.balanced(second))
        return np.asarray(np.ma.filled(gaps.mean(axis=-1), 0))

    @property
    def seen(self) -> float:
        return float(self.gap(self.in_first, 1 - self.in_first))

    def p(self) -> float:
        """The share of ways to deal the speakers into the two groups that give as wide a gap."""
        dealt = np.random.default_rng(0).permuted(np.tile(self.in_first, (_SHUFFLES, 1)), axis=1)
        return float(1 + (np.abs(self.gap(dealt, 1 - dealt)) >= abs(self.seen) - 1e-12).sum()) / (1 + _SHUFFLES)

    def reach(self, level: float) -> float:
        """Half the interval: Welch's, from a jackknife that leaves out one speaker at a time."""
        others = 1 - np.eye(len(self.in_first))
        without_each = self.gap(others * self.in_first, others * (1 - self.in_first))
        sides = [without_each[self.in_first == side] for side in (1, 0)]
        variances = np.array([(len(side) - 1) * side.var() for side in sides]) + 1e-18
        freedom = variances.sum() ** 2 / (variances**2 / [len(side) - 1 for side in sides]).sum()
        return float(stats.t.ppf(1 - level / 2, freedom) * np.sqrt(variances.sum()))


def comparisons(items: pl.DataFrame, scores: Floats, labels: list[str]) -> list[Comparison]:
    """Every pair of groups that can be compared: each has enough speakers, and they share a label."""
    people = items.select(
        *(name for name in ATTRIBUTES if name != "age"),
        age=_AGE_BAND.when(_AGE >= 50).then(pl.lit("50 and over")),
        speaker=pl.coalesce(pl.format("{}/{}", "source", "speaker"), "group"),
    ).with_columns(score=pl.Series(scores, dtype=pl.Float64), label=pl.Series(labels))
    return [comparison for attribute in ATTRIBUTES for comparison in _pairs(people, attribute)]


def _pairs(people: pl.DataFrame, attribute: str) -> Iterator[Comparison]:
    speakers = people.drop_nulls(attribute).group_by(attribute).agg(pl.col("speaker").n_unique())
    for first, second in combinations(sorted(speakers.filter(pl.col("speaker") >= FEWEST_GROUPS)[attribute]), 2):
        both = people.filter(pl.col(attribute).is_in([first, second]))
        both = both.filter(pl.col(attribute).n_unique().over("label") == 2)
        units = both.select(pl.struct(attribute, "speaker").rank("dense") - 1).to_series().to_numpy()
        in_first = np.zeros(len(set(units)))
        in_first[units] = both[attribute] == first
        if min(in_first.sum(), (1 - in_first).sum()) >= FEWEST_GROUPS:
            labels = both["label"].rank("dense").to_numpy() - 1
            scores, counts = np.zeros((2, len(in_first), labels.max() + 1))
            np.add.at(scores, (units, labels), both["score"].to_numpy())
            np.add.at(counts, (units, labels), 1)
            yield Comparison(attribute, (first, second), both, in_first, scores, counts)


def gaps(compared: list[Comparison], tests: int) -> dict[str, Gap]:
    """For each attribute. Bonferroni's correction for `tests` keeps any false gap among them all under 5%."""
    found = {}
    for attribute in dict.fromkeys(comparison.attribute for comparison in compared):
        tested = [(pair.p(), pair) for pair in compared if pair.attribute == attribute]
        p, pair = min(tested, key=lambda test: (test[0], -abs(test[1].seen)))
        level = LEVEL / tests
        gap, reach = abs(pair.seen), pair.reach(level)
        real = bool(p < level and gap > reach)
        low = gap - reach if real else min(gap - reach, 0)
        better, worse = pair.names if pair.seen >= 0 else pair.names[::-1]
        found[attribute] = Gap(
            gap=gap,
            interval=[max(low, -1), min(gap + reach, 1)],
            real=real,
            better=better,
            worse=worse,
            groups=dict(zip(pair.names, (_part(pair, pair.in_first), _part(pair, 1 - pair.in_first)), strict=True)),
            confounded_with=[other for other in ATTRIBUTES if other != attribute and _tied(pair, other)],
        )
    return found


def _part(pair: Comparison, members: Floats) -> Part:
    items = int((members @ pair.counts).sum())
    return Part(score=float(pair.balanced(members).mean()), items=items, speakers=int(members.sum()))


def _tied(pair: Comparison, other: str) -> bool:
    known = pair.items.drop_nulls(other)
    if len(known) < len(pair.items) / 2 or min(known[other].n_unique(), known[pair.attribute].n_unique()) < 2:
        return False
    table = stats.contingency.crosstab(known[pair.attribute].to_list(), known[other].to_list()).count
    return bool(stats.contingency.association(table) >= _TIED)
