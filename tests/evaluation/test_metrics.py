"""Each metric against an independent library or a figure worked out by hand."""

import json

import numpy as np
import polars as pl
import pytest
from scipy import stats
from scipy.spatial.distance import jensenshannon
from sklearn import metrics as sk
from sklearn.calibration import calibration_curve

from curation import InputError, score
from curation.core.workspace.manifest import Scoring
from curation.evaluation.intervals import Groups
from curation.evaluation.leaderboard.paired import differences
from curation.evaluation.metrics.answers import Answers
from curation.evaluation.metrics.classification import uar
from curation.evaluation.metrics.declaration import score_answers
from curation.evaluation.score_result import item_scores
from curation.evaluation.score_text import format_scores
from curation.measures.clients.exchange import Request
from curation.measures.clients.function import FunctionModel
from curation.release.info import TaskInfo
from curation.tasks.kinds.base import KINDS
from helpers import EMOTIONS, Bench, ballots, labelled_clips, write_rows

SCALE = {"questions": {"valence": {"level": "interval", "scale": [-3, 3]}}}
RATED = {"kind": "regression", "question": "valence", "labels": None}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Ninety clips, each with five votes on a label and on a scale."""
    root, chance = tmp_path_factory.mktemp("metrics"), np.random.default_rng(0)
    clips = labelled_clips(90, sex=lambda n: ["female", "male"][n % 2], age=lambda n: 21 + 2 * (n % 12))
    votes = {clip["id"]: " ".join([clip.pop("emotion")] * 4 + [chance.choice(EMOTIONS)]) for clip in clips}
    numbers = {clip["id"]: chance.integers(-2, 3) + chance.integers(-1, 2, 5) for clip in clips}
    rated = ballots("valence", **{id_: " ".join(map(str, own)) for id_, own in numbers.items()})
    bench = Bench(root / "workspace", root / "cache")
    bench.add_source("s", clips, [one | other for one, other in zip(ballots(**votes), rated, strict=True)], **SCALE)
    bench.add_tasks(emotion={"scoring": {"main_metric": "uar"}}, valence=RATED).run("release")
    bench.numbers = numbers
    return bench


@pytest.fixture(scope="module")
def classifier(study):
    items, chance = study.release.items.filter(task="emotion"), np.random.default_rng(1)
    gold = np.array([EMOTIONS.index(answer[0]) for answer in items["answer"]])
    shares = np.array([chance.dirichlet(1 + np.eye(3)[label]) for label in gold])
    given = {id_: dict(zip(EMOTIONS, row.tolist(), strict=True)) for id_, row in zip(items["id"], shares, strict=True)}
    return items, gold, shares, given, score(study.release.folder, given, tasks=["emotion"])


def test_probabilities_score_as_in_scikit_learn_and_scipy(classifier):
    items, gold, shares, _, result = classifier
    task, top, sure = result["tasks"]["emotion"], shares.argmax(axis=1), shares.max(axis=1)
    soft = [[{e["label"]: e["share"] for e in own}.get(label, 0) for label in EMOTIONS] for own in items["soft_label"]]
    right, confidence = calibration_curve(top == gold, sure, n_bins=15)
    sizes = np.histogram(sure, np.linspace(0, 1, 16))[0]
    expected = {
        "uar": sk.balanced_accuracy_score(gold, top),
        "accuracy": sk.accuracy_score(gold, top),
        "macro_f1": sk.f1_score(gold, top, average="macro"),
        "vote_macro_f1": sk.f1_score(np.array(soft) > 1 / 3, shares > 1 / 3, average="macro"),
        "weighted_f1": sk.f1_score(gold, top, average="weighted"),
        "cross_entropy": sk.log_loss(gold, shares),
        "js_divergence": np.mean(jensenshannon(np.array(soft), shares, base=2, axis=1) ** 2),
        "ece": np.average(abs(right - confidence), weights=sizes[sizes > 0]),
    }
    assert (task["metrics"], {name: task[name] for name in expected}) == (list(expected), pytest.approx(expected))
    assert all(low <= task[name] <= high for name, (low, high) in task["intervals"].items())
    ours = [[task["classes"][label][key] for label in EMOTIONS] for key in ("precision", "recall", "f1", "items")]
    assert np.allclose(ours, sk.precision_recall_fscore_support(gold, top))
    assert task["baselines"]["random"]["cross_entropy"] == pytest.approx(np.log(3))
    assert task["baselines"]["majority"]["cross_entropy"] == pytest.approx(stats.entropy(np.bincount(gold)))
    assert list(task["human"][0]["scores"]) == ["accuracy", "uar"]


def test_results_by_people_and_by_item(classifier):
    items, gold, shares, _, result = classifier
    task, top = json.loads(json.dumps(result, allow_nan=False))["tasks"]["emotion"], shares.argmax(axis=1)
    by_sex = {
        sex: sk.balanced_accuracy_score(gold[own], top[own])
        for sex in ("female", "male")
        for own in [(items["sex"] == sex).to_numpy()]
    }
    assert {sex: part["uar"] for sex, part in task["by_sex"].items()} == pytest.approx(by_sex)
    assert task["worst"] == {}
    assert (list(task["by_age"]), len(task["by_speaker"])) == (["20-29", "30-39", "40-49"], 12)
    assert all(part["interval"] for key in ("by_sex", "by_speaker") for part in task[key].values())
    first = result["items"][0]
    assert (first["gold"], first["answer"]) == ([EMOTIONS[gold[0]]], [EMOTIONS[top[0]]])
    for name in task["metrics"]:
        for constant, expected in ((False, task), (True, task["baselines"]["majority"])):
            scores = [row["score"] for row in item_scores(result, "emotion", name, constant)]
            assert np.mean(scores) == pytest.approx(expected[name], abs=1e-9)
    assert "on the 90 rated items of s, the model's uar is" in format_scores(result, details=True)


def test_probabilities_as_people_save_them(study, classifier, tmp_path):
    *_, given, result = classifier
    as_pipeline = [[{"label": label.upper(), "score": p} for label, p in own.items()] for own in given.values()]
    for predictions in (
        write_rows(tmp_path / "a.csv", [{"id": id_, **own} for id_, own in given.items()]),
        write_rows(tmp_path / "b.csv", [{"id": id_, "probabilities": json.dumps(own)} for id_, own in given.items()]),
        pl.DataFrame({"id": list(given), "probabilities": as_pipeline}),
    ):
        found = score(study.release.folder, predictions, tasks=["emotion"])["tasks"]["emotion"]
        assert found["cross_entropy"] == pytest.approx(result["tasks"]["emotion"]["cross_entropy"])


@pytest.mark.parametrize(
    ("shares", "message"),
    [
        ({"angry": 0.5, "sad": 0.3}, "add up to 0.8"),
        ({"angry": 2.5, "sad": -1.5}, "softmax"),
        ({"angry": float("nan"), "sad": 1}, "from 0 to 1"),
        ({"angry": 0.5, "bored": 0.5}, "not one of the item's choices"),
        ({"angry": 0.5, "Anger": 0.5}, "two probabilities"),
        ([0.2, 0.3, 0.5], "bare list"),
    ],
)
def test_what_is_no_distribution_is_refused(study, classifier, shares, message):
    with pytest.raises(InputError, match=message):
        score(study.release.folder, [{"id": classifier[0]["id"][0], "probabilities": shares}])


def test_leaving_items_out_never_helps(study, classifier):
    *_, given, whole = classifier
    fewer = score(study.release.folder, dict(list(given.items())[5:]), tasks=["emotion"])["tasks"]["emotion"]
    assert all(fewer[name] > whole["tasks"]["emotion"][name] for name in ("cross_entropy", "js_divergence"))
    mixed = score(study.release.folder, given | {next(iter(given)): "sad"}, tasks=["emotion"])["tasks"]["emotion"]
    assert mixed["not_computed"]["ece"] == "there are no probabilities for 1 answer"


def test_a_function_may_return_probabilities_or_a_number():
    def reply(value):
        return FunctionModel(lambda: value, None, {}).answer(Request(""))

    assert reply({"sad": np.float32(0.25), "angry": 0.75}).probabilities == {"sad": 0.25, "angry": 0.75}
    assert reply(np.array([-1.5])).text == "-1.5"
    with pytest.raises(InputError, match="returned list"):
        reply([0.25, 0.75])


def lins_ccc(gold, given):
    """As Lin (1989) writes it: Pearson's r times a correction for the shifts in scale and location."""
    ratio, shift = gold.std() / given.std(), (gold.mean() - given.mean()) / np.sqrt(gold.std() * given.std())
    return stats.pearsonr(gold, given)[0] * 2 / (ratio + 1 / ratio + shift**2)


def test_regression_on_the_raters_mean(study):
    items = study.release.items.filter(task="valence")
    gold = np.array([study.numbers[clip].mean() for clip in items["clip_id"]])
    assert np.allclose(items["answer"].list.first().cast(pl.Float64), gold)
    assert "from -3 to 3" in items["prompt"][0]
    given = 0.6 * gold + np.random.default_rng(2).normal(0.3, 1, len(gold))
    result = score(study.release.folder, dict(zip(items["id"], given, strict=True)), tasks=["valence"])
    expected = {
        "ccc": lins_ccc(gold, given),
        "pearson": stats.pearsonr(gold, given)[0],
        "mae": sk.mean_absolute_error(gold, given),
        "accuracy_2": sk.accuracy_score(gold[gold != 0] > 0, given[gold != 0] > 0),
        "accuracy_2_with_zero": sk.accuracy_score(gold >= 0, given >= 0),
        "accuracy_7": sk.accuracy_score(gold.round(), given.clip(-3, 3).round()),
    }
    task = result["tasks"]["valence"]
    assert {name: task[name] for name in task["metrics"]} == pytest.approx(expected)
    constant = task["baselines"]["majority"]
    assert (constant["ccc"], constant["mae"]) == (0, pytest.approx(np.abs(gold - np.median(gold)).mean()))
    assert f"{expected['ccc']:.3f}" in format_scores(result, details=True)

    held, rest = np.array([(vote, (own.sum() - vote) / 4) for own in study.numbers.values() for vote in own]).T
    assert task["human"][0]["scores"]["ccc"] == pytest.approx(lins_ccc(rest, held), abs=1e-5)


def rating_scores(gold, given):
    task = TaskInfo.model_construct(kind="regression", scoring=Scoring())
    sides = ([None if number is None else [str(number)] for number in side] for side in (gold, given))
    return score_answers(Answers(task, *sides, [["1", "9"]] * len(gold), [None] * len(gold)))


def test_no_number_counts_as_the_farthest_end():
    assert rating_scores([2, 8, 5], [None, None, 5]).values["mae"] == pytest.approx(14 / 3)


def test_the_intervals_of_ccc_and_mae_hold_the_truth():
    chance, groups, held = np.random.default_rng(0), np.repeat(np.arange(20), 10), []
    truth = {"ccc": 2 / 3, "pearson": np.sqrt(0.5), "mae": np.sqrt(2 / np.pi)}
    for _ in range(300):
        gold, error = (chance.normal(0, 0.6, 20)[groups] + chance.normal(0, 0.8, 200) for _ in range(2))
        scores = rating_scores(gold, gold + error)
        ends = {n: scores.measures[n].interval(Groups(pl.Series(groups)), scores.declared[n].bounds) for n in truth}
        held.append([low <= truth[name] <= high for name, (low, high) in ends.items()])
    assert all(0.91 <= share <= 0.98 for share in np.mean(held, axis=0))


def test_two_equal_models_seldom_differ_in_uar():
    """UAR is no mean over items, so its paired test rests on pseudo-values. The rarest class has 1 item in 20."""
    chance, names, real = np.random.default_rng(0), pl.Series(np.repeat(np.arange(12), 15)), []
    groups, task = Groups(names), TaskInfo.model_construct(kind="single")
    for _ in range(400):
        gold, scores = chance.choice(4, len(names), p=[0.6, 0.25, 0.1, 0.05]), {}
        for model in ("one", "other"):
            right = chance.random(len(names)) < chance.beta(6, 4, groups.count)[groups.index]
            sides = (side.astype(str)[:, None].tolist() for side in (gold, np.where(right, gold, (gold + 1) % 4)))
            measure = uar(Answers(task, *sides, choices=[], soft_labels=[]))
            scores[model] = groups.pseudo_values(measure.value, measure.without_each(groups))[groups.index]
        real += [found.is_real for found in differences(pl.DataFrame(scores), names, shares=False)]
    assert 0.02 <= np.mean(real) <= 0.07


@pytest.mark.parametrize(
    ("response", "number"),
    [
        ("−1,5", "-1.5"),
        ("3.2", "3.2"),
        ("85", None),
        ("<think>maybe 1</think>Answer: +2", "2"),
        ("On a scale from -3 to 3, I would say -2.", "-2"),
        ("On a scale from -3 (negative) to +3 (positive), it is about 1.5.", "1.5"),
        ("1. She smiles.\n2. She laughs 3 times.\nAnswer: 2", "2"),
        ("1. She smiles.\n2. She laughs.", None),
        ('{"score": -0.5, "reason": "2 complaints"}', "-0.5"),
        ("2/3", "2"),
        ("2 out of 10", None),
        ("1 or 2", None),
        ("1-2", None),
        ("Not 3, more like 1.", "1"),
        ('He says "I give it 2 stars".', None),
        ("I cannot hear the audio, but 0 would be neutral.", None),
        ("评分：-2", "-2"),
        ("nan", None),
    ],
)
def test_a_number_is_read_and_never_guessed(response, number):
    assert KINDS["regression"].read(response, ["-3", "3"]) == (number and [number])


def test_a_corpus_score_with_no_scale_and_the_mean_over_folds(bench):
    clips = labelled_clips(36, valence=lambda n: f"{1.5 + n % 7:.2f}")
    bench.add_source("s", clips).add_tasks(t={**RATED, "splits": {"folds": 3}}).run("release")
    items = bench.release.items.with_columns(gold=pl.col("answer").list.first().cast(pl.Float64))
    assert items["choices"][0].to_list() == ["1", "8"]
    task = score(bench.release.folder, dict.fromkeys(items["id"], 4))["tasks"]["t"]
    errors = [(fold["gold"] - 4).abs().mean() for fold in items.partition_by("fold")]
    assert task["over_folds"]["mae"] == pytest.approx({"mean": np.mean(errors), "sd": np.std(errors, ddof=1)})


@pytest.mark.parametrize(
    ("task", "value", "message"),
    [
        ({}, "high", "'high', given to clip c000, is not a number"),
        ({}, "4", "not a number from -3 to 3"),
        ({"labels": ["1", "2"]}, "1", "Remove `labels`"),
        ({"scoring": {"main_metric": "uar"}}, "1", "has no metric 'uar'"),
    ],
)
def test_mistakes_in_a_regression_task(bench, task, value, message):
    bench.add_source("s", labelled_clips(3, valence=lambda _: value), **SCALE)
    with pytest.raises(InputError, match=message):
        bench.add_tasks(t=RATED | task).run()


def test_a_plug_ins_metric_over_a_whole_task(study, classifier, tmp_path):
    from curation.evaluation.metrics.declaration import METRICS

    _, gold, shares, given, _ = classifier
    (tmp_path / "kappa_lab.py").write_text(
        "from sklearn.metrics import cohen_kappa_score\n"
        "from curation.evaluation.metrics.declaration import metric\n"
        "@metric(kinds=['single'], over='task', bounds=(-1, 1))\n"
        "def kappa(answers):\n"
        "    return cohen_kappa_score([a[0] for a in answers.gold], [a[0] for a in answers.given])\n"
    )
    try:
        result = score(study.release.folder, given, tasks=["emotion"], plugins=[tmp_path / "kappa_lab.py"])
    finally:
        METRICS.forget("kappa_lab")
    task = result["tasks"]["emotion"]
    assert task["kappa"] == pytest.approx(sk.cohen_kappa_score(gold, shares.argmax(axis=1)))
    assert task["intervals"]["kappa"][0] < task["kappa"] < task["intervals"]["kappa"][1]
