"""Alpha against independent libraries and published values."""

import tracemalloc

import krippendorff
import numpy as np
import polars as pl
import pytest
from nltk.metrics import AnnotationTask, masi_distance

from curation.agreement.alpha import alpha_of


def votes_of(matrix):
    """From raters by clips, with NaN for no vote."""
    _, clip = np.nonzero(~np.isnan(matrix))
    number = matrix[~np.isnan(matrix)]
    return pl.DataFrame({"clip_id": clip, "number": number, "value": number.astype(str), "count": 1})


def random_matrix(seed, clips=40):
    chance = np.random.RandomState(seed)
    matrix = np.round(chance.randint(0, 12, clips) + chance.randn(chance.randint(2, 7), clips) * 2) ** 2
    return np.where(chance.rand(*matrix.shape) < 0.25, np.nan, matrix)


@pytest.mark.parametrize("level", ["nominal", "ordinal", "interval"])
@pytest.mark.parametrize("seed", range(5))
def test_it_equals_the_packages_on_random_tables(level, seed):
    matrix = random_matrix(seed)
    result = alpha_of(votes_of(matrix), level)
    assert result["alpha"] == pytest.approx(krippendorff.alpha(matrix, level_of_measurement=level), abs=1e-6)
    assert result["interval"][0] < result["alpha"] < result["interval"][1]


@pytest.mark.parametrize(("level", "published"), [("nominal", 0.743), ("ordinal", 0.815), ("interval", 0.849)])
def test_krippendorffs_own_example(level, published):
    rows = ["1 2 3 3 2 1 4 1 2 . . .", "1 2 3 3 2 2 4 1 2 5 . 3", ". 3 3 3 2 3 4 2 2 5 1 .", "1 2 3 3 2 4 4 1 2 5 1 ."]
    matrix = np.array([row.replace(".", "nan").split() for row in rows], float)
    assert alpha_of(votes_of(matrix), level)["alpha"] == pytest.approx(published, abs=0.001)


@pytest.mark.parametrize("seed", range(4))
def test_masi_equals_nltks(seed):
    chance = np.random.RandomState(seed)
    sets = [
        (rater, clip, frozenset([*chance.choice([*"abcd"], chance.randint(0, 3)), "abcd"[clip % 4]]))
        for rater in range(3)
        for clip in range(25)
    ]
    votes = pl.DataFrame(
        [(clip, ";".join(sorted(labels)), 1) for _, clip, labels in sets], ["clip_id", "value", "count"], orient="row"
    )
    assert alpha_of(votes, "multi")["alpha"] == pytest.approx(AnnotationTask(sets, masi_distance).alpha(), abs=1e-5)


def test_counts_give_what_single_votes_do():
    votes = votes_of(random_matrix(0) % 3)
    assert alpha_of(votes.group_by("clip_id", "value").agg(pl.sum("count")), "nominal") == alpha_of(votes, "nominal")


def test_raw_agreement_is_the_share_of_agreeing_pairs():
    assert alpha_of(votes_of(np.array([[1.0, 1], [1, 1], [1, 2]])), "nominal")["raw_agreement"] == pytest.approx(
        (1 + 1 / 3) / 2
    )


@pytest.mark.parametrize(
    ("matrix", "why"), [([[1.0, 2]], "no clip has two votes"), ([[1.0, 1], [1, 1]], "every vote is the same")]
)
def test_undefined_alpha_says_why(matrix, why):
    result = alpha_of(votes_of(np.array(matrix)), "interval")
    assert (result["alpha"], why in result["note"]) == (None, True)


def test_interval_alpha_on_a_million_distinct_values_stays_small():
    chance = np.random.RandomState(0)
    votes = votes_of(1e6 + chance.randn(250_000) + chance.randn(4, 250_000))
    tracemalloc.start()
    result = alpha_of(votes, "interval")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert result["interval"][0] < 0.5 < result["interval"][1] < result["interval"][0] + 0.01
    assert peak < 500e6


@pytest.mark.parametrize("level", ["nominal", "ordinal"])
def test_alpha_from_sums_equals_the_packages(level, monkeypatch):
    monkeypatch.setattr("curation.agreement.alpha._MOST_CELLS", 0)
    for matrix in map(random_matrix, range(5)):
        expected = krippendorff.alpha(matrix, level_of_measurement=level)
        assert alpha_of(votes_of(matrix), level)["alpha"] == pytest.approx(expected, abs=1e-6)


def test_the_interval_holds_the_true_alpha_with_few_clips():
    chance, covered = np.random.RandomState(0), []
    for _ in range(150):
        matrix = np.where(chance.rand(2, 24) < 0.95, chance.randint(4, size=24), chance.randint(4, size=(2, 24)))
        if interval := alpha_of(votes_of(matrix * 1.0), "nominal")["interval"]:
            covered.append(interval[0] <= 0.95**2 <= interval[1])
    assert len(covered) > 100
    assert np.mean(covered) >= 0.93


def test_raters_who_never_differ_do_not_prove_an_alpha_of_one():
    low, high = alpha_of(votes_of(np.tile(np.arange(30.0) % 3, (2, 1))), "nominal")["interval"]
    assert 0.5 < low < 0.9 < high == 1


def test_a_rare_label_gets_no_interval_and_a_note():
    result = alpha_of(votes_of(np.tile(np.arange(500.0) < 5, (3, 1)) * 1.0), "nominal")
    assert (result["alpha"], result["interval"], "fewer than" in result["note"]) == (1, None, True)
