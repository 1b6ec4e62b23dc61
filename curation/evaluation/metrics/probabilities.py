"""Metrics of a probability for each label. An item with no prediction counts as surely wrong."""

from typing import Any

import numpy as np
from scipy.special import rel_entr

from curation.core.errors import counted
from curation.evaluation.intervals import Floats
from curation.evaluation.metrics.answers import Answers, Distribution
from curation.evaluation.metrics.declaration import NotComputedError, metric
from curation.evaluation.metrics.measures import Mean, Measure, OfTotals, mean_where
from curation.tasks.kinds.base import TaskKind

_LEAST = float(np.finfo(float).eps)  # as in scikit-learn, so that one zero does not make the mean infinite
_BINS = 15


def _of_one_label(kind: TaskKind) -> bool:
    return kind.has_one_label


def largest(distribution: Distribution) -> str:
    """Of equals the first in the alphabet, as a corpus may list the right label first."""
    return max(sorted(distribution), key=distribution.__getitem__)


def _distributions(answers: Answers) -> list[Distribution]:
    """Empty where the model gives no probabilities."""
    if not answers.probabilities:
        return []
    pairs = zip(answers.probabilities, answers.given, strict=True)
    if lacking := sum(given is not None and not shares for shares, given in pairs):
        raise NotComputedError(f"there are no probabilities for {counted(lacking, 'answer')}")
    return [shares or {} for shares in answers.probabilities]


@metric(kinds=_of_one_label, over="task", higher_is_better=False, bounds=(0, None))
def cross_entropy(answers: Answers) -> Measure | None:
    """Against the gold label, in nats."""
    if not (given := _distributions(answers)):
        return None
    of_gold = [shares.get(gold[0], 0) for shares, gold in zip(given, answers.gold, strict=True)]
    return Mean(0.0 - np.log(np.maximum(of_gold, _LEAST)))


@metric(kinds=_of_one_label, over="task", higher_is_better=False)
def js_divergence(answers: Answers) -> Measure | None:
    """Jensen and Shannon's, in bits, from the raters' shares of the labels on offer. Only items with votes count."""
    if not (given := _distributions(answers)):
        return None
    divergences = np.full(len(answers), np.nan)
    for at, (shares, soft_label, choices) in enumerate(zip(given, answers.soft_labels, answers.choices, strict=True)):
        raters, model = (np.array([side.get(label, 0.0) for label in choices]) for side in (soft_label or {}, shares))
        if raters.any():
            divergences[at] = _jensen_shannon(raters / raters.sum(), model) if shares else 1
    voted = ~np.isnan(divergences)
    if not voted.any():
        raise NotComputedError("no item has votes")
    return Mean(divergences) if voted.all() else mean_where(divergences, voted)


def _jensen_shannon(one: Floats, other: Floats) -> float:
    middle = (one + other) / 2
    return float(np.clip((rel_entr(one, middle) + rel_entr(other, middle)).sum() / (2 * np.log(2)), 0, 1))


@metric(kinds=_of_one_label, over="task", higher_is_better=False)
def ece(answers: Answers) -> Measure | None:
    """Expected calibration error: how far the largest probability is from the share of right answers, in equal bins."""
    if not (given := _distributions(answers)):
        return None
    sure = np.array([max(shares.values(), default=1.0) for shares in given])
    right = [bool(shares) and largest(shares) == gold[0] for shares, gold in zip(given, answers.gold, strict=True)]
    gaps = np.zeros((len(sure), _BINS))
    gaps[np.arange(len(sure)), np.searchsorted(np.linspace(0, 1, _BINS + 1)[1:-1], sure)] = sure - right

    def of(totals: Floats) -> Any:
        return np.abs(totals[..., :-1]).sum(axis=-1) / totals[..., -1]

    return OfTotals(np.column_stack([gaps, np.ones(len(sure))]), of)
