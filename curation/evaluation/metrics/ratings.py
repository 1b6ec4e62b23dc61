"""Metrics of answers that are a number on a scale."""

import numpy as np

from curation.agreement.statistics import concordance, correlation, moments
from curation.evaluation.intervals import Floats
from curation.evaluation.metrics.answers import Answers
from curation.evaluation.metrics.declaration import metric
from curation.evaluation.metrics.measures import Mean, Measure, OfTotals, mean_where
from curation.tasks.kinds.base import TaskKind
from curation.tasks.kinds.ratings import scale_of

_MOSI = (-3, 3)


def _numeric(kind: TaskKind) -> bool:
    return kind.numeric


def _numbers(answers: Answers) -> tuple[Floats, Floats]:
    """The gold and the given. No answer counts as the end of the scale that is farthest from the gold."""
    gold = np.array([float(answer[0]) for answer in answers.gold])
    low, high = np.array([scale_of(choices) for choices in answers.choices]).T
    given = np.array([float(answer[0]) if answer else np.nan for answer in answers.given])
    return gold, np.where(np.isnan(given), np.where(gold - low > high - gold, low, high), given)


@metric(kinds=_numeric, over="task", bounds=(-1, 1))
def ccc(answers: Answers) -> Measure:
    return OfTotals(moments(*_numbers(answers)), concordance)


@metric(kinds=_numeric, over="task", bounds=(-1, 1))
def pearson(answers: Answers) -> Measure:
    return OfTotals(moments(*_numbers(answers)), correlation)


@metric(kinds=_numeric, over="task", higher_is_better=False, bounds=(0, None))
def mae(answers: Answers) -> Measure:
    gold, given = _numbers(answers)
    return Mean(np.abs(gold - given))


def _as_in_mosi(answers: Answers) -> bool:
    return all(scale_of(choices) == _MOSI for choices in answers.choices)


@metric(kinds=_numeric, over="task")
def accuracy_2(answers: Answers) -> Measure | None:
    """Positive or not, without the items whose gold is 0."""
    gold, given = _numbers(answers)
    return mean_where((gold > 0) == (given > 0), gold != 0) if _as_in_mosi(answers) else None


@metric(kinds=_numeric, over="task")
def accuracy_2_with_zero(answers: Answers) -> Measure | None:
    """Negative or not."""
    gold, given = _numbers(answers)
    answered = np.array([answer is not None for answer in answers.given])  # or a gold of 0 would be right unasked
    return Mean(((gold < 0) == (given < 0)) & answered) if _as_in_mosi(answers) else None


@metric(kinds=_numeric, over="task")
def accuracy_7(answers: Answers) -> Measure | None:
    """The nearest whole score. A half goes to the even one, as in the papers' code."""
    gold, given = (np.clip(side, *_MOSI).round() for side in _numbers(answers))
    return Mean(gold == given) if _as_in_mosi(answers) else None
