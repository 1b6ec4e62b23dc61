"""A small classifier on the cues alone, tested on speakers that it has not met."""

import numpy as np
import polars as pl
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

_FOLDS = 5
_MOST_TRAINING = 20_000


def predict_from_cues(items: pl.DataFrame, kinds: tuple[str, ...] = ("audio", "visual")) -> list[list[str]] | str:
    """Each item's answer from a logistic regression trained on other speakers, or why there can be none."""
    cues = items.select(pl.col(f"{kind}_measures").struct.unnest() for kind in kinds)
    measured = [column.name for column in cues if column.drop_nulls().n_unique() > 1]
    speakers = items.select(pl.coalesce(pl.format("{}/{}", "source", "speaker"), "group")).to_series().rank("dense")
    if not measured:
        return "no cues were measured"
    if speakers.n_unique() < 2:
        return "there is only one speaker"
    features, classes = cues.select(measured).to_numpy(), items["answer"].list.join("\n").to_numpy()
    predicted = np.empty(len(items), object)
    for train, test in GroupKFold(min(_FOLDS, speakers.n_unique())).split(features, groups=speakers.to_numpy()):
        train = train[:: 1 + len(train) // _MOST_TRAINING]
        if len(set(classes[train])) == 1:
            predicted[test] = classes[train[0]]
            continue
        regression = LogisticRegression(C=0.1, class_weight="balanced", max_iter=500)
        model = make_pipeline(SimpleImputer(keep_empty_features=True), StandardScaler(), regression)
        predicted[test] = model.fit(features[train], classes[train]).predict(features[test])
    return [answer.split("\n") for answer in predicted]
