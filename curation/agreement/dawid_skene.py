"""Dawid and Skene's model: each rater has a confusion matrix, and labels are weighed by it."""

import numpy as np
import polars as pl
from scipy import sparse
from scipy.special import softmax

ROUNDS = 50
_NEVER = 1e-10  # stands for a probability of zero, whose logarithm would not do


def posteriors(votes: pl.DataFrame) -> pl.DataFrame:
    """Each clip's probability (`share`) of each `value`, by expectation-maximisation from the vote shares."""
    clips, values = votes["clip_id"].unique().sort(), votes["value"].unique().sort()
    clip, rater, value = (
        votes[name].rank("dense").to_numpy().astype(np.int64) - 1 for name in ("clip_id", "rater", "value")
    )
    raters, classes, counts = rater.max() + 1, len(values), votes["count"].to_numpy().astype(float)
    said = sparse.csr_array((counts, (clip, rater * classes + value)), shape=(len(clips), raters * classes))
    belief = sparse.csr_array((counts, (clip, value))).toarray()
    belief /= belief.sum(axis=1, keepdims=True)
    for _ in range(ROUNDS):
        confusion = np.maximum(said.T @ belief, _NEVER).reshape(raters, classes, classes)  # rater, said, true
        confusion /= confusion.sum(axis=1, keepdims=True)
        evidence = said @ np.log(confusion).reshape(-1, classes)
        belief = softmax(evidence + np.log(np.maximum(belief.mean(axis=0), _NEVER)), axis=1)
    return pl.DataFrame(
        {
            "clip_id": clips.gather(np.repeat(np.arange(len(clips)), classes)),
            "value": values.gather(np.tile(np.arange(classes), len(clips))),
            "share": belief.ravel().round(9),
        }
    )
