"""Small models that each see one part of an item. They show how much of a task that part gives away."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, SplineTransformer, StandardScaler
from threadpoolctl import threadpool_limits

_FOLDS = 5
_MOST_TRAINING = 20_000
_MOST_CLASSES = 60  # of a task with sets for answers, the commonest sets
_MOST_WORDINGS = 10  # a task with more prompts than this asks each item a question of its own
_SPEAKER = pl.coalesce(pl.format("{}/{}", "source", "speaker"), "group")
_ONE_THREAD = threadpool_limits.wrap(limits=1)  # on tables this small, threads only get in each other's way


@dataclass(frozen=True)
class Guesses:
    """An answer for each item, from a model that was trained without it."""

    answers: list[list[str]]
    even: list[list[str]] | None = None  # the same model's, if it takes every class to be as common as any other

    def __iter__(self) -> Iterator[list[str]]:
        return iter(self.answers)


Predicted = Guesses | str  # or why there can be none


def predict_from_cues(
    items: pl.DataFrame, numbers: bool = False, kinds: tuple[str, ...] = ("audio", "visual")
) -> Predicted:
    """From the measured cues, tested on speakers that the classifier has not met."""
    cues = items.select(pl.col(f"{kind}_measures").struct.unnest() for kind in kinds)
    measured = [column.name for column in cues if column.drop_nulls().n_unique() > 1]
    if not measured:
        return "no cues were measured"

    def model() -> Any:
        last = Ridge(10) if numbers else LogisticRegression(C=0.1, class_weight="balanced", max_iter=500)
        return make_pipeline(SimpleImputer(keep_empty_features=True), StandardScaler(), last)

    return _cross_validate(items, cues.select(measured).to_numpy(), model, _SPEAKER, "speaker", numbers)


def predict_from_text(items: pl.DataFrame, numbers: bool = False) -> Predicted:
    """From the transcript, and from the prompt where its authors wrote one for each item; tested on unseen groups."""
    own_prompt = pl.when(pl.col("prompt_origin") == "authors").then("prompt")
    own_prompt = pl.when(own_prompt.n_unique() > _MOST_WORDINGS).then(own_prompt)
    words = items.select(pl.concat_str(own_prompt, "transcript", separator=" ", ignore_nulls=True)).to_series()
    if len(set(words) - {""}) < 2:
        return "there are no transcripts"

    def model() -> Any:
        return Ridge(1) if numbers else LogisticRegression(C=3, max_iter=200)

    return _cross_validate(items, _letters(words), model, pl.col("group"), "group", numbers)


def predict_from_metadata(items: pl.DataFrame, numbers: bool = False) -> Predicted:
    """From source, speaker and duration. Folds ignore speakers here: knowing who speaks is the shortcut."""
    features = items.select("corpus", speaker=_SPEAKER, length=pl.col("duration").fill_null(0).log1p())
    if features["speaker"].is_unique().all() and features.select("corpus", "length").n_unique() == 1:
        return "no source, speaker or duration tells the items apart"

    def model() -> Any:
        parts = make_column_transformer(
            (OneHotEncoder(handle_unknown="ignore"), ["corpus", "speaker"]), (SplineTransformer(), ["length"])
        )
        return make_pipeline(parts, Ridge(1) if numbers else LogisticRegression(max_iter=200))

    return _cross_validate(items, features, model, pl.col("id"), "item", numbers)


@_ONE_THREAD
def predict_from_choices(items: pl.DataFrame) -> Predicted:
    """From the wording of each choice, for items that each have choices of their own."""
    if not (folds := list(_folds(items, pl.col("group")))):
        return "there is only one group"
    offers = items.select("choices", gold=pl.col("answer").list.first()).with_row_index("item").explode("choices")
    features, right = _letters(offers["choices"]), (offers["choices"] == offers["gold"]).to_numpy()
    merit = np.zeros(len(offers))
    for fold in folds:
        train, test = (np.flatnonzero(np.isin(offers["item"].to_numpy(), part)) for part in fold)
        train = train[: 4 * _MOST_TRAINING]
        if len(set(right[train])) == 2:
            model = LogisticRegression(max_iter=200).fit(features[train], right[train])
            merit[test] = model.decision_function(features[test])
    best = offers.with_columns(merit=merit).group_by("item", maintain_order=True)
    return Guesses(best.agg(pl.col("choices").gather(pl.col("merit").arg_max()))["choices"].to_list())


def _letters(texts: pl.Series) -> sparse.csr_matrix:
    """Runs of letters, which need no tokeniser for any language. No label is seen, so all folds can share them."""
    letters = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 4), max_features=20_000, sublinear_tf=True)
    texts = "." + texts.fill_null("")
    if len(texts) <= _MOST_TRAINING:
        return letters.fit_transform(texts)
    return letters.fit(texts.gather_every(1 + len(texts) // _MOST_TRAINING)).transform(texts)


def _folds(items: pl.DataFrame, unit: pl.Expr) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The rows to train on and to test. A task's own folds stay whole, as they do for those who use it."""
    has_folds = "fold" in items.columns and items["fold"].n_unique() > 1
    units = items.select((pl.col("fold") if has_folds else unit).rank("dense")).to_series()
    if units.n_unique() > 1:
        yield from GroupKFold(min(_FOLDS, units.n_unique())).split(units.to_numpy(), groups=units.to_numpy())


@_ONE_THREAD
def _cross_validate(
    items: pl.DataFrame, features: Any, model: Callable[[], Any], unit: pl.Expr, unit_name: str, numbers: bool
) -> Predicted:
    if not (folds := list(_folds(items, unit))):
        return f"there is only one {unit_name}"
    if numbers:
        values = items["answer"].list.first().cast(pl.Float64).to_numpy()
        estimates = np.empty(len(items))
        for train, test in folds:
            train = _thinned(train)
            estimates[test] = model().fit(features[train], values[train]).predict(features[test])
        return Guesses([[f"{estimate:.6g}"] for estimate in estimates])

    answers = items["answer"].list.join("\n")
    commonest = answers.value_counts(name="n").sort("n", "answer").tail(_MOST_CLASSES)["answer"]
    common, classes = answers.is_in(commonest.implode()).to_numpy(), answers.to_numpy()
    likeliest, even = np.empty(len(items), object), np.empty(len(items), object)
    for train, test in folds:
        train = _thinned(train[common[train]] if common[train].any() else train)
        known, counts = np.unique(classes[train], return_counts=True)
        odds = np.ones((len(test), 1))
        if len(known) > 1:
            odds = model().fit(features[train], classes[train]).predict_proba(features[test])
        odds = odds * _on_offer(items[test], known)
        likeliest[test], even[test] = known[odds.argmax(axis=1)], known[(odds / counts).argmax(axis=1)]
    return Guesses([answer.split("\n") for answer in likeliest], [answer.split("\n") for answer in even])


def _thinned(rows: np.ndarray) -> np.ndarray:
    return rows[:: 1 + len(rows) // _MOST_TRAINING]


def _on_offer(items: pl.DataFrame, classes: np.ndarray) -> np.ndarray:
    """For each item, the classes that its choices allow. Those of a joint task name their question too."""
    if "choices" not in items.columns:
        return np.ones((len(items), len(classes)), bool)
    choices = pl.col("choices").cast(pl.List(pl.String))
    offered = pl.concat_list(choices, choices.list.eval(pl.element().str.split(": ").list.last()))
    allowed = [
        pl.all_horizontal(pl.col("offered").list.contains(label) for label in answer.split("\n")).alias(str(number))
        for number, answer in enumerate(classes)
    ]
    return items.select(offered=offered).select(allowed).fill_null(True).to_numpy()
