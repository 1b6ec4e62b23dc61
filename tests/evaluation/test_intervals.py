import numpy as np
import polars as pl
import pytest
from scipy.stats import binomtest, permutation_test

from curation import score
from curation.evaluation.intervals import Groups
from curation.evaluation.leaderboard.paired import Difference, differences
from curation.evaluation.leaderboard.standings import make_column
from curation.evaluation.leaderboard.tables import gap_cell
from curation.evaluation.score_text import format_scores
from curation.release.reader import Release
from simulated_scores import Population


def interval(scores, groups):
    return Groups(pl.Series(groups)).mean_intervals(pl.DataFrame({"score": scores}))["score"]


@pytest.mark.parametrize("right", [0, 3, 200, 400])
def test_free_items_get_clopper_and_pearsons_interval(right):
    exact = binomtest(right, 400).proportion_ci()
    assert interval((np.arange(400) < right) * 1.0, np.arange(400)) == pytest.approx(list(exact), abs=0.001)


def test_a_group_whose_items_all_agree_counts_as_one_item():
    low, high = interval(np.repeat([0.0, 1.0] * 50, 20), np.arange(2000) // 20)
    assert [low, high] == pytest.approx(list(binomtest(50, 100).proportion_ci()), abs=0.003)


def test_graded_scores_are_not_taken_for_right_and_wrong():
    scores = np.random.RandomState(0).normal(0.5, 0.15, 2000)
    low, high = interval(scores, np.arange(2000) // 10)
    assert high - low == pytest.approx(2 * 1.96 * 0.15 / 2000**0.5, rel=0.15)


@pytest.mark.parametrize(
    ("population", "groups"),
    [
        (Population(0.6, 0.2, 30, 0), 3),
        (Population(0.6, 0.2, 30, 1), 4),
        (Population(0.97, 0.2, 30, 1), 9),
        (Population(0.05, 0.1, 5, 1), 50),
    ],
)
def test_intervals_hold_the_truth(population, groups):
    """`python tests/simulated_scores.py` runs the whole simulation."""
    coverage = population.coverage(groups, runs=100, seed=0, with_gap=groups < 10)
    assert min(coverage.values()) >= 0.93, coverage


def test_two_groups_get_no_interval_and_the_reason(release):
    items = Release.open(release).items.filter(task="one")
    two = items.filter(pl.col("group").rank("dense") <= 2)
    result = score(release, dict.fromkeys(two["id"], "sad"), only_answered=True)
    assert set(result["tasks"]["one"]["intervals"].values()) == {None}
    assert "No intervals for one: fewer than 3 speakers" in format_scores(result, details=False)


def test_a_gaps_interval_leaves_out_zero_exactly_where_it_is_real():
    chance, seen = np.random.RandomState(0), set()
    for _ in range(40):
        group = np.repeat(np.arange(count := chance.randint(2, 18)), chance.randint(1, 30, count))
        scores = {str(n): (chance.rand(len(group)) < chance.uniform(0.6, 1)) * 1.0 for n in range(chance.randint(2, 6))}
        for found in differences(pl.DataFrame(scores), pl.Series(group)):
            assert found.is_real == bool(found.interval and found.interval[0] > 0)
            assert not found.interval or found.interval[0] - 1e-9 <= found.gap <= found.interval[1] + 1e-9
            seen.add((found.is_real, found.p < 0.05, found.interval is None))
    assert seen >= {(True, True, False), (False, True, False), (False, False, False), (False, False, True)}


def test_scipys_exact_test_refuses_any_gap_outside_the_interval():
    chance = np.random.RandomState(1)
    scores = pl.DataFrame(
        {"a": chance.rand(90) / 2 + 0.2, "b": chance.rand(90) / 2, "group": chance.randint(9, size=90)}
    )
    low, high = differences(scores.drop("group"), scores["group"])[0].interval
    sums = scores.group_by("group").agg((pl.col("a") - pl.col("b")).sum(), pl.len())
    for gap in (low - 1e-6, high + 1e-6):
        rest = (sums["a"] - gap * sums["len"]).to_numpy()
        assert permutation_test((rest,), np.sum, permutation_type="samples").pvalue < 0.05


def test_an_end_near_zero_is_not_rounded_onto_it():
    column = make_column("t", {"t": "accuracy"}, {})
    assert gap_cell(Difference("a", "b", 0.01, [0.0002, 0.02], 0.04, 0.04), -1, column).detail == "-2.0 to -0.02"
