"""Dawid and Skene's model: each rater has a confusion matrix, and labels are weighed by it.

The plain model is far too sure. These changes make its probabilities ones that a filter can use:

- A rater's matrix for one clip is learnt from their other clips, so that no vote vouches for itself.
- A matrix starts from the rater's overall accuracy, and that from the panel's, so that few answers prove little.
- A clip may be unclear: its votes then say nothing about its label.
- Where raters err together, each further vote on a clip counts for less.
- The model is believed only if it finds clearly more in the votes than in the same votes shuffled.

benchmarks/votes.py measures the result; docs/measurements.md says on which data the constants were set.
"""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.special import expit, logit, logsumexp, softmax

ROUNDS = 30
CANDIDATES = 8  # labels weighed for each clip; time and memory are linear in this and in the votes
_PRIOR_VOTES = 6  # what a starting value weighs against a rater's own answers
_LEAST_UNCLEAR = 0.05  # share of the clips
_SLIPS = 0.03  # doubt that no number of votes removes
# Errors that all raters share look like agreement, so the votes show only a part of their correlation.
_LEAST_CORRELATION, _UNSEEN_CORRELATION = 0.05, 10
Indices = NDArray[np.int64]
Numbers = NDArray[np.float64]


@dataclass(frozen=True)
class _IndexedVotes:
    """An entry for each vote, in the order of the raters."""

    clip: Indices
    rater: Indices
    said: Indices
    weight: Numbers

    def per_clip(self, amounts: Numbers) -> Numbers:
        """Weighted sums of each column."""
        return np.column_stack([np.bincount(self.clip, self.weight * column) for column in amounts.T])

    def shuffled(self) -> "_IndexedVotes":
        """Each rater gives the same votes, to other clips of theirs."""
        order = np.lexsort((np.random.RandomState(0).rand(len(self.said)), self.rater))
        return replace(self, said=self.said[order])


@dataclass(frozen=True)
class _Fit:
    labels: Indices  # a row for each clip, and a column for each of its candidates
    belief: Numbers  # in each candidate, if the clip is clear
    unclear: Numbers  # each clip's probability of that
    gain: float  # a clip's mean gain in log-likelihood over being unclear; a loss counts as none


def posteriors(votes: pl.DataFrame) -> pl.DataFrame:
    """Each clip's probability (`share`) of each candidate `value`."""
    votes = votes.sort("rater", "clip_id", "value")
    clips, values = votes["clip_id"].unique().sort(), votes["value"].unique().sort()
    clip, rater, said = (
        votes[name].rank("dense").to_numpy().astype(np.int64) - 1 for name in ("clip_id", "rater", "value")
    )
    if len(values) == 1:
        return pl.DataFrame({"clip_id": clips}).with_columns(value=pl.lit(values[0]), share=1.0)
    indexed = _IndexedVotes(clip, rater, said, votes["count"].to_numpy().astype(float))
    by_chance = _fit(indexed.shuffled()).gain
    fit = _fit(indexed)
    # Full trust takes twice the gain of chance. A little is always left, so that the likeliest label has the lead.
    real = np.clip(fit.gain / by_chance - 1, _SLIPS, 1) if by_chance else 1
    trust, candidates = (1 - _SLIPS) * real * np.maximum(1 - fit.unclear[:, None], _SLIPS), fit.labels.shape[1]
    return pl.DataFrame(
        {
            "clip_id": clips.gather(np.repeat(np.arange(len(clips)), candidates)),
            "value": values.gather(fit.labels.ravel()),
            "share": (trust * fit.belief + (1 - trust) / candidates).ravel().round(9),
        }
    )


def _candidates(votes: _IndexedVotes) -> Indices:
    """For each clip, the labels with most of its votes; then the panel's commonest."""
    totals = np.bincount(votes.said, votes.weight)
    common, clips = np.argsort(-totals, kind="stable")[:CANDIDATES], votes.clip.max() + 1
    if len(common) == len(totals):
        return np.tile(common, (clips, 1))
    own = pl.DataFrame({"clip": votes.clip, "label": votes.said, "weight": votes.weight})
    spare = pl.DataFrame({"clip": np.repeat(np.arange(clips), CANDIDATES), "label": np.tile(common, clips)})
    counted = pl.concat([own, spare], how="diagonal").group_by("clip", "label").agg(pl.sum("weight").round(9))
    ranked = counted.sort("clip", "weight", "label", descending=[False, True, False])
    return ranked.filter(pl.int_range(pl.len()).over("clip") < CANDIDATES)["label"].to_numpy().reshape(clips, -1)


def _fit(votes: _IndexedVotes) -> _Fit:
    """Expectation-maximisation from the vote shares.

    Arrays have a row for each vote or clip, and a column for each candidate. So only those cells of a confusion
    matrix are made that some vote needs.
    """
    labels, frequency = _candidates(votes), np.bincount(votes.said, votes.weight) / votes.weight.sum()
    rater, said, weight = votes.rater[:, None], votes.said[:, None], votes.weight[:, None]
    classes, true = len(frequency), labels[votes.clip]
    right, if_wrong = true == said, frequency[said] / (1 - frequency[true])
    matrix_rows = _numbered(rater * classes + true)
    matrix_cells = _numbered(matrix_rows * classes + said)
    answers, raters = _others(rater, weight), votes.per_clip(np.ones_like(weight))

    belief = votes.per_clip(right) / raters
    panel, prior = _panel_accuracy(belief * raters, raters, frequency), np.log(frequency[labels])
    for _ in range(ROUNDS):
        mass = weight * belief[votes.clip]
        accuracy = _estimate(_others(rater, (mass * right).sum(axis=1, keepdims=True)), answers, panel)
        expected = np.where(right, accuracy, (1 - accuracy) * if_wrong)
        confusion = _estimate(_others(matrix_cells, mass), _others(matrix_rows, mass), expected)
        evidence = prior + votes.per_clip(np.log(confusion))
        belief = softmax(evidence, axis=1)

    # On an unclear clip, raters give what they give anywhere.
    habit = _estimate(_others(_numbered(rater * classes + said), weight), answers, frequency[said])
    gains = logsumexp(evidence, axis=1) - votes.per_clip(np.log(habit))[:, 0]
    unclear = _unclear(gains)

    mass *= 1 - unclear[votes.clip, None]
    foreseen = _estimate(_others(matrix_rows, mass * right), _others(matrix_rows, mass), accuracy)
    surprise = np.take_along_axis(right - foreseen, belief.argmax(axis=1)[votes.clip, None], axis=1)
    correlation = _LEAST_CORRELATION + _UNSEEN_CORRELATION * max(_correlation(votes, surprise, 1 - unclear), 0)
    design_effect = 1 + (raters - 1) * min(correlation, 1)
    return _Fit(labels, softmax(evidence / design_effect, axis=1), unclear, float(np.maximum(gains, 0).mean()))


def _panel_accuracy(counts: Numbers, raters: Numbers, frequency: Numbers) -> float:
    """From the share of agreeing pairs, as if each rater either knew a label or guessed it."""
    chance = frequency @ frequency
    agreeing = (counts * np.maximum(counts - 1, 0)).sum() / ((raters * (raters - 1)).sum() + 1)
    knows = np.sqrt(max(agreeing - chance, 0) / (1 - chance))
    return float(knows + (1 - knows) * chance)


def _unclear(gains: Numbers) -> Numbers:
    """Each clip's probability of being unclear, with the panel's share of such clips fitted."""
    share = _LEAST_UNCLEAR
    for _ in range(ROUNDS):
        unclear = expit(logit(share) - gains)
        share = float(np.clip(unclear.mean(), _LEAST_UNCLEAR, 1 - _LEAST_UNCLEAR))
    return unclear


def _correlation(votes: _IndexedVotes, surprise: Numbers, clear: Numbers) -> float:
    """Between two raters' being right on one clear clip, beyond what their own matrices foresee."""
    sums, squares, raters = votes.per_clip(np.hstack([surprise, surprise**2, np.ones_like(surprise)])).T
    covariance = clear @ (sums**2 - squares) / (clear @ (raters * (raters - 1)) + 1)
    return float(covariance / (clear @ squares / (clear @ raters)))


def _numbered(keys: Indices) -> Indices:
    """From 0, without gaps."""
    return np.unique(keys, return_inverse=True)[1].reshape(keys.shape)


def _others(groups: Indices, amounts: Numbers) -> Numbers:
    """The sum over each entry's group, without the entry itself."""
    return np.maximum(np.bincount(groups.ravel(), amounts.ravel())[groups] - amounts, 0)


def _estimate(hits: Numbers, trials: Numbers, expected: Numbers | float) -> Numbers:
    return (hits + _PRIOR_VOTES * expected) / (trials + _PRIOR_VOTES)
