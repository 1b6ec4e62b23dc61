"""Dawid-Skene claims no more than the votes bear out. All votes here are simulated, but for the crowd sets."""

import tracemalloc

import numpy as np
import polars as pl
import pytest

from curation.agreement.consensus import label_clips
from curation.agreement.thresholds import apply_thresholds
from curation.core.workspace.settings import AgreementSettings
from curation.core.workspace.sources import Question
from helpers import real


def simulated(labels, per_clip, raters, knows, clips=400):
    """A clip's true label is its number's remainder. `knows` may differ by clip."""
    chance = np.random.RandomState(2)
    clip = np.repeat(np.arange(clips), per_clip)
    rater = np.concatenate([chance.choice(raters, per_clip, replace=False).copy() for _ in range(clips)])
    right = chance.rand(len(clip)) < np.resize(knows, clips)[clip]
    value = np.where(right, clip % labels, chance.randint(labels, size=len(clip)))
    return pl.DataFrame({"clip_id": clip, "rater": rater, "value": value.astype(str), "count": 1})


def labelled(votes, method="dawid_skene"):
    rules = AgreementSettings()
    rows = apply_thresholds(label_clips(votes, Question(label_by=method), rules, ""), rules)
    return rows.with_columns(pl.col("answer").list.first(), passes=pl.col("reason").is_null()).sort("clip_id")


@pytest.mark.parametrize(("labels", "per_clip", "raters"), [(2, 3, 100), (6, 3, 5), (6, 5, 300), (7, 10, 100)])
def test_random_votes_do_not_pass(labels, per_clip, raters):
    assert not labelled(simulated(labels, per_clip, raters, knows=0))["passes"].any()


def test_random_clips_among_clear_ones_pass_less_often_than_by_majority():
    votes, random = simulated(6, 5, 30, knows=[0, 0.85, 0.85, 0.85, 0.85]), pl.col("clip_id") % 5 == 0
    ours, majority = labelled(votes), labelled(votes, "majority")
    assert ours.filter(random)["passes"].sum() < majority.filter(random)["passes"].sum()
    assert ours.filter(~random)["passes"].mean() > max(10 * ours.filter(random)["passes"].mean(), 1 / 3)


@pytest.mark.parametrize("name", ["weather_sentiment", "tweet_sentiment", "rte", "face_sentiment"])
def test_it_states_no_more_than_is_right(name):
    votes = pl.read_csv(real(f"crowd-truth/{name}/label.csv"), new_columns=["clip_id", "rater", "value"])
    truth = pl.read_csv(real(f"crowd-truth/{name}/truth.csv"), new_columns=["clip_id", "truth"])
    rows = labelled(votes.with_columns(pl.col("value").cast(str), count=1)).join(truth, on="clip_id")
    assert rows["sureness"].mean() <= (rows["answer"] == rows["truth"].cast(str)).mean() + 0.01


def test_many_labels_and_raters_need_little_memory():
    votes = simulated(200, 5, 5000, knows=0.8, clips=3000)
    tracemalloc.start()
    rows = labelled(votes)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6
    assert (rows["answer"] == (rows["clip_id"] % 200).cast(str)).mean() > 0.97


@pytest.mark.parametrize("votes", ["a", "a a a", "a b", "a a b"])
def test_a_single_clip_gets_probabilities(votes):
    values = votes.split()
    row = labelled(pl.DataFrame({"clip_id": 0, "rater": range(len(values)), "value": values, "count": 1}))
    assert sum(part["share"] for part in row["soft_label"][0]) == pytest.approx(1, abs=0.001)
