"""What a metric declares, and the scores of a task's answers by all the metrics that serve it."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import wraps
from numbers import Real
from typing import Any, Literal

from curation.core.errors import InputError, MachineError
from curation.core.registry import Function, Registry, audible, registry
from curation.evaluation.intervals import Bounds
from curation.evaluation.metrics.answers import Answers
from curation.evaluation.metrics.measures import Mean, Measure, Recomputed
from curation.evaluation.score_result import TASK_FIELDS, AboutMetric
from curation.release.info import TaskInfo
from curation.tasks.kinds.base import KINDS, TaskKind

Kinds = Sequence[str] | Callable[[TaskKind], bool]


@dataclass(frozen=True)
class Metric:
    name: str
    served: Kinds
    higher_is_better: bool
    bounds: Bounds
    gameable: str | None
    function: Callable[[Answers], Any]

    @property
    def kinds(self) -> list[str]:
        served = self.served
        return [name for name, kind in KINDS.items() if served(kind)] if callable(served) else list(served)

    def measures(self, answers: Answers) -> dict[str, Measure]:
        """By name. Empty where the metric does not apply to these answers; several where it has parts."""
        found = self.function(answers)
        if isinstance(found, Mapping) and all(isinstance(part, Measure) for part in found.values()):
            return dict(found)
        if found is None:
            return {}
        return {self.name: found if isinstance(found, Measure) else Recomputed(self._number, answers)}

    def _number(self, answers: Answers) -> float:
        found = self.function(answers)
        return math.nan if found is None or found != found else _within(found, self.bounds, self.name)


METRICS: Registry[Metric] = registry("metric")


def metric(
    *,
    kinds: Kinds,
    higher_is_better: bool = True,
    name: str | None = None,
    over: Literal["item", "task"] = "item",
    bounds: Bounds = (0, 1),
    gameable: str | None = None,
) -> Callable[[Function], Function]:
    """Register a score. Results, their intervals and the leaderboard then have it.

    Args:
        kinds: The names of the task kinds that it serves, or a test of a kind.
        higher_is_better: False for an error.
        name: By default the function's.
        over: With "item", the function takes an item's gold answer, given answer and choices, and the task's score is
            the mean. A missing or unreadable answer gets the worse of `bounds`. With "task", it takes a task's
            `Answers`, and returns the score, or None where it does not apply.
        bounds: The least and the greatest value. None is no limit.
        gameable: How a blind answer can raise it, and what to read in its place.
    """

    def register(function: Function) -> Function:
        called = name or function.__name__
        worst = bounds[0 if higher_is_better else 1]
        if called in TASK_FIELDS:
            raise InputError(f"A metric cannot be called '{called}', which is a field of the result. Rename it.")
        if over not in ("item", "task"):
            raise InputError(f"The metric {called}: `over` is 'item' or 'task'.")
        if over == "item" and worst is None:
            raise InputError(f"The metric {called} needs a worst value in `bounds`, which a missing answer gets.")

        @wraps(function)
        def by_item(answers: Answers) -> Measure:
            items = zip(answers.gold, answers.given, answers.choices, strict=True)
            scores = (worst if given is None else function(gold, given, choices) for gold, given, choices in items)
            return Mean([_within(score, bounds, called) for score in scores])

        served = [kinds] if isinstance(kinds, str) else kinds
        of_task = audible(by_item) if over == "item" else audible(function)
        limits = (bounds[0], bounds[1])
        METRICS.add(called, Metric(called, served, higher_is_better, limits, gameable, of_task), function.__module__)
        return function

    return register


def _within(value: Any, bounds: Bounds, name: str) -> float:
    low, high = (limit if limit is not None else end for limit, end in zip(bounds, (-1e300, 1e300), strict=True))
    number = value.item() if getattr(value, "shape", None) == () else value  # one of NumPy's
    if not isinstance(number, Real) or not low - 1e-9 <= float(number) <= high + 1e-9:
        raise InputError(f"The metric {name} gave {value!r:.60}. Make it return a number within its bounds, {bounds}.")
    return min(max(float(number), low), high)


@dataclass
class Scores:
    """Of one task's answers, by the metric's name. The main one comes first."""

    measures: dict[str, Measure] = field(default_factory=dict)
    declared: dict[str, Metric] = field(default_factory=dict)
    not_computed: dict[str, str] = field(default_factory=dict)

    @property
    def main(self) -> str:
        return next(iter(self.measures))

    @property
    def values(self) -> dict[str, float]:
        return {name: measure.value for name, measure in self.measures.items()}

    @property
    def about(self) -> dict[str, AboutMetric]:
        return {
            name: {
                "higher_is_better": declared.higher_is_better,
                "bounds": list(declared.bounds),
                "per_item": isinstance(self.measures[name], Mean),
            }
            for name, declared in self.declared.items()
        }


class NotComputedError(Exception):
    """A metric applies, and these answers cannot give it. The message says why."""


def metrics_of(task: TaskInfo) -> list[Metric]:
    """Those that serve the task. First is the manifest's main metric, and then its kind's."""
    METRICS.named(task.rules.main_metric, f"The task kind '{task.kind}'")
    first = [name for name in (main_metric(task), task.rules.main_metric) if name in METRICS]
    others = [name for name, declared in METRICS.items() if task.kind in declared.kinds]
    return [METRICS[name] for name in dict.fromkeys([*first, *others])]


def main_metric(task: TaskInfo) -> str:
    return getattr(task.scoring, "main_metric", None) or task.rules.main_metric


def score_answers(answers: Answers) -> Scores:
    scores, task = Scores(), answers.task
    for declared in metrics_of(task):
        try:
            found = declared.measures(answers)
        except (MachineError, NotComputedError) as error:
            scores.not_computed[declared.name] = str(error)
            continue
        for name, measure in found.items():
            if math.isnan(measure.value):
                scores.not_computed[name] = "it is undefined on these items"
            else:
                scores.measures[name], scores.declared[name] = measure, declared
    if not scores.measures:
        raise InputError(f"No metric of the task kind '{task.kind}' gives a score on these items.")
    if (wanted := main_metric(task)) not in scores.measures:
        why = scores.not_computed.get(wanted, "these predictions or this task cannot give it")
        scores.not_computed[wanted] = f"{why}. The main metric is {scores.main} in its place"
    return scores
