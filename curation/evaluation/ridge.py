"""Ridge regression across folds, and the features that the audit's guessers give it.

scikit-learn takes longer to load than a small audit takes to run, and solves for one class at a time.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

_ROUNDS = 8  # later ones change the estimates far less than the noise in them
_MOST_FEATURES = 30_000
_TOKEN = r"\w+|[^\w\s]"  # a question mark tells as much as a word


def ridge_estimates(
    features: Any, targets: NDArray[Any], folds: Sequence[tuple[Any, ...]], penalty: float, most_training: int
) -> NDArray[np.float64]:
    """For each row and target, how far the row lies from the mean, as learnt from the training rows of its fold."""
    features, estimates = sparse.csr_array(features, dtype=np.float32), np.zeros(targets.shape)
    for train, test in folds:
        if len(train) and len(test):
            train = train[:: 1 + len(train) // most_training]
            own = features[train]
            mean = own.mean(axis=0)
            weights = ridge_weights(own, mean, (targets[train] - targets[train].mean(0)).astype(np.float32), penalty)
            estimates[test] = features[test] @ weights - mean @ weights
    return estimates


def ridge_weights(features: Any, mean: Any, targets: Any, penalty: float, rounds: int = _ROUNDS) -> Any:
    """Conjugate gradients, for all targets at once. The features are centred on `mean` without being made dense."""
    rows = features.shape[0]
    scale = (features.power(2).sum(axis=0) - rows * mean**2 + penalty)[:, None]
    residual = features.T @ targets
    weights, direction = np.zeros_like(residual), residual / scale
    progress = (residual * direction).sum(0)
    for _ in range(rounds):
        effect = features.T @ (features @ direction - mean @ direction) + penalty * direction
        step = progress / ((direction * effect).sum(0) + 1e-20)
        weights += step * direction
        residual -= step * effect
        scaled = residual / scale
        before, progress = progress, (residual * scaled).sum(0)
        direction = scaled + progress / (before + 1e-20) * direction
    return weights


def one_hot(columns: Sequence[pl.Series]) -> Any:
    rows = np.arange(len(columns[0]))
    return sparse.hstack([_presence(rows, _codes(column), len(rows)) for column in columns])


def letter_features(texts: pl.Series) -> Any:
    """TF-IDF of runs of letters, which need no tokeniser for any language. No label is seen, so folds share them."""
    tokens = texts.fill_null("").str.to_lowercase().str.extract_all(_TOKEN).alias("word")
    uses = tokens.to_frame().with_row_index("text").explode("word").with_columns(pl.col("word").fill_null(""))
    words = uses["word"].unique().sort()
    runs = pl.DataFrame({"run": [_letter_runs(word) for word in words]}).with_row_index("word").explode("run")
    in_texts = _presence(uses["text"].to_numpy(), _codes(uses["word"]), len(texts))
    present = (in_texts @ _presence(runs["word"].to_numpy(), _codes(runs["run"]), len(words))).sign()
    spread = present.sum(axis=0)
    kept = np.argsort(-spread, kind="stable")[: min(_MOST_FEATURES, max(int((spread > 1).sum()), 1))]
    weighted = sparse.csr_array(present[:, kept] * (1 + np.log((1 + len(texts)) / (1 + spread[kept]))))
    return weighted * (1 / np.sqrt(weighted.power(2).sum(axis=1).clip(1e-9)))[:, None]


def _letter_runs(word: str) -> list[str]:
    padded = f" {word} "
    return [padded[start : start + size] for size in (2, 3, 4) for start in range(len(padded) - size + 1)]


def _codes(values: pl.Series) -> NDArray[np.int64]:
    """Each value's place among the different ones, in their order. Null comes last."""
    return (values.rank("dense").cast(pl.Int64) - 1).fill_null(values.drop_nulls().n_unique()).to_numpy()


def _presence(rows: NDArray[Any], columns: NDArray[Any], height: int) -> Any:
    return sparse.csr_array((np.ones(len(rows), np.float32), (rows, columns)), shape=(height, columns.max() + 1))
