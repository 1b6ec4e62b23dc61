"""What a task gives away to someone who sees no clip."""

import random
from collections import Counter
from collections.abc import Sequence
from itertools import compress
from typing import Any

import polars as pl

from curation.evaluation.classifiers import predict_from_cues, predict_from_metadata, predict_from_text
from curation.evaluation.metrics import class_indicators, f1_scores, item_metrics, score_items
from curation.kinds.responses import as_response, choices_by_question, read_answer
from curation.release.info import TaskInfo
from curation.release.reader import Release
from curation.workspace.manifest import LABEL_KINDS

_RANDOM_DRAWS = 3000  # a small task is guessed at many times over, so that luck evens out
_SEARCHED = 200  # references on which a constant text or plan is chosen
_CANDIDATES = 25
_CLASSIFIERS = {"cues": predict_from_cues, "text": predict_from_text, "metadata": predict_from_metadata}


def task_scores(items: pl.DataFrame, given: Sequence[list[str] | None], task: TaskInfo) -> dict[str, float]:
    scores = score_items(items, given, task).mean().row(0, named=True)
    if task.has_labels:
        scores |= f1_scores(*class_indicators(items["answer"].to_list(), given, task.kind))
    return scores


def reference_scores(release: Release) -> dict[str, Any]:
    """For each task whose answers are at hand: the gold answers, the blind baselines and the small classifiers."""
    answered = release.items.filter(pl.col("answer").is_not_null())
    tasks = {name: task for name, task in release.info.tasks.items() if name in answered["task"]}
    return {name: _reference_scores(answered.filter(task=name), task) for name, task in tasks.items()}


def _reference_scores(items: pl.DataFrame, task: TaskInfo) -> dict[str, Any]:
    # The gold answers go through the same reading as a model's text.
    rows = items.select("answer", "choices").iter_rows()
    gold = task_scores(
        items, [read_answer(as_response(a, task.kind, choices), task.kind, choices) for a, choices in rows], task
    )
    is_tested = items["split"] == ("test" if "test" in items["split"] else items["split"][0])
    tested = items.filter(is_tested)
    baselines, untried = {"gold": gold, **blind_baselines(tested, task)}, {}
    for name, classifier in _CLASSIFIERS.items() if task.has_labels else ():
        if isinstance(predicted := classifier(items), str):
            untried[name] = predicted
        else:
            baselines[name] = task_scores(tested, list(compress(predicted, is_tested)), task)
    return {
        "items": len(items),
        "tested": len(tested),
        "main_metric": next(iter(gold)),
        "baselines": baselines,
        "untried": untried,
    }


def blind_baselines(items: pl.DataFrame, task: TaskInfo) -> dict[str, dict[str, Any]]:
    """A random guess, and the best constant answer for each set of choices, chosen on these very items."""
    items = items.select("answer", "choices")
    chance = random.Random(0)
    tiled = pl.concat([items] * -(-_RANDOM_DRAWS // len(items))) if task.has_labels else items
    answers = items["answer"].to_list()
    guesses = [_guess(chance, task.kind, choices, answers) for choices in tiled["choices"].to_list()]
    baselines: dict[str, dict[str, Any]] = {"random": task_scores(tiled, guesses, task)}

    offered = items["choices"].list.sort().list.join("\n").fill_null("")
    constants = {
        key: _best_constant(part, task)
        for (key,), part in items.with_columns(key=offered).partition_by("key", as_dict=True).items()
    }
    scores = task_scores(items, [constants[key] for key in offered], task)
    baselines["majority"] = {**scores, "answers": list(constants.values())}
    if task.kind == "multi":
        baselines["every_label"] = task_scores(items, items["choices"].to_list(), task)
    return baselines


def _guess(chance: random.Random, kind: str, choices: list[str], answers: list[list[str]]) -> list[str]:
    if kind == "joint":
        return [chance.choice(labels) for labels in choices_by_question(choices).values()]
    return [chance.choice(choices)] if kind in LABEL_KINDS else chance.choice(answers)


def _best_constant(items: pl.DataFrame, task: TaskInfo) -> list[str]:
    """The constant that scores best on the task's main metric; for sets, sequences and texts, by a greedy search."""
    answers, choices = items["answer"].to_list(), items["choices"][0]
    choices = [] if choices is None else choices.to_list()
    commonest = [
        list(answer) for answer, _ in sorted(Counter(map(tuple, answers)).items(), key=lambda e: (-e[1], e[0]))
    ]
    if task.kind in ("single", "joint"):
        return commonest[0]
    metric = next(iter(item_metrics(task, choices).values()))
    sample = answers[:: -(-len(answers) // (_SEARCHED if task.kind == "text" else 25 * _SEARCHED))]

    def merit(constant: list[str]) -> float:
        return sum(metric(gold, constant, choices) for gold in sample)

    if task.kind == "text":
        return max((answer[:1] for answer in commonest[:_CANDIDATES]), key=merit)
    ranked = [label for label, _ in Counter(label for answer in commonest for label in answer).most_common()]
    ranked.sort(key=lambda label: -sum(label in gold for gold in sample))
    return max([ranked[:length] for length in range(1, _CANDIDATES)] + commonest[:1], key=merit)
