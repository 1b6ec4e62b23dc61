"""How far blind guessers get on a release: on each task, and on each of its splits or folds."""

import math
from base64 import b64encode
from itertools import compress
from typing import Any, NotRequired, TypedDict

import numpy as np
import polars as pl

from curation.evaluation.baselines import blind_baselines, task_scores
from curation.evaluation.classifiers import (
    Guesses,
    Predicted,
    predict_from_choices,
    predict_from_cues,
    predict_from_metadata,
    predict_from_text,
)
from curation.evaluation.metrics.answers import Answers
from curation.evaluation.metrics.declaration import score_answers
from curation.evaluation.parts import PART, EvenScore, PartScores, has_own_choices
from curation.evaluation.score_result import AboutMetric
from curation.release.info import TaskInfo
from curation.release.reader import Release

_CLASSIFIERS = {"cues": predict_from_cues, "text": predict_from_text, "metadata": predict_from_metadata}
_LEAST_IN_CLASS = 10  # on fewer, a class's recall is luck
_OFFER = pl.col("choices").list.sort().list.join("\n")


class ReferenceScores(TypedDict):
    items: int
    tested: int
    main_metric: str
    about_metrics: dict[str, AboutMetric]
    baselines: dict[str, dict[str, Any]]  # on the test split
    untried: dict[str, str]  # why a classifier is not among them
    parts: NotRequired[dict[str, PartScores]]  # by split or fold; version 0.3.0 stored none
    guessed: NotRequired[dict[str, str]]  # for each guesser, a bit for each answered item that it got right, in base64


def reference_scores(release: Release) -> dict[str, Any]:
    """For each task whose answers are at hand: the gold answers, the blind baselines and the small classifiers."""
    answered = release.items.filter(pl.col("answer").is_not_null())
    tasks = {name: task for name, task in release.info.tasks.items() if name in answered["task"]}
    return {name: _reference_scores(answered.filter(task=name), task) for name, task in tasks.items()}


def _reference_scores(items: pl.DataFrame, task: TaskInfo) -> ReferenceScores:
    kind = task.rules
    # The gold answers go through the same reading as a model's text.
    rows = items.select("answer", pl.col("choices").fill_null([])).iter_rows()
    gold = score_answers(Answers.of(task, items, [kind.read(kind.write(a, choices), choices) for a, choices in rows]))
    # The audit's limits are for scores that rise to 1, so an error such as `mae` gives way to the next metric.
    metric = next((name for name in gold.measures if gold.declared[name].higher_is_better), gold.main)
    predicted, own_choices = _predictions(items, task), has_own_choices(items, kind)
    guesses = {name: found for name, found in predicted.items() if isinstance(found, Guesses)}

    is_tested = items["split"] == ("test" if "test" in items["split"] else items["split"][0])
    baselines = {"gold": gold.values, **_baselines(items, is_tested, task, guesses, own_choices)}
    names, parts = items.select(PART).to_series(), {}
    for name in names.unique(maintain_order=True):
        within = names == name
        if within.equals(is_tested):
            parts[name] = _part_scores(items, within, task, guesses, baselines, metric)
        elif kind.has_labels or kind.numeric:  # the search for a constant text is slow
            scores = _baselines(items, within, task, guesses, own_choices)
            parts[name] = _part_scores(items, within, task, guesses, scores, metric)
    answers = items["answer"].to_list()
    return {
        "items": len(items),
        "tested": int(is_tested.sum()),
        "main_metric": metric,
        "about_metrics": gold.about,
        "baselines": baselines,
        "untried": {name: why for name, why in predicted.items() if isinstance(why, str)},
        "parts": parts,
        "guessed": {
            name: b64encode(np.packbits([a == b for a, b in zip(found.answers, answers, strict=True)]).data).decode()
            for name, found in guesses.items()
            if name != "cues"
        },
    }


def _predictions(items: pl.DataFrame, task: TaskInfo) -> dict[str, Predicted]:
    kind, numbers = task.rules, task.rules.numeric
    if not kind.has_labels and not numbers:
        return {}
    predicted = {name: predict(items, numbers) for name, predict in _CLASSIFIERS.items()}
    if numbers or kind.several_labels or kind.several_questions:
        return predicted
    choices = items["choices"].to_list()
    if has_own_choices(items, kind):
        predicted["choices"] = predict_from_choices(items)
        predicted["longest"] = Guesses([[max(offered, key=len)] for offered in choices])
        predicted["shortest"] = Guesses([[min(offered, key=len)] for offered in choices])
    elif items["choices"].n_unique() >= 2 * items.select(_OFFER.n_unique()).item():  # the same choices, shuffled
        predicted["position"] = Guesses(_best_position(items)[1])
    return predicted


def _best_position(items: pl.DataFrame) -> tuple[int, list[list[str]]]:
    """The place among the choices where the answer stands most often, and what stands there in each item."""
    rows = items.select("choices", pl.col("answer").list.first()).rows()
    places = [choices.index(answer) for choices, answer in rows if answer in choices]
    best = int(np.bincount(places or [0]).argmax())
    return best, [[choices[min(best, len(choices) - 1)]] for choices, _ in rows]


def _baselines(
    items: pl.DataFrame, within: pl.Series, task: TaskInfo, guesses: dict[str, Guesses], own_choices: bool
) -> dict[str, dict[str, Any]]:
    part = items.filter(within)
    if own_choices:  # the best constant for each set of choices would be each item's own answer
        place, given = _best_position(part)
        random = np.random.default_rng(0)
        drawn = [[choices[random.integers(len(choices))]] for choices in part["choices"].to_list()]
        blind: dict[str, dict[str, Any]] = {
            "random": task_scores(part, drawn, task) | {"accuracy": _chance(part, task)},
            "majority": {**task_scores(part, given, task), "answers": [[f"choice {place + 1}"]], "place": place},
        }
    else:
        blind = blind_baselines(part, task)
    return blind | {name: task_scores(part, [*compress(g, within)], task) for name, g in guesses.items()}


def _chance(items: pl.DataFrame, task: TaskInfo) -> float:
    offers = items["choices"].value_counts().rows()
    return sum(count / math.prod(map(len, task.rules.questions(choices))) for choices, count in offers) / len(items)


def _part_scores(
    items: pl.DataFrame,
    within: pl.Series,
    task: TaskInfo,
    guesses: dict[str, Guesses],
    baselines: dict[str, dict[str, Any]],
    metric: str,
) -> PartScores:
    part = items.select("answer", "choices").filter(within)
    one_answer = task.has_labels and metric == "accuracy"
    # Where every label is as common as any other, the best constant set is all of them. That is chance for sets.
    unknowing = [scores[metric] for name, scores in baselines.items() if name not in ("gold", "majority", *guesses)]
    even = {
        name: _even_score(part, [*compress(found.even, within)])
        for name, found in guesses.items()
        if found.even and one_answer and name != "cues"
    }
    return {
        "items": len(part),
        "chance": _chance(part, task) if one_answer else max(unknowing),
        "constant": baselines["majority"][metric],
        "answers": baselines["majority"]["answers"],
        "place": baselines["majority"].get("place"),
        "guessers": {name: baselines[name][metric] for name in guesses},
        "even": {name: score for name, score in even.items() if score},
    }


def _even_score(items: pl.DataFrame, given: list[list[str]]) -> EvenScore | None:
    """The mean of the classes' recalls, where a class is an answer to one set of choices."""
    classes = (
        items.with_columns(given=pl.Series(given), offer=_OFFER)
        .group_by("offer", "answer")
        .agg(pl.len(), recall=(pl.col("given") == pl.col("answer")).mean())
        .filter(pl.col("len") >= _LEAST_IN_CLASS)
        .with_columns(chance=1 / pl.len().over("offer"))
        .filter(pl.col("chance") < 1)
        .sort("len", "recall", "chance")  # so that the sums come out the same each time
    )
    if classes.is_empty():
        return None
    variance = pl.col("chance") * (1 - pl.col("chance")) / pl.col("len")
    score, chance, error = classes.select(pl.mean("recall"), pl.mean("chance"), variance.sum().sqrt().alias("e")).row(0)
    return {"score": score, "chance": chance, "error": error / len(classes)}
