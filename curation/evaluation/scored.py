"""One task's responses, read and scored in memory, and the paired test between two such sets."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from curation.evaluation.baselines import best_constant
from curation.evaluation.intervals import LEVEL, Floats, Groups, Interval
from curation.evaluation.metrics.answers import Answers
from curation.evaluation.metrics.declaration import Scores, score_answers
from curation.evaluation.metrics.measures import Mean, Measure
from curation.evaluation.metrics.probabilities import largest
from curation.evaluation.probabilities import distribution
from curation.evaluation.score_result import AboutMetric, are_shares
from curation.release.info import TaskInfo
from curation.tasks.kinds.base import Answer

Response = str | Mapping[str, float] | None  # a model's raw text, or its probabilities
_CLASS_IDS = re.compile(r"\[? *\d{1,4}(?:\.0)?(?:[,; ]+\d{1,4})* *\]?")


def read_answers(task: TaskInfo, items: pl.DataFrame, texts: Sequence[str | None]) -> list[Answer | None]:
    """What the rules read in each item's response."""
    kind, answers = task.rules, []
    for item, text in zip(items.select(pl.col("^(choices|prompt|extra)$")).to_dicts(), texts, strict=True):
        choices = item["choices"] or []
        if text and (named := _by_class_ids(text.strip(), choices, item.get("extra"))):
            text = kind.write(named, choices)
        answers.append(kind.read_reply(text, choices, item.get("prompt") or "") if text else None)
    return answers


def _by_class_ids(text: str, choices: list[str], extra: str | None) -> Answer | None:
    """Where an imported table counts its classes from 0, so may the predictions."""
    if text in choices or not _CLASS_IDS.fullmatch(text) or not json.loads(extra or "{}").get("class_ids"):
        return None
    ids = [int(number) for number in re.findall(r"(?<!\.)\d+", text)]
    return [choices[id_] for id_ in ids] if max(ids) < len(choices) else None


@dataclass(frozen=True)
class Scored:
    """Answers to a task's items, with their score on its main metric."""

    answers: Answers
    groups: pl.Series  # of each item

    @classmethod
    def of(cls, task: TaskInfo, items: pl.DataFrame, responses: Sequence[Response]) -> "Scored":
        shares = [
            distribution(response, task.rules, choices, "A response") if isinstance(response, Mapping) else None
            for response, choices in zip(responses, items["choices"].to_list(), strict=True)
        ]
        read = read_answers(task, items, [response if isinstance(response, str) else None for response in responses])
        given = [[largest(own)] if own else answer for own, answer in zip(shares, read, strict=True)]
        return cls(Answers.of(task, items, given, probabilities=shares if any(shares) else None), items["group"])

    @classmethod
    def constant(cls, task: TaskInfo, items: pl.DataFrame) -> "Scored":
        return cls(best_constant(Answers.of(task, items, [None] * len(items)))[0], items["group"])

    @cached_property
    def scores(self) -> Scores:
        return score_answers(self.answers)

    @property
    def given(self) -> Sequence[Answer | None]:
        return self.answers.given

    @property
    def metric(self) -> str:
        return self.scores.main

    @property
    def about(self) -> AboutMetric:
        return self.scores.about[self.metric]

    @property
    def measure(self) -> Measure:
        return self.scores.measures[self.metric]

    @property
    def value(self) -> float:
        return self.measure.value

    @property
    def interval(self) -> Interval:
        return self.measure.interval(Groups(self.groups), self.scores.declared[self.metric].bounds)

    @cached_property
    def item_scores(self) -> Floats:
        """Their mean is the metric. Where that is no mean over items, each item has its group's pseudo-value."""
        if isinstance(self.measure, Mean):
            return self.measure.scores
        groups = Groups(self.groups)
        return groups.pseudo_values(self.value, self.measure.without_each(groups))[groups.index]


@dataclass(frozen=True)
class Change:
    change: float
    interval: Interval  # None where the groups are too few to test
    p: float
    adjusted: float

    @property
    def is_real(self) -> bool:
        return self.adjusted < LEVEL


def changes(base: Scored, others: Mapping[str, Scored]) -> dict[str, Change]:
    """How far each of `others` lies above `base`, on the same items. The p-values are adjusted for their number."""
    from curation.evaluation.leaderboard.paired import differences  # loads scipy.stats, which `score` does without

    scores = pl.DataFrame({"": base.item_scores, **{name: other.item_scores for name, other in others.items()}})
    found = {}
    for difference in differences(scores, base.groups, are_shares(base.about), against=""):
        sign = 1 if difference.better else -1
        interval = difference.interval and sorted(sign * end for end in difference.interval)
        name = difference.better or difference.worse
        found[name] = Change(sign * difference.gap + 0.0, interval, difference.p, difference.adjusted)
    return {name: found[name] for name in others}
