"""What a task gives away to someone who sees no clip."""

import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from curation.evaluation.metrics.answers import Answers
from curation.evaluation.metrics.declaration import METRICS, Scores, score_answers
from curation.release.info import TaskInfo
from curation.tasks.kinds.base import Answer

_RANDOM_DRAWS = 3000  # a small task is guessed at many times over, so that luck evens out
_SEARCHED, _SEARCHED_TEXTS = 5000, 200  # items on which the constant answer is chosen; texts are slow to score


def task_scores(items: pl.DataFrame, given: Sequence[Answer | None], task: TaskInfo) -> dict[str, float]:
    """By metric, with the main one first."""
    return score_answers(Answers.of(task, items, given)).values


def blind_baselines(items: pl.DataFrame, task: TaskInfo) -> dict[str, dict[str, Any]]:
    return blind_scores(Answers.of(task, items, [None] * len(items)))[0]


def blind_scores(answers: Answers) -> tuple[dict[str, dict[str, Any]], Scores]:
    """A random guess, and the best constant answer for each set of choices, chosen on these very items.

    Also that constant's scores in full. Beside a model's probabilities, the guess is an even distribution, and the
    constant is the gold labels' shares.
    """
    kind, with_shares = answers.task.rules, answers.probabilities is not None
    blind = replace(answers, responses=None, probabilities=None)
    times = -(-_RANDOM_DRAWS // len(blind)) if kind.has_labels or kind.numeric else 1
    tiled, chance = blind.take([*range(len(blind))] * times), random.Random(0)
    guessed = replace(tiled, given=[kind.guess(chance, choices, blind.gold) for choices in tiled.choices])

    offers = [tuple(sorted(choices)) for choices in blind.choices]
    positions = defaultdict(list)
    for at, offer in enumerate(offers):
        positions[offer].append(at)
    parts = {offer: blind.take(own) for offer, own in positions.items()}
    constants = {offer: _best_constant(part) for offer, part in parts.items()}
    constant = replace(blind, given=[constants[offer] for offer in offers])
    if with_shares:
        shares = {offer: _shares(part.gold) for offer, part in parts.items()}
        constant = replace(constant, probabilities=[shares[offer] for offer in offers])
        guessed = replace(guessed, probabilities=[dict.fromkeys(own, 1 / len(own)) for own in tiled.choices])

    of_constant = score_answers(constant)
    baselines: dict[str, dict[str, Any]] = {
        "random": score_answers(guessed).values,
        "majority": {**of_constant.values, "answers": list(constants.values())},
    }
    for name in kind.other_baselines(blind.choices[0]):
        given = [kind.other_baselines(choices)[name] for choices in blind.choices]
        baselines[name] = score_answers(replace(blind, given=given)).values
    return baselines, of_constant


def _shares(gold: Sequence[Answer]) -> dict[str, float]:
    return {label: count / len(gold) for label, count in Counter(answer[0] for answer in gold).items()}


def _best_constant(answers: Answers) -> Answer:
    """Of the kind's candidates, the one that scores best on the kind's main metric."""
    kind = answers.task.rules
    candidates = kind.constants(answers.gold)
    if len(candidates) == 1:
        return candidates[0]
    metric = METRICS.named(kind.main_metric, f"The task kind '{answers.task.kind}'")
    step = -(-len(answers) // (_SEARCHED if kind.exact else _SEARCHED_TEXTS))
    sample = answers.take(range(0, len(answers), step))

    def merit(constant: Answer) -> float:
        measures = metric.measures(replace(sample, given=[constant] * len(sample)))
        return sum(measure.value for measure in measures.values()) * (1 if metric.higher_is_better else -1)

    return max(candidates, key=merit)
