"""Small classifiers that each see one part of an item. They show how much of a task that part gives away."""

from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, SplineTransformer, StandardScaler
from threadpoolctl import threadpool_limits

_FOLDS = 5
_MOST_TRAINING = 20_000
_MOST_CLASSES = 60  # of a task with sets for answers, the commonest sets
_SPEAKER = pl.coalesce(pl.format("{}/{}", "source", "speaker"), "group")
Predicted = list[list[str]] | str  # an answer for each item, or why there can be none


def predict_from_cues(items: pl.DataFrame, kinds: tuple[str, ...] = ("audio", "visual")) -> Predicted:
    """From the measured cues, tested on speakers that the classifier has not met."""
    cues = items.select(pl.col(f"{kind}_measures").struct.unnest() for kind in kinds)
    measured = [column.name for column in cues if column.drop_nulls().n_unique() > 1]
    if not measured:
        return "no cues were measured"

    def model() -> Any:
        regression = LogisticRegression(C=0.1, class_weight="balanced", max_iter=500)
        return make_pipeline(SimpleImputer(keep_empty_features=True), StandardScaler(), regression)

    return _cross_validate(items, cues.select(measured).to_numpy(), model, _SPEAKER, "speaker")


def predict_from_text(items: pl.DataFrame) -> Predicted:
    """From the transcript's letters, which needs no tokeniser for any language; tested on unseen groups."""
    if items["transcript"].drop_nulls().n_unique() < 2:
        return "there are no transcripts"

    def model() -> Any:
        letters = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 4), max_features=20_000, sublinear_tf=True)
        return make_pipeline(letters, LogisticRegression(C=3, max_iter=200))

    return _cross_validate(items, ("." + items["transcript"].fill_null("")).to_numpy(), model, pl.col("group"), "group")


def predict_from_metadata(items: pl.DataFrame) -> Predicted:
    """From source, speaker and duration. Folds ignore speakers here: knowing who speaks is the shortcut."""
    features = items.select("corpus", speaker=_SPEAKER, length=pl.col("duration").fill_null(0).log1p())

    def model() -> Any:
        parts = make_column_transformer(
            (OneHotEncoder(handle_unknown="ignore"), ["corpus", "speaker"]), (SplineTransformer(), ["length"])
        )
        return make_pipeline(parts, LogisticRegression(max_iter=200))

    return _cross_validate(items, features, model, pl.col("id"), "item")


@threadpool_limits.wrap(limits=1)  # on tables this small, threads only get in each other's way
def _cross_validate(
    items: pl.DataFrame, features: Any, model: Callable[[], Any], unit: pl.Expr, unit_name: str
) -> Predicted:
    units = items.select(unit.rank("dense")).to_series()
    if units.n_unique() < 2:
        return f"there is only one {unit_name}"
    answers = items["answer"].list.join("\n")
    common = answers.is_in(
        answers.value_counts(name="n").sort("n", "answer").tail(_MOST_CLASSES)["answer"].implode()
    ).to_numpy()
    classes, predicted = answers.to_numpy(), np.empty(len(items), object)
    for train, test in GroupKFold(min(_FOLDS, units.n_unique())).split(classes, groups=units.to_numpy()):
        train = train[common[train]] if common[train].any() else train
        train = train[:: 1 + len(train) // _MOST_TRAINING]
        if len(set(classes[train])) == 1:
            predicted[test] = classes[train[0]]
        else:
            predicted[test] = model().fit(features[train], classes[train]).predict(features[test])
    return [answer.split("\n") for answer in predicted]
