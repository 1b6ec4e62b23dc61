"""Logistic and ridge regression on an item's features, with a penalty that is chosen on the training items alone."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from sklearn.dummy import DummyClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.class_weight import compute_sample_weight
from threadpoolctl import threadpool_limits

from curation.evaluation.intervals import Floats
from curation.evaluation.scored import Response
from curation.tasks.kinds.base import TaskKind

_FOLDS = 5
_PENALTIES = [1e5, 1e4, 1e3, 100.0, 10.0, 1.0]  # the strongest first, which wins a tie
_WITHOUT_CHOICE = 100.0  # where all training items are of one group
_LEAST_PROBABILITY = 1e-6


class LinearProbe:
    """Fitted to some of a task's items. With `balanced`, it learns nothing from how common each class is."""

    def __init__(self, kind: TaskKind, items: pl.DataFrame, features: Floats, balanced: bool) -> None:
        self._kind, self._shift = kind, 0.0
        answers, groups = items["answer"].to_list(), items["group"].to_numpy()
        if kind.numeric:
            numbers = np.array([float(answer[0]) for answer in answers])
            self._range = numbers.min(), numbers.max()
            self._models = [fit_numbers(features, numbers, groups)]
            return
        if kind.several_labels:
            labels = sorted({label for answer in answers for label in answer})
            targets = [[label if label in answer else "" for answer in answers] for label in labels]
        else:
            targets = [list(labels) for labels in zip(*answers, strict=True)]
        self._models = [fit_classes(features, np.array(target), groups, balanced) for target in targets]

    def centre(self, features: Floats, mean: float) -> None:
        """Make its numbers for these items have this mean."""
        self._shift = mean - float(self._models[0].predict(features).mean())

    def predict(self, features: Floats, choices: Sequence[list[str]]) -> list[Response]:
        """Probabilities where the answer is one label, and else the answer as a model would write it."""
        if self._kind.numeric:
            return [f"{number:.4f}" for number in (self._models[0].predict(features) + self._shift).clip(*self._range)]
        found = [
            [dict(zip(model.classes_.tolist(), row, strict=True)) for row in model.predict_proba(features).tolist()]
            for model in self._models
        ]
        return [self._answer(own, offered) for own, offered in zip(zip(*found, strict=True), choices, strict=True)]

    def _answer(self, found: Sequence[dict[str, float]], choices: list[str]) -> Response:
        kind = self._kind
        if kind.several_labels:
            chances = {label: max(one.get(label, 0) for one in found) for label in choices}
            return kind.write(
                [label for label in choices if chances[label] >= min(0.5, max(chances.values()))], choices
            )
        shares = [_among(labels, one) for labels, one in zip(kind.questions(choices), found, strict=True)]
        if kind.several_questions:
            return kind.write([max(share, key=share.__getitem__) for share in shares], choices)
        return shares[0]


def _among(labels: list[str], found: dict[str, float]) -> dict[str, float]:
    """One item's probabilities over the labels that it offers, which may be fewer or more than were trained on."""
    shares = np.array([found.get(label, 0) for label in labels]) + _LEAST_PROBABILITY
    return dict(zip(labels, (shares / shares.sum()).round(8).tolist(), strict=True))


def fit_classes(features: Floats, classes: NDArray[Any], groups: NDArray[Any], balanced: bool) -> Any:
    if len(set(classes)) == 1:
        return DummyClassifier().fit(features, classes)
    weights = dict(zip(classes, compute_sample_weight("balanced" if balanced else None, classes), strict=True))

    def likelihood(model: Any, held_out: Floats, gold: NDArray[Any]) -> float:
        """Unlike scikit-learn's own, it allows a class that a fold never trained on."""
        of_gold = (model.predict_proba(held_out) * (model.classes_ == gold[:, None])).sum(axis=1)
        return float(np.log(of_gold.clip(_LEAST_PROBABILITY)) @ [weights[label] for label in gold])

    model = LogisticRegression(C=1 / _WITHOUT_CHOICE, class_weight="balanced" if balanced else None, max_iter=1000)
    folds = [(rest, held) for rest, held in group_folds(groups) if len(set(classes[rest])) > 1]
    return _tuned(model, {"model__C": [1 / penalty for penalty in _PENALTIES]}, likelihood, folds, features, classes)


def fit_numbers(features: Floats, numbers: Floats, groups: NDArray[Any]) -> Any:
    grid = {"model__alpha": _PENALTIES}
    return _tuned(Ridge(_WITHOUT_CHOICE), grid, "neg_mean_squared_error", group_folds(groups), features, numbers)


def _tuned(model: Any, grid: dict[str, Any], scoring: Any, folds: list[Any], features: Floats, target: Any) -> Any:
    steps = [("fill", SimpleImputer(keep_empty_features=True)), ("scale", StandardScaler()), ("model", model)]
    search = GridSearchCV(Pipeline(steps), grid, scoring=scoring, cv=folds) if folds else Pipeline(steps)
    with threadpool_limits(1):  # so that the sums come out the same on any machine
        return search.fit(features, target)


def group_folds(groups: NDArray[Any]) -> list[tuple[NDArray[Any], NDArray[Any]]]:
    """The rows to train on and the rows to hold out. No group is on both sides, so one group gives no folds."""
    count = min(_FOLDS, len(set(groups)))
    return list(GroupKFold(count).split(groups, groups=groups)) if count > 1 else []
