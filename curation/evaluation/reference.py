"""How far blind guessers get on a release: on each task, and on each of its splits or folds, and of its corpora."""

from base64 import b64encode
from collections.abc import Mapping
from dataclasses import replace
from itertools import compress
from statistics import fmean
from typing import Any, TypedDict

import numpy as np
import polars as pl

from curation.core import tables
from curation.core.progress import bar
from curation.evaluation import classifiers
from curation.evaluation.baselines import blind_baselines
from curation.evaluation.classifiers import Guesses, Predicted, Target, best_choices
from curation.evaluation.metrics.answers import Answers
from curation.evaluation.metrics.declaration import Metric, score_answers
from curation.evaluation.parts import PART, EvenScore, PartScores, has_own_choices
from curation.evaluation.score_result import AboutMetric
from curation.release.info import TaskInfo
from curation.release.reader import Release

_LEAST_IN_CLASS = 10  # on fewer, a class's recall is luck
_QUICK_ITEMS = 500  # with more, the guessers take long enough for a progress bar
_SMALL_PART = 200  # items
_STEPS = 3
Baselines = dict[str, dict[str, Any]]  # by guesser, and then by metric


class ReferenceScores(TypedDict):
    items: int
    tested: int
    main_metric: str
    about_metrics: dict[str, AboutMetric]
    baselines: Baselines  # on the test split
    untried: dict[str, str]  # why a classifier is not among them
    without_words: int  # items
    parts: dict[str, PartScores]  # by split or fold
    corpora: dict[str, PartScores]  # each with all its splits
    guessed: dict[str, str]  # for each guesser, a bit for each answered item that it got right, in base64


def reference_scores(release: Release, read_gold: bool = True) -> dict[str, Any]:
    """For each task whose answers are at hand: the gold answers, the blind baselines and the small classifiers.

    With `read_gold`, the gold answers go through the same reading as a model's text.
    """
    answered = release.items.filter(pl.col("answer").is_not_null())
    scores = {}
    with bar("Blind guessers", len(answered) * _STEPS if len(answered) > _QUICK_ITEMS else 0, "step") as progress:
        for name, task in release.info.tasks.items():
            if len(items := answered.filter(task=name)):
                predicted = _predictions(items, task, by_group=not release.info.imported)
                progress.update(len(items) * (_STEPS - 1))
                scores[name] = _reference_scores(items, task, predicted, read_gold)
                progress.update(len(items))
    return scores


def _reference_scores(
    items: pl.DataFrame, task: TaskInfo, predicted: Mapping[str, Predicted], read_gold: bool
) -> ReferenceScores:
    kind, answers = task.rules, items["answer"].to_list()
    given: list[Any] = answers
    if read_gold:
        rows = zip(answers, items["choices"].fill_null([]).to_list(), strict=True)
        given = [kind.read(kind.write(answer, choices), choices) for answer, choices in rows]
    gold = score_answers(Answers.of(task, items, given))
    # The audit's limits are for scores that rise to 1, so an error such as `mae` gives way to the next metric.
    metric = next((name for name in gold.measures if gold.declared[name].higher_is_better), gold.main)
    guesses = {name: found for name, found in predicted.items() if isinstance(found, Guesses)}

    is_tested = items["split"] == ("test" if "test" in items["split"] else items["split"][0])
    baselines = {"gold": gold.values, **_baselines(items, is_tested, task, guesses)}

    def scores_by(names: pl.Series) -> dict[str, PartScores]:
        found = {}
        for name in names.unique(maintain_order=True):
            if (within := names == name).equals(is_tested):
                found[name] = _part_scores(items, within, task, guesses, baselines, metric)
            elif kind.has_labels or kind.numeric:  # the search for a constant text is slow
                own = _baselines(items, within, task, guesses, only=gold.declared[metric])
                found[name] = _part_scores(items, within, task, guesses, own, metric)
        return found

    parts = items.select(PART).to_series()
    # One corpus is judged whole too where its parts are small, since a lead that is luck in each may be real in all.
    has_small_parts = parts.n_unique() > 1 and min(parts.value_counts()["count"]) < _SMALL_PART
    return {
        "items": len(items),
        "tested": int(is_tested.sum()),
        "main_metric": metric,
        "about_metrics": gold.about,
        "baselines": baselines,
        "untried": {name: why for name, why in predicted.items() if isinstance(why, str)},
        "without_words": int((classifiers.words_of(items) == "").sum()),
        "parts": scores_by(parts),
        "corpora": scores_by(items["corpus"]) if has_small_parts or items["corpus"].n_unique() > 1 else {},
        "guessed": {
            name: b64encode(np.packbits([a == b for a, b in zip(found.answers, answers, strict=True)]).data).decode()
            for name, found in guesses.items()
            if name != "cues"
        },
    }


def _predictions(items: pl.DataFrame, task: TaskInfo, by_group: bool) -> dict[str, Predicted]:
    kind = task.rules
    if has_own_choices(items, kind):
        return {} if kind.several_labels else _among_own_choices(items, by_group)
    if not kind.has_labels and not kind.numeric:
        return {}
    target: Target = "numbers" if kind.numeric else "sets" if kind.several_labels else "classes"
    predicted = {
        "cues": classifiers.predict_from_cues(items, target),
        "text": classifiers.predict_from_text(items, target),
        "metadata": classifiers.predict_from_metadata(items, target, by_group),
    }
    # Choices that come in several orders were shuffled.
    if kind.has_one_label and items["choices"].n_unique() >= 2 * items.select(tables.OFFER.n_unique()).item():
        best = np.bincount([place for place in _places(items) if place is not None] or [0]).argmax()
        predicted["position"] = best_choices(items, [np.arange(size) == best for size in items["choices"].list.len()])
    return predicted


def _among_own_choices(items: pl.DataFrame, by_group: bool) -> dict[str, Predicted]:
    """Such choices are no classes, so all that the metadata could tell is the answer's place."""
    choices = items["choices"].to_list()
    places = pl.DataFrame({"answer": [[str(place)] for place in _places(items)]})
    by_place = classifiers.predict_from_metadata(items.drop("answer", "choices").hstack(places), "classes", by_group)
    if isinstance(by_place, Guesses):
        pairs = zip(choices, by_place.answers, strict=True)
        by_place = best_choices(items, [[str(at) == place for at in range(len(own))] for own, (place,) in pairs])
    return {
        "text": classifiers.predict_from_overlap(items),
        "metadata": by_place,
        "choices": classifiers.predict_from_choices(items),
        "longest": best_choices(items, [[len(choice) for choice in own] for own in choices]),
        "shortest": best_choices(items, [[-len(choice) for choice in own] for own in choices]),
    }


def _places(items: pl.DataFrame) -> list[int | None]:
    rows = items.select("choices", pl.col("answer").list.first()).iter_rows()
    return [choices.index(answer) if answer in choices else None for choices, answer in rows]


def _baselines(
    items: pl.DataFrame, within: pl.Series, task: TaskInfo, guesses: Mapping[str, Guesses], only: Metric | None = None
) -> Baselines:
    """By every metric, or `only` by one, which is quicker."""
    part, kept = items.filter(within), within.to_list()
    baselines, blind = blind_baselines(part, task), Answers.of(task, part, [None] * len(part))
    for name, found in guesses.items():
        answers = replace(blind, given=[*compress(found.answers, kept)])
        measures = only.measures(answers) if only else score_answers(answers).measures
        baselines[name] = {metric: measure.value for metric, measure in measures.items()}
        if found.credit:
            baselines[name]["accuracy"] = fmean(compress(found.credit, kept))
    return baselines


def _part_scores(
    items: pl.DataFrame,
    within: pl.Series,
    task: TaskInfo,
    guesses: Mapping[str, Guesses],
    baselines: Baselines,
    metric: str,
) -> PartScores:
    part = items.select("answer", "choices", unit=pl.coalesce("copy_of", "id")).filter(within)
    even = {
        name: _even_score(part, [*compress(found.even, within.to_list())])
        for name, found in guesses.items()
        if found.even and task.has_labels and metric == "accuracy"
    }
    return {
        "items": len(part),
        "distinct": part["unit"].n_unique(),
        "chance": baselines["random"][metric],
        "constant": baselines["majority"][metric],
        "answers": baselines["majority"]["answers"],
        "place": baselines["majority"].get("place"),
        "guessers": {name: baselines[name][metric] for name in guesses},
        "even": {name: score for name, score in even.items() if score},
    }


def _even_score(items: pl.DataFrame, given: list[list[str]]) -> EvenScore | None:
    """The mean of the classes' recalls, where a class is an answer to one set of choices."""
    said = pl.Series(["\n".join(answer) for answer in given])
    classes = (
        items.select("unit", answer=pl.col("answer").list.join("\n"), given=said, offer=tables.OFFER)
        .group_by("offer", "answer")
        .agg(len=pl.n_unique("unit"), recall=(pl.col("given") == pl.col("answer")).mean())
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
