"""One measure of every model on every task, with the paired tests between them."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import TypedDict

import polars as pl

from curation.core.tables import Row
from curation.evaluation.intervals import Groups, Interval
from curation.evaluation.leaderboard.paired import Difference, differences


class Standing(TypedDict):
    name: str
    rank: int | None
    score: float
    interval: Interval


class Ranking(TypedDict):
    title: str
    metric: str
    tasks: list[str]
    groups: int | None
    models: list[Standing]
    differences: list[Row]  # the fields of a Difference, and `real`


@dataclass(frozen=True)
class Column:
    """A task, or several pooled."""

    title: str
    metric: str
    tasks: list[str]
    values: dict[str, float]  # by model
    intervals: dict[str, Interval]
    differences: list[Difference]  # between the models whose item scores are known
    groups: int | None

    @property
    def order(self) -> list[str]:
        return sorted(self.values, key=lambda name: (-self.values[name], name))

    @property
    def ranking(self) -> Ranking:
        return {
            "title": self.title,
            "metric": self.metric,
            "tasks": self.tasks,
            "groups": self.groups,
            "models": [
                {"name": name, "rank": self.rank(name), "score": self.values[name], "interval": self.intervals[name]}
                for name in self.order
            ],
            "differences": [asdict(found) | {"real": found.is_real} for found in self.differences],
        }

    def between(self, one: str, other: str) -> Difference | None:
        return next((found for found in self.differences if {found.better, found.worse} == {one, other}), None)

    def rank(self, name: str) -> int | None:
        """One more than the number of models that are really better. None where that cannot be tested."""
        if len(self.values) > 1 and not any(name in (found.better, found.worse) for found in self.differences):
            return None
        return 1 + sum(found.is_real and found.worse == name for found in self.differences)


def make_column(
    title: str,
    metric: str,
    tasks: list[str],
    items: Mapping[str, list[Row]],
    stated: Mapping[str, float],
) -> Column:
    """From each model's `items`, with an id, task, group and score. `stated` has those whose results list none."""
    values = dict(stated)
    intervals: dict[str, Interval] = dict.fromkeys(stated)
    frames = {name: pl.DataFrame(rows).filter(pl.col("task").is_in(tasks)).sort("id") for name, rows in items.items()}
    if not frames:
        return Column(title, metric, tasks, values, intervals, [], None)
    scores = pl.DataFrame({name: frame["score"].cast(pl.Float64) for name, frame in frames.items()})
    names = next(iter(frames.values()))["group"]
    groups = Groups(names)
    values |= scores.mean().row(0, named=True)
    intervals |= groups.mean_intervals(scores)
    return Column(title, metric, tasks, values, intervals, differences(scores, names), groups.count)
