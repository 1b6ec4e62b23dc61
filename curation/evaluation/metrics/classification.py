"""Metrics of answers that are labels."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from curation.evaluation.intervals import Floats
from curation.evaluation.metrics.answers import Answers
from curation.evaluation.metrics.declaration import metric
from curation.evaluation.metrics.measures import Mean, Measure, OfTotals
from curation.evaluation.score_result import ClassScores
from curation.tasks.kinds.base import Answer, TaskKind
from curation.tasks.kinds.responses import choices_by_question


def _labelled(kind: TaskKind) -> bool:
    return kind.has_labels


def _of_sets(kind: TaskKind) -> bool:
    return kind.has_labels and kind.several_labels


@metric(kinds=_of_sets)
def f1(gold: Answer, given: Answer, _: Sequence[str]) -> float:
    return 2 * len(set(gold) & set(given)) / (len(set(gold)) + len(set(given)))


@metric(kinds=_of_sets, gameable="the paper's rule: naming every label scores 100. Read f1")
def recall(gold: Answer, given: Answer, _: Sequence[str]) -> float:
    return len(set(gold) & set(given)) / len(set(gold))


@metric(kinds=_labelled, over="task")
def accuracy(answers: Answers) -> Measure:
    form = set if answers.task.rules.several_labels else list
    pairs = zip(answers.gold, answers.given, strict=True)
    return Mean([given is not None and form(gold) == form(given) for gold, given in pairs])


@metric(kinds=lambda kind: kind.several_questions, over="task")
def question_accuracy(answers: Answers) -> dict[str, Measure]:
    pairs = list(zip(answers.gold, answers.given, strict=True))
    return {
        f"{question}_accuracy": Mean([given is not None and gold[at] == given[at] for gold, given in pairs])
        for at, question in enumerate(choices_by_question(answers.choices[0]))
    }


@metric(kinds=lambda kind: kind.has_labels and not kind.several_labels, over="task")
def coarse_accuracy(answers: Answers) -> Measure | None:
    wider = {label: name for name, labels in answers.task.scoring.coarse.items() for label in labels}
    if not wider:
        return None
    gold, given = ([a and wider.get(a[0], a[0]) for a in side] for side in (answers.gold, answers.given))
    return Mean([one == other for one, other in zip(gold, given, strict=True)])


# Naming every label would give a set full recall, so UAR is only for answers of one class.
@metric(kinds=lambda kind: kind.has_labels and not kind.several_labels, over="task")
def uar(answers: Answers) -> Measure | None:
    """Unweighted average recall, over the classes that the gold has."""

    def of(totals: Floats) -> Any:
        hits, support, _ = _parted(totals)
        return (hits / np.maximum(support, 1)).sum(axis=-1) / (support > 0).sum(axis=-1)

    return _over_classes(answers, of, class_sizes=lambda totals: _parted(totals)[1])


@metric(kinds=_labelled, over="task")
def macro_f1(answers: Answers) -> Measure | None:
    """Over the classes that the gold or the answers use."""
    return _over_classes(answers, _macro_f1, class_sizes=_sizes)


def _sizes(totals: Floats) -> Floats:
    _, support, claimed = _parted(totals)
    return (support + claimed) / 2


def _macro_f1(totals: Floats) -> Any:
    return _f1(totals).sum(axis=-1) / (_sizes(totals) > 0).sum(axis=-1)


@metric(kinds=lambda kind: kind.has_one_label, over="task")
def vote_macro_f1(answers: Answers) -> Measure | None:
    """EMO-SUPERB's: a label counts where it has more than an even share of the votes, or of the model's probability."""
    if not answers.probabilities or not any(answers.soft_labels):
        return None
    gold, given = [], []
    for votes, shares, choices in zip(answers.soft_labels, answers.probabilities, answers.choices, strict=True):
        offered = {label: share for label, share in (votes or {}).items() if label in choices}
        even = 1 / len(choices)
        gold.append([label for label, share in offered.items() if share > even * sum(offered.values()) + 1e-6])
        # A model that gives every label the same has named them all.
        given.append([label for label, share in (shares or {}).items() if offered and share >= even - 1e-9])
    return _over_classes(replace(answers, gold=gold, given=given), _macro_f1, class_sizes=_sizes)


@metric(kinds=_labelled, over="task")
def weighted_f1(answers: Answers) -> Measure | None:
    def of(totals: Floats) -> Any:
        support = _parted(totals)[1]
        return (_f1(totals) * support).sum(axis=-1) / support.sum(axis=-1)

    return _over_classes(answers, of)


def _over_classes(
    answers: Answers, of: Callable[[Floats], Any], class_sizes: Callable[[Floats], Floats] | None = None
) -> Measure | None:
    return None if answers.own_choices else OfTotals(_class_counts(answers)[1], of, class_sizes)


def class_scores(answers: Answers) -> dict[str, ClassScores]:
    """Precision is unknown for a class that was never given, and recall for one that the gold lacks."""
    classes, counts = _class_counts(answers)
    totals = counts.sum(axis=0)
    return {
        name: {
            "items": int(support),
            "precision": float(hits / claimed) if claimed else None,
            "recall": float(hits / support) if support else None,
            "f1": float(both),
        }
        for name, hits, support, claimed, both in zip(classes, *_parted(totals), _f1(totals), strict=True)
    }


def _class_counts(answers: Answers) -> tuple[list[str], Any]:
    """The classes, and for each item three blocks of flags: the classes that it hits, has, and is given."""
    kind = answers.task.rules
    sides = [[set(kind.classes(answer or [])) for answer in side] for side in (answers.gold, answers.given)]
    classes = sorted({name for side in sides for names in side for name in names})
    column = {name: at for at, name in enumerate(classes)}

    def flags(side: list[set[str]]) -> Any:
        columns = [column[name] for names in side for name in names]
        rows = np.repeat(np.arange(len(side)), list(map(len, side)))
        return sparse.csr_array((np.ones(len(rows)), (rows, columns)), shape=(len(side), len(classes)))

    truth, guess = map(flags, sides)
    return classes, sparse.hstack([truth.multiply(guess), truth, guess], format="csr")


def _parted(totals: Floats) -> list[Floats]:
    return np.split(totals, 3, axis=-1)


def _f1(totals: Floats) -> Floats:
    hits, support, claimed = _parted(totals)
    return 2 * hits / np.maximum(support + claimed, 1)
