"""What a task gives away to someone who sees no clip: chance, and the best constant answer."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from curation.evaluation.metrics.answers import Answers
from curation.evaluation.metrics.declaration import METRICS, Scores, score_answers
from curation.release.info import TaskInfo
from curation.tasks.kinds.base import Answer

_PAIRS = 20_000  # of an item and another item's answer, from which chance is computed for a kind with no labels
_SEARCHED, _SEARCHED_TEXTS = 5000, 200  # items on which the constant answer is chosen; texts are slow to score
_SEARCHED_WORDS = 30  # the commonest of an open vocabulary


def chance(task: TaskInfo, items: pl.DataFrame) -> dict[str, float]:
    """The expected score of a blind guess, by metric. Every command and page shows this one figure."""
    return _chance(Answers.of(task, items, [None] * len(items)))


def blind_baselines(items: pl.DataFrame, task: TaskInfo) -> dict[str, dict[str, Any]]:
    return blind_scores(Answers.of(task, items, [None] * len(items)))[0]


def blind_scores(answers: Answers) -> tuple[dict[str, dict[str, Any]], Scores]:
    """Chance as `random`, and the best constant answer as `majority`; and that constant's scores in full."""
    constant, about = best_constant(answers)
    of_constant = score_answers(constant)
    baselines = {"random": _chance(answers), "majority": of_constant.values | about, **_other_baselines(answers)}
    return baselines, of_constant


def _other_baselines(answers: Answers) -> dict[str, dict[str, float]]:
    kind, blind = answers.task.rules, replace(answers, responses=None, probabilities=None)
    return {
        name: score_answers(replace(blind, given=[kind.other_baselines(own)[name] for own in blind.choices])).values
        for name in kind.other_baselines(blind.choices[0])
    }


def _chance(answers: Answers) -> dict[str, float]:
    """Each item meets each guess, weighted by how likely that is. For sets, naming every label may score more."""
    alike = defaultdict(list)
    for at, (gold, choices, shares) in enumerate(zip(answers.gold, answers.choices, answers.soft_labels, strict=True)):
        alike[tuple(gold), tuple(sorted(choices)), str(shares) if answers.probabilities else None].append(at)
    guesses = _guesses(answers, [own[0] for own in alike.values()])
    trials = [
        (own[0], guess, len(own) / len(possible))
        for own, possible in zip(alike.values(), guesses, strict=True)
        for guess in possible
    ]
    positions, given, weights = zip(*trials, strict=True)
    guessed = replace(answers.take(positions), given=given, responses=None)
    if answers.probabilities:
        guessed = replace(guessed, probabilities=[dict.fromkeys(own, 1 / len(own)) for own in guessed.choices])
    measures = score_answers(guessed).measures
    expected = {name: round(measure.weighted(np.array(weights)), 12) for name, measure in measures.items()}
    for other in _other_baselines(answers).values():
        expected = {name: max(value, other.get(name, value)) for name, value in expected.items()}
    return expected


def _guesses(answers: Answers, positions: list[int]) -> list[list[Answer]]:
    """For each of these items. Without labels, a guess is any item's answer: all of them, or an even spread."""
    kind = answers.task.rules
    if kind.has_labels:
        # Where a choice is listed twice, only one of the two is the right one.
        listed = [kind.guesses(answers.choices[at]) for at in positions]
        if answers.own_choices:
            return [[[] if guess in own[:at] else guess for at, guess in enumerate(own)] for own in listed]
        return listed
    pool = sorted(answers.gold, key=lambda answer: float(answer[0])) if kind.numeric else sorted(answers.gold)
    count = max(min(len(pool), _PAIRS // len(positions)), 1) if kind.numeric or kind.open_vocabulary else 1
    # Steps of the golden ratio give each item other answers, and leave no gaps.
    starts = np.arange(1, len(positions) + 1) * 0.6180339887 % 1
    return [[pool[int((start + step) * len(pool) / count)] for step in range(count)] for start in starts]


def best_constant(answers: Answers) -> tuple[Answers, dict[str, Any]]:
    """The best single answer for each set of choices, chosen on these very items, and what it is.

    Where each item has choices of its own, it is a place among them. As probabilities, it is the gold labels' shares.
    """
    blind = replace(answers, responses=None, probabilities=None)
    if answers.own_choices:
        pairs = zip(blind.gold, blind.choices, strict=True)
        places = [own.index(label) for gold, own in pairs for label in gold if label in own]
        place = int(np.bincount(places or [0]).argmax())
        given = [[own[min(place, len(own) - 1)]] for own in blind.choices]
        return replace(blind, given=given), {"answers": [[f"choice {place + 1}"]], "place": place}

    offers = [tuple(sorted(choices)) for choices in blind.choices]
    positions = defaultdict(list)
    for at, offer in enumerate(offers):
        positions[offer].append(at)
    parts = {offer: blind.take(own) for offer, own in positions.items()}
    constants = {offer: _best_answer(part) for offer, part in parts.items()}
    constant = replace(blind, given=[constants[offer] for offer in offers])
    if answers.probabilities:
        shares = {offer: _shares(part.gold) for offer, part in parts.items()}
        constant = replace(constant, probabilities=[shares[offer] for offer in offers])
    return constant, {"answers": list(constants.values())}


def _shares(gold: Sequence[Answer]) -> dict[str, float]:
    return {label: count / len(gold) for label, count in Counter(answer[0] for answer in gold).items()}


def _best_answer(answers: Answers) -> Answer:
    """Of the kind's candidates, the one that scores best on the kind's main metric."""
    kind = answers.task.rules
    candidates = kind.constants(answers.gold)
    if len(candidates) == 1:
        return candidates[0]
    metric = METRICS.named(kind.main_metric, f"The task kind '{answers.task.kind}'")
    step = -(-len(answers) // (_SEARCHED if kind.exact or kind.open_vocabulary else _SEARCHED_TEXTS))
    sample = answers.take(range(0, len(answers), step))

    def merit(constant: Answer) -> float:
        measure = next(iter(metric.measures(replace(sample, given=[constant] * len(sample))).values()))
        return measure.value * (1 if metric.higher_is_better else -1)

    if kind.open_vocabulary:  # common words may mean the same, so each step adds the word that gains most
        uses = Counter(word for answer in answers.gold for word in answer)
        words = sorted(uses, key=lambda word: (-uses[word], word))[:_SEARCHED_WORDS]
        best = max(([word] for word in words), key=merit)
        while (longer := max([best, *([*best, word] for word in words)], key=merit)) != best:
            best = longer
        return best
    return max(candidates, key=merit)
