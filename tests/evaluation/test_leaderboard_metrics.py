"""Ranking by any metric, the marks, what the errors say, published scores, and the page in a browser."""

import copy

import numpy as np
import pytest
from scipy.stats import spearmanr

from curation import InputError, rank_models, score
from helpers import EMOTIONS, Bench, real

pytestmark = pytest.mark.usefixtures("here")
COUNT = 80


def gold(number):
    """Each of ten speakers has six sad clips, one angry and one happy."""
    return EMOTIONS[min(number // 10, 2)]


def dissent(number):
    return "sad" if gold(number) == "angry" else "angry"


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """Raters are split on every fourth clip, and `good` and `fair` both fail on those that are sad."""
    folder = tmp_path_factory.mktemp("skewed")
    clips = [{"id": f"c{n}", "speaker": f"p{n % 10}", "valence": n % 7 - 3} for n in range(COUNT)]
    votes = [
        {"id": f"c{n}", "rater": f"r{rater}", "emotion": gold(n) if rater < 2 or n % 4 else dissent(n)}
        for n in range(COUNT)
        for rater in range(3)
    ]
    bench = Bench(folder / "workspace", folder / "cache")
    bench.add_source("lab", clips, votes, questions={"valence": {"level": "interval", "scale": [-3, 3]}})
    rating = {"question": "valence", "kind": "regression", "labels": None}
    release = bench.add_tasks(a={"scoring": {"main_metric": "uar"}}, b={}, valence=rating).run("release").release

    def result(label, rating):
        rows = ((id_, task, int(clip[1:])) for id_, task, clip in release.items.select("id", "task", "clip_id").rows())
        return score(release.folder, {id_: str(rating(n) if task == "valence" else label(n)) for id_, task, n in rows})

    def split_sad(number):
        return number % 4 == 0 and gold(number) == "sad"

    return {
        "good": result(lambda n: "happy" if split_sad(n) else gold(n), lambda n: 0.9 * (n % 7 - 3)),
        "fair": result(lambda n: "happy" if split_sad(n) or n >= 60 else gold(n), lambda n: 0.3 * (n % 7 - 3)),
        "always sad": result(lambda _: "sad", lambda _: 0),
    }


def standings(board, title):
    ranking = next(ranking for ranking in board["rankings"] if ranking["title"] == title)
    return [(model["name"], model["beats_constant"]) for model in ranking["models"]]


def test_a_tasks_main_metric_ranks_it_and_a_constant_is_marked(results):
    board = rank_models(results)
    assert standings(board, "a") == [("good", True), ("fair", True), ("always sad", False)]
    assert standings(board, "b") == [("good", False), ("always sad", False), ("fair", False)]
    assert [(ranking["title"], ranking["metric"]) for ranking in board["rankings"]][1:] == [
        ("a", "uar"),
        ("b", "accuracy"),
        ("valence", "ccc"),
    ]
    assert "33.3†" in board["markdown"]


def test_where_lower_is_better_the_lowest_wins(results):
    board = rank_models(results, metric="MAE")
    (ranking,) = board["rankings"]
    assert [(model["name"], model["rank"]) for model in ranking["models"]] == [
        ("good", 1),
        ("fair", 2),
        ("always sad", 3),
    ]
    errors = {name: result["tasks"]["valence"]["mae"] for name, result in results.items()}
    first = ranking["differences"][0]
    assert (first["better"], first["gap"]) == ("good", pytest.approx(errors["fair"] - errors["good"]))
    assert f"**{errors['good']:.3f}**" in board["markdown"]
    assert "No result has mae for a, b" in board["summary"][-1]
    with pytest.raises(InputError, match="Did you mean 'uar'"):
        rank_models(results, metric="uarr")


def test_a_pooled_uar_has_an_interval_and_a_result_that_lacks_it_has_no_rank(results):
    old = copy.deepcopy(results["fair"])
    for task in ("a", "b"):
        del old["tasks"][task]["uar"], old["tasks"][task]["by_group"]
        old["tasks"][task]["metrics"].remove("uar")
    board = rank_models({"old": old, "good": results["good"]}, metric="uar")
    (model,) = board["rankings"][0]["models"]
    assert model["interval"][0] < model["score"] == pytest.approx((2 + 45 / 60) / 3)
    assert "the result of old lacks" in board["markdown"]


def test_difficulty_predicts_errors(results):
    board = rank_models(results, tasks=["a"])
    numbers = np.arange(COUNT)
    hard = numbers % 4 == 0
    errors = np.where(hard & (numbers >= 20), 1, 0.5 * (numbers >= 60))
    (effect,) = board["difficulty"]
    assert (effect["correlation"], effect["predicts"]) == (pytest.approx(spearmanr(hard, errors).statistic), True)
    assert effect["levels"]["hard"] == {"items": 20, "errors": 0.75}


def test_overall_is_the_same_figure_in_a_result_and_on_the_leaderboard(results):
    for metric in ("uar", "macro_f1"):
        (model,) = rank_models({"fair": results["fair"]}, metric=metric)["rankings"][0]["models"]
        assert model["score"] == pytest.approx(results["fair"]["overall"][metric])


@pytest.mark.parametrize(
    ("table", "shown"),
    [
        ("Model;UAR\nX|Y;61,5\n", r"| X\|Y    |  61,5 |"),
        ("model,task,n,rec\nX,a,5,1.0\nX,b,5,2.0\nY,b,5,3.0\n", "| Y       |   - | 3.0 |"),
    ],
)
def test_published_scores_stand_apart_as_written(results, here, table, shown):
    (here / "paper.csv").write_text(table)
    board = rank_models(results, tasks=["a"], published=["paper.csv"])
    section = board["markdown"].partition("## Published scores, untested")[2]
    assert (shown in section, "copied from paper.csv" in section) == (True, True), section
    assert len(board["rankings"][0]["models"]) == 3


@pytest.mark.parametrize(
    ("table", "message"),
    [("name,a\nX,1\n", "column.s. model"), ("model\nX\n", "no scores"), ("model,a\nX,1\nX,2\n", "line 3: X is listed")],
)
def test_an_unusable_table_of_published_scores_is_refused(results, here, table, message):
    (here / "paper.csv").write_text(table)
    with pytest.raises(InputError, match=message):
        rank_models({"good": results["good"]}, tasks=["a"], published="paper.csv")


def test_the_papers_own_tables_are_read(results):
    files = sorted(real("upstream").glob("*/published_*.csv"))
    assert rank_models(results, tasks=["a"], published=files)["markdown"].count("## Published scores") == 4
