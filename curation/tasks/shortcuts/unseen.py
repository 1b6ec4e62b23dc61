"""Measure the chosen items with a kind of text model that had no part in choosing them."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl
from sklearn.ensemble import ExtraTreesRegressor

from curation.core import tables
from curation.tasks.kinds.base import TaskKind
from curation.tasks.shortcuts.answers import AnswerMatrix
from curation.tasks.shortcuts.choice import WORDS, folds_by_group
from curation.tasks.shortcuts.limits import Integers
from curation.tasks.shortcuts.text_models import text_features

_LEAST_ITEMS = 30  # on fewer, a score is luck
_MOST_ITEMS = 1000  # of the chosen items, and of the others


class Unseen(NamedTuple):
    chance: float
    other_clips: float | None
    chosen_items: float


def unseen_text_model(pool: pl.DataFrame, kind: TaskKind) -> Unseen | None:
    """How often a random forest's first guess is right: trained on the other clips, and across folds on the items."""
    chosen, answer = pl.col("reason").is_null(), pl.col("answer").list.join(";")
    pool = pool.sort(tables.CLIP)
    pool = pool[np.random.RandomState(0).permutation(len(pool))]
    items = pool.filter(chosen).head(_MOST_ITEMS)
    others = pool.filter(~chosen).sort(pl.int_range(pl.len()).over(answer), maintain_order=True).head(_MOST_ITEMS)
    both = pl.concat([items, others])
    texts = both.select(WORDS).to_series()
    if len(items) < _LEAST_ITEMS or texts.drop_nulls().n_unique() < 2:
        return None
    answers, (features, _) = AnswerMatrix.of(both, kind), text_features(texts)
    own, rest, fold = np.arange(len(items)), np.arange(len(items), len(both)), folds_by_group(items)
    across = sum(_hits(features, answers, own[fold != held], own[fold == held]) for held in np.unique(fold))
    return Unseen(
        chance=round(float(np.mean(answers.given[own].sum(1) / answers.offered[own].sum(1))), 4),
        other_clips=round(_hits(features, answers, rest, own) / len(own), 4) if len(rest) >= _LEAST_ITEMS else None,
        chosen_items=round(across / len(own), 4),
    )


def _hits(features: Any, answers: AnswerMatrix, train: Integers, test: Integers) -> int:
    forest = ExtraTreesRegressor(60, min_samples_leaf=2, max_features="sqrt", random_state=0)
    weights = answers.among(train).evening_weights
    scores = forest.fit(features[train], answers.given[train].astype(float), weights).predict(features[test])
    return int(answers.given[test, np.where(answers.offered[test], scores, -1).argmax(1)].sum())
