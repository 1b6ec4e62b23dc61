"""Metrics of answers that are any words, as the MER challenges score them."""

from functools import cache
from typing import Any

import numpy as np

from curation.evaluation.intervals import Floats
from curation.evaluation.metrics.answers import Answers
from curation.evaluation.metrics.declaration import metric
from curation.evaluation.metrics.measures import Measure, OfTotals
from curation.evaluation.wheels import wheels_in_use


@metric(kinds=lambda kind: kind.open_vocabulary, over="task")
def wheel_f(answers: Answers) -> dict[str, Measure]:
    """On each wheel, the harmonic mean of the items' mean precision and mean recall; then the mean over the wheels."""
    classes_of = cache(lambda words: wheels_in_use().classes_of(list(words)))
    parts = np.array(
        [
            [
                part
                for pair in zip(classes_of(tuple(gold)), classes_of(tuple(given or ())), strict=True)
                for part in _overlap(*pair)
            ]
            for gold, given in zip(answers.gold, answers.given, strict=True)
        ]
    )
    return {
        "wheel_f": OfTotals(parts, _harmonic_mean),
        "wheel_precision": OfTotals(parts, lambda totals: _means(totals)[0].mean(axis=-1)),
        "wheel_recall": OfTotals(parts, lambda totals: _means(totals)[1].mean(axis=-1)),
    }


def _overlap(gold: set[str], given: set[str]) -> tuple[float, float, float]:
    """Precision, recall, and whether the item counts: one whose gold words the wheel does not know is skipped."""
    shared = len(gold & given)
    return shared / max(len(given), 1), shared / max(len(gold), 1), bool(gold)


def _means(totals: Floats) -> tuple[Floats, Floats]:
    """The precision and the recall on each wheel."""
    counted = np.maximum(totals[..., 2::3], 1e-9)
    return totals[..., 0::3] / counted, totals[..., 1::3] / counted


def _harmonic_mean(totals: Floats) -> Any:
    precision, recall = _means(totals)
    return (2 * precision * recall / np.maximum(precision + recall, 1e-300)).mean(axis=-1)
