"""The models that guess a label from the words. They count in whole numbers, so every machine gets the same scores."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer

from curation.tasks.shortcuts.answers import AnswerMatrix
from curation.tasks.shortcuts.limits import Integers

_MOST_TRAINING = 15_000
_PRIOR_ITEMS = 60  # naive Bayes believes a class's own rate of a word as far as the class has more items than this
_ROUNDS = 20
_ONE = 1 << 16
_TOKEN = r"\w+|[^\w\s]"  # a question mark tells as much as a word


def text_scores(texts: pl.Series, answers: AnswerMatrix, fold: Integers, turn: Integers) -> dict[str, Integers]:
    """By model, each candidate's score for each class, learnt from the other folds' lowest `turn`s."""
    words, letters = text_features(texts)
    models: dict[str, tuple[Callable[[Any, AnswerMatrix], Integers], Any]] = {
        "naive Bayes on words": (_naive_bayes, words),
        "naive Bayes on letters": (_naive_bayes, letters),
        "a linear model": (_least_squares, sparse.hstack([words, letters], format="csr")),
    }
    teaching = np.argsort(turn, kind="stable")[:_MOST_TRAINING]
    scores = {name: np.zeros(answers.given.shape, np.int64) for name in models}
    for held_out in np.unique(fold):
        train, test = teaching[fold[teaching] != held_out], fold == held_out
        if len(train):
            for name, (fit, features) in models.items():
                scores[name][test] = features[test] @ fit(features[train], answers.among(train))
    return scores


def text_features(texts: pl.Series) -> tuple[Any, Any]:
    """Which words, pairs of words and lengths each text has; and which runs of letters, for any script."""
    tokens = texts.fill_null("").str.to_lowercase().str.extract_all(_TOKEN).to_list()
    single, vocabulary = _presence(tokens, list, least=1)
    runs, _ = _presence(vocabulary, _letter_runs, least=1)
    letters = (single @ runs).sign().tocsr()
    return _presence(tokens, _words_and_pairs, least=2)[0], letters[:, letters.sum(0) > 1]


def _presence(documents: Sequence[Any], analyzer: Callable[[Any], list[str]], least: int) -> tuple[Any, list[str]]:
    counter = CountVectorizer(analyzer=lambda document: ["", *analyzer(document)], binary=True, dtype=np.int32)
    table = sparse.csr_array(counter.fit_transform(documents))
    kept = table.sum(0) >= least
    return table[:, kept], list(counter.get_feature_names_out()[kept])


def _words_and_pairs(tokens: list[str]) -> list[str]:
    pairs = map(" ".join, zip(["<", *tokens], [*tokens, ">"], strict=True))
    return [*tokens, *pairs, f"of length {len(tokens).bit_length()}"]


def _letter_runs(word: str) -> list[str]:
    padded = f" {word} "
    return [padded[start : start + size] for size in (2, 3, 4) for start in range(len(padded) - size + 1)]


def _naive_bayes(features: Any, answers: AnswerMatrix) -> Integers:
    """For each feature and class, the log of how much more often the class has the feature."""
    counts, sizes = features.T @ answers.given.astype(np.int64), answers.given.sum(0)
    weights = answers.evening_weights
    usual = ((features.T @ weights + 16) / weights.sum())[:, None]
    rates = (counts + _PRIOR_ITEMS * usual) / (sizes + _PRIOR_ITEMS)
    return np.rint(1000 * np.log(rates / usual)).astype(np.int64)


def _least_squares(features: Any, answers: AnswerMatrix) -> Integers:
    """Gradient descent with momentum. Stopping early keeps it from learning the items by heart."""
    weights, given = answers.evening_weights[:, None], answers.given.astype(np.int64)
    features = features.astype(np.int64)
    targets = _ONE * given - _ONE * (weights * given).sum(0) // weights.sum()
    # With this learning rate for each feature, descent cannot overshoot.
    inverse_rate = features.T @ (weights * features.sum(1)[:, None]) + 20_000
    model = step = np.zeros((features.shape[1], given.shape[1]), np.int64)
    for _ in range(_ROUNDS):
        gradient = features.T @ (weights * (targets - features @ model))
        step = step * 4 // 5 + (2 * gradient + inverse_rate) // (2 * inverse_rate)
        model = model + step
    return model
