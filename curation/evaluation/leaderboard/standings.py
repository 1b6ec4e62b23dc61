"""One measure of every model on every task, with the paired tests between them."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import TypedDict

import polars as pl

from curation.core.tables import Row
from curation.evaluation.intervals import Groups, Interval
from curation.evaluation.leaderboard.paired import Difference, differences
from curation.evaluation.score_result import AboutMetric, are_shares
from curation.evaluation.score_text import figure

SHARE: AboutMetric = {"higher_is_better": True, "bounds": [0, 1], "per_item": True}


class RankedModel(TypedDict):
    name: str
    rank: int | None
    score: float
    interval: Interval
    beats_constant: bool | None  # None where the metric has no constant answer to beat
    given: str | None  # what the items were given
    missed: str | None  # what the task is about, where the run did not get that


class Ranking(TypedDict):
    title: str
    metric: str
    higher_is_better: bool
    tasks: list[str]
    groups: int | None
    constant: float | None
    models: list[RankedModel]
    differences: list[Row]  # the fields of a Difference, and `real`


@dataclass(frozen=True)
class Column:
    """A task, or several pooled."""

    title: str
    metrics: dict[str, str]  # by task
    about: AboutMetric
    values: dict[str, float]  # by model; one whose result lacks the metric is absent
    intervals: dict[str, Interval]
    differences: list[Difference]  # between the models whose item scores are known
    groups: int | None
    constant: float | None = None  # the best constant answer's score
    beat_constant: set[str] = field(default_factory=set)
    given: dict[str, str] = field(default_factory=dict)  # by model
    missed: dict[str, str] = field(default_factory=dict)  # by model: what the task is about, and it did not get

    @property
    def tasks(self) -> list[str]:
        return list(self.metrics)

    @property
    def metric(self) -> str:
        return ", ".join(dict.fromkeys(self.metrics.values()))

    @property
    def sign(self) -> int:
        return 1 if self.about["higher_is_better"] else -1

    @property
    def is_share(self) -> bool:
        return list(self.about["bounds"]) == [0, 1]

    @property
    def order(self) -> list[str]:
        """The best first. Models that missed what the task is about come after those that had it."""
        return sorted(self.values, key=lambda name: (name in self.missed, -self.sign * self.values[name], name))

    @property
    def ranked(self) -> list[str]:
        """Those that had what the task is about. Where none had, they compare with each other."""
        return [name for name in self.order if name not in self.missed] or self.order

    @property
    def ranking(self) -> Ranking:
        return {
            "title": self.title,
            "metric": self.metric,
            "higher_is_better": self.about["higher_is_better"],
            "tasks": self.tasks,
            "groups": self.groups,
            "constant": self.constant,
            "models": [
                {
                    "name": name,
                    "rank": self.rank(name),
                    "score": self.values[name],
                    "interval": self.intervals[name],
                    "beats_constant": self.beats_constant(name),
                    "given": self.given.get(name),
                    "missed": self.missed.get(name),
                }
                for name in self.order
            ],
            "differences": [asdict(found) | {"real": found.is_real} for found in self.differences],
        }

    def text(self, value: float | None) -> str:
        return "-" if value is None else figure(value, self.about)

    def beats_constant(self, name: str) -> bool | None:
        return None if self.constant is None else name in self.beat_constant

    def between(self, one: str, other: str) -> Difference | None:
        return next((found for found in self.differences if {found.better, found.worse} == {one, other}), None)

    def rank(self, name: str) -> int | None:
        """One more than the number of models that are really better. None where that cannot be tested."""
        tested = any(name in (found.better, found.worse) for found in self.differences)
        if name not in self.ranked or (len(self.ranked) > 1 and not tested):
            return None
        return 1 + sum(found.is_real and found.worse == name for found in self.differences)


def make_column(
    title: str, metrics: dict[str, str], items: Mapping[str, list[Row]], about: AboutMetric = SHARE
) -> Column:
    """From each model's `items`, with an id, task, group and score."""
    if not items:
        return Column(title, metrics, about, {}, {}, [], None)
    scores, names = aligned(items, list(metrics))
    groups, shares = Groups(names), are_shares(about)
    intervals = groups.mean_intervals(scores) if shares else dict.fromkeys(items)
    found = differences(scores if about["higher_is_better"] else scores * -1, names, shares)
    return Column(title, metrics, about, scores.mean().row(0, named=True), intervals, found, groups.count)


def aligned(items: Mapping[str, list[Row]], tasks: list[str]) -> tuple[pl.DataFrame, pl.Series]:
    """A column of item scores for each model, and each item's group."""
    schema = {"id": pl.String(), "task": pl.String(), "group": pl.String(), "score": pl.Float64()}
    frames = {
        name: pl.DataFrame(rows, schema).filter(pl.col("task").is_in(tasks)).sort("id") for name, rows in items.items()
    }
    return pl.DataFrame({name: frame["score"] for name, frame in frames.items()}), next(iter(frames.values()))["group"]
