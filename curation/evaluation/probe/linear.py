"""Logistic and ridge regression, whose penalty is chosen on the training items alone."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.class_weight import compute_sample_weight

from curation.evaluation.intervals import Floats

FOLDS = 5
_PENALTIES = [1e5, 1e4, 1e3, 100.0, 10.0, 1.0]  # the strongest first, which wins a tie
_WITHOUT_CHOICE = 100.0  # where all training items are of one group
_LEAST_PROBABILITY = 1e-6


@dataclass(frozen=True)
class Probe:
    features: Floats
    groups: NDArray[Any]

    def probabilities(self, classes: list[str], new: Floats, balanced: bool) -> dict[str, Floats]:
        """For each class that was trained on, its probability on every row of `new`."""
        names, target = np.unique(classes, return_inverse=True)

        def predict(rows: NDArray[Any], tested: Floats, penalty: float) -> Floats:
            found, seen = np.zeros((len(tested), len(names))), np.unique(target[rows])
            model = LogisticRegression(C=1 / penalty, class_weight="balanced" if balanced else None, max_iter=1000)
            if len(seen) == 1:
                found[:, seen] = 1
            else:
                found[:, seen] = _scaled(model).fit(self.features[rows], target[rows]).predict_proba(tested)
            return found

        def loss(found: Floats) -> float:
            surprise = -np.log(found[np.arange(len(target)), target].clip(_LEAST_PROBABILITY))
            return float(np.average(surprise, weights=compute_sample_weight("balanced", target) if balanced else None))

        return dict(zip(names.tolist(), self._tuned(predict, loss, new).T, strict=True))

    def numbers(self, target: Floats, new: Floats) -> Floats:
        """Never outside the range of the training answers."""

        def predict(rows: NDArray[Any], tested: Floats, penalty: float) -> Floats:
            found = _scaled(Ridge(penalty)).fit(self.features[rows], target[rows]).predict(tested)
            return np.asarray(found.clip(target[rows].min(), target[rows].max()))

        return self._tuned(predict, lambda found: float(np.mean((found - target) ** 2)), new)

    def _tuned(
        self, predict: Callable[[NDArray[Any], Floats, float], Floats], loss: Callable[[Floats], float], new: Floats
    ) -> Floats:
        """With the penalty that does best on unseen groups among the training items."""
        penalty = _WITHOUT_CHOICE
        if len(set(self.groups)) > 1:
            folds = group_folds(self.groups)
            order = np.argsort(np.concatenate([held for _, held in folds]))

            def held_out_loss(tried: float) -> float:
                return loss(np.concatenate([predict(rest, self.features[held], tried) for rest, held in folds])[order])

            penalty = min(_PENALTIES, key=held_out_loss)
        return predict(np.arange(len(self.features)), new, penalty)


def group_folds(groups: NDArray[Any]) -> list[tuple[NDArray[Any], NDArray[Any]]]:
    """The rows to train on and the rows to hold out. No group is on both sides."""
    return list(GroupKFold(min(FOLDS, len(set(groups)))).split(groups, groups=groups))


def _scaled(model: Any) -> Any:
    return make_pipeline(SimpleImputer(keep_empty_features=True), StandardScaler(), model)
