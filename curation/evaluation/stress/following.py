"""Whether answers go with some targets more than the model's own shares of answers would give."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from curation.evaluation.intervals import Floats
from curation.tasks.kinds.base import Answer, TaskKind

_SHUFFLES = 1999
Likeness = Callable[[Answer, Answer], float]


@dataclass(frozen=True)
class Following:
    share: float
    chance: float
    p: float  # one-sided


def overlap(one: Sequence[str], other: Sequence[str]) -> float:
    return len(set(one) & set(other)) / max(len(set(one) | set(other)), 1)


def likeness_of(kind: TaskKind) -> Likeness:
    """It is 1 for equal answers."""
    if kind.numeric:
        return lambda one, other: 1 / (1 + abs(float(one[0]) - float(other[0])))
    if kind.has_labels:
        return overlap
    return lambda one, other: overlap(" ".join(one).lower().split(), " ".join(other).lower().split())


def follows(
    answers: Sequence[Answer | None],
    lent: Sequence[Answer],
    own: Sequence[Answer],
    likeness: Likeness = overlap,
) -> Following:
    """The share of answers that are nearer to `lent` than to `own`. With one label each, those that equal it."""

    def nearer(answer: Answer, at: int) -> float:
        return likeness(answer, lent[at]) > likeness(answer, own[at])

    # The lenders were drawn by chance, so the items may be shuffled freely.
    return _against_shuffles(answers, nearer, np.zeros(len(answers), int))


def matches(
    answers: Sequence[Answer | None], gold: Sequence[Answer], groups: pl.Series, likeness: Likeness
) -> Following:
    """How near the answers are to the gold ones.

    Answers are shuffled within each speaker or dialogue, so a taste for one label in one speaker proves nothing. A
    group with only one gold answer counts as one item, and such items are shuffled among themselves.
    """
    items = pl.DataFrame({"group": groups, "gold": [str(answer) for answer in gold]}).with_row_index()
    varied = pl.col("gold").n_unique().over("group") > 1
    stratum = pl.when(varied).then(pl.col("group").rank("dense")).otherwise(0)
    counted = items.with_columns(stratum=stratum).filter(varied | pl.col("group").is_first_distinct())
    kept, strata = counted["index"].to_list(), counted["stratum"]
    return _against_shuffles(
        [answers[at] for at in kept], lambda answer, at: likeness(answer, gold[kept[at]]), strata.to_numpy()
    )


def _against_shuffles(
    answers: Sequence[Answer | None], value: Callable[[Answer, int], float], strata: Floats
) -> Following:
    """`value` is what an answer would be worth on the item at a position. No answer is worth nothing."""
    places = np.arange(len(answers))
    distinct: dict[tuple[str, ...], int] = {}
    given = np.array([distinct.setdefault(tuple(answer or ()), len(distinct)) for answer in answers])
    worth = np.array([[value(list(answer), at) if answer else 0 for at in range(len(answers))] for answer in distinct])
    seen = worth[given, places].mean()
    chance, by_stratum = np.random.RandomState(0), np.argsort(strata, kind="stable")
    shuffled = np.array(
        [worth[given[np.lexsort((chance.rand(len(places)), strata))], by_stratum].mean() for _ in range(_SHUFFLES)]
    )
    p = (1 + (shuffled >= seen - 1e-12).sum()) / (1 + _SHUFFLES)
    return Following(float(seen), float(worth.mean(axis=1)[given].mean()), float(p))
