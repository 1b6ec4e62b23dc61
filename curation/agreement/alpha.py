"""Krippendorff's alpha, with a bootstrap over clips.

The `krippendorff` package gives nominal and ordinal alpha. The same figure from sums is far cheaper,
and serves the bootstrap and the tables that are too large for the package.
"""

from collections.abc import Callable
from typing import Any, TypedDict

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import ndtri, stdtrit

from curation.agreement.ballots import JOINER
from curation.agreement.statistics import clopper_pearson
from curation.agreement.ticks import by_tick, has_shared

ROUNDS = 200
FEWEST_CLIPS = 15  # with fewer, the interval covers too seldom; see benchmarks/votes.py
NO_INTERVAL = f"no interval, as fewer than {FEWEST_CLIPS} clips have a vote other than the commonest"
MOST_LABELS = 200
MOST_SETS = 10_000
_MOST_CELLS = 5_000_000  # the package builds several arrays of clips x labels x labels
_FEW_LABELS = 16
_RESAMPLED_CLIPS = 10_000
Clips = NDArray[np.int64]  # indices; a clip may be drawn more than once
Statistic = Callable[[Clips], float]


class Alpha(TypedDict):
    clips: int
    votes: int
    alpha: float | None
    interval: list[float] | None
    raw_agreement: float | None
    note: str | None  # why alpha or its interval is missing


def alpha_of(votes: pl.DataFrame, level: str) -> Alpha:
    """Alpha, its 95% interval and raw agreement; or why there are none.

    `votes` has `clip_id`, `value` and `count`, and on a scale `number`.
    """
    level = "multi" if level == "open" else level  # typed words are compared as sets too
    key = "number" if level in ("ordinal", "interval") else "value"
    # Clips go by their rank from here on: numbers sort and group faster than names, in less memory.
    ranked = votes.select(pl.col("clip_id").rank("dense"), key, "count")
    counted = ranked.group_by("clip_id", key).agg(pl.col("count").sum())
    pairable = counted.filter(pl.col("count").sum().over("clip_id") > 1)
    result = Alpha(
        clips=counted["clip_id"].n_unique(),
        votes=int(counted["count"].sum()),
        alpha=None,
        interval=None,
        raw_agreement=None,
        note=None,
    )
    if pairable.is_empty():
        return result | {"note": "no clip has two votes"}
    values, count = pairable[key].unique().sort(), pairable["count"].to_numpy().astype(float)
    counts = sparse.csr_array((count, tuple(pairable[name].rank("dense").to_numpy() - 1 for name in ("clip_id", key))))
    raters, all_the_same = counts.sum(axis=1), len(values) == 1
    shared = level == "nominal" and has_shared(values)
    counts, with_itself = _by_tick(counts, values) if shared else (counts, raters)
    agreeing = (counts.power(2).sum(axis=1) - with_itself) / (raters * (raters - 1))
    result["raw_agreement"] = round(float(agreeing.mean()), 6)
    total, different = counts.shape
    if all_the_same:
        return result | {"note": "every vote is the same, so there is no chance level to compare with"}
    if level != "interval" and different > (limit := MOST_SETS if level == "multi" else MOST_LABELS):
        return result | {"note": f"{different:,} different answers are more than the limit of {limit:,} at this level"}

    if level == "interval":
        statistic = _interval(counts, values.to_numpy())
    elif level == "multi":
        statistic = _masi(counts, values)
    else:
        table = counts.toarray() if different <= _FEW_LABELS else counts  # rows of an array are drawn faster
        statistic = _nominal(table, raters - with_itself) if level == "nominal" else _ordinal(table)
    if level in ("nominal", "ordinal") and not shared and total * different**2 <= _MOST_CELLS:
        import krippendorff  # most stages import this module, and never get here

        measured: Any = level
        alpha = float(krippendorff.alpha(value_counts=counts.toarray().astype(int), level_of_measurement=measured))
    else:
        alpha = statistic(np.arange(total))
    result["alpha"] = round(alpha, 6)

    # However many clips are all neutral, alpha rests on the others.
    commonest = counts[:, [counts.sum(axis=0).argmax()]].toarray()[:, 0]
    telling = int((commonest < raters).sum())
    if telling < FEWEST_CLIPS:
        return result | {"note": NO_INTERVAL}
    return result | {"interval": _bounds(alpha, _variance(statistic, total), raters, telling)}


def _variance(statistic: Statistic, clips: int) -> float:
    """A large table is resampled in part, and the spread scaled down to its whole size."""
    chance, drawn = np.random.RandomState(0), min(_RESAMPLED_CLIPS, clips)
    rounds = [statistic(chance.randint(clips, size=drawn)) for _ in range(ROUNDS)]
    return float(np.nanvar(rounds, ddof=1)) * drawn / (clips - 1)


def _bounds(alpha: float, variance: float, raters: NDArray[np.float64], telling: int) -> list[float]:
    """The exact binomial interval for a share with this variance, where alpha's range is taken as 0 to 1.

    The bootstrap's own percentiles are too narrow with few clips, and have no width at all where raters never differ.
    """
    # Resampling cannot foresee agreement on a rare label that no clip has shown yet. This allows for two such clips.
    variance += (2 * (1 - alpha) / telling) ** 2
    lowest = min(-1 / (raters.mean() - 1), alpha - 1e-6)
    share = (alpha - lowest) / (1 - lowest)
    trials = share * (1 - share) * (1 - lowest) ** 2 / variance if variance > 1e-15 else telling
    trials = max(trials, 1) * (ndtri(0.975) / stdtrit(telling - 1, 0.975)) ** 2
    bounds = clopper_pearson(share * trials, (1 - share) * trials)
    return [round(float(lowest + (1 - lowest) * bound), 4) for bound in bounds]


def _by_tick(counts: Any, votes: pl.Series) -> tuple[Any, NDArray[np.float64]]:
    """The counts with each vote shared between its ticks; and each clip's sum of its votes' agreement with themselves,
    which no pair of raters has.
    """
    ticks = by_tick(pl.DataFrame({"value": votes, "part": 1.0}).with_row_index("vote"), "part")
    cells = ticks.select("vote", pl.col("value").rank("dense") - 1).to_numpy().T
    parts = sparse.csr_array((ticks["part"].to_numpy(), tuple(cells)))
    return counts @ parts, counts @ parts.power(2).sum(axis=1)


def _nominal(counts: Any, within_votes: NDArray[np.float64]) -> Statistic:
    """`within_votes` is the disagreement between the ticks of one vote, which is none between raters."""
    raters = counts.sum(axis=1)
    within = (raters**2 - (counts * counts).sum(axis=1) - within_votes) / (raters - 1)

    def statistic(clips: Clips) -> float:
        totals = np.ones(len(clips)) @ (counts[clips] if sparse.issparse(counts) else counts.take(clips, axis=0))
        overall = (totals.sum() ** 2 - totals @ totals - within_votes[clips].sum()) / (totals.sum() - 1)
        return float(1 - within[clips].sum() / overall) if overall else np.nan

    return statistic


def _ordinal(counts: Any) -> Statistic:
    """Interval alpha on each value's middle rank among all the votes."""

    def statistic(clips: Clips) -> float:
        drawn = counts[clips]
        totals = drawn.sum(axis=0)
        return _interval(drawn, np.cumsum(totals) - totals / 2)(np.arange(len(clips)))

    return statistic


def _interval(counts: Any, values: NDArray[np.float64]) -> Statistic:
    """Squared differences between all pairs follow from sums and sums of squares, so no pair is ever formed."""
    centred = values - values.mean()
    raters, sums, squares = counts.sum(axis=1), counts @ centred, counts @ centred**2
    within = (raters * squares - sums**2) / (raters - 1)

    def statistic(clips: Clips) -> float:
        votes = raters[clips].sum()
        overall = (votes * squares[clips].sum() - sums[clips].sum() ** 2) / (votes - 1)
        return float(1 - within[clips].sum() / overall) if overall > 1e-12 * squares[clips].sum() else np.nan

    return statistic


def _masi(counts: Any, sets: pl.Series) -> Statistic:
    distance = _masi_distances(sets)
    votes = counts.tocoo()
    ballots = pl.DataFrame({"clip": votes.row, "set": votes.col, "count": votes.data})
    pairs = ballots.join(ballots, on="clip")
    apart = distance[pairs["set"], pairs["set_right"]] * (pairs["count"] * pairs["count_right"]).to_numpy()
    within = np.bincount(pairs["clip"], apart) / (counts.sum(axis=1) - 1)

    def statistic(clips: Clips) -> float:
        totals = counts[clips].sum(axis=0)
        overall = totals @ (distance @ totals.astype(np.float32)) / (totals.sum() - 1)
        return float(1 - within[clips].sum() / overall) if overall else np.nan

    return statistic


def _masi_distances(sets: pl.Series) -> NDArray[np.float32]:
    """One minus Jaccard's overlap, weighted by 1 for equal sets, 2/3 for a subset and 1/3 for any other overlap."""
    labels = pl.DataFrame({"label": sets.str.split(JOINER)}).with_row_index().explode("label")
    member = np.zeros((len(sets), labels["label"].n_unique()), np.float32)
    member[labels["index"], labels["label"].rank("dense") - 1] = 1
    sizes, distance = member.sum(axis=1), np.empty((len(sets), len(sets)), np.float32)
    for row, size in enumerate(sizes):
        shared = member @ member[row]
        weight = (1 + (shared == np.minimum(sizes, size)) + (shared == np.maximum(sizes, size))) / 3
        distance[row] = 1 - weight * shared / (sizes + size - shared)
    return distance
