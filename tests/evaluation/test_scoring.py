import json
import random

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import accuracy_score, confusion_matrix, f1_score
from sklearn.preprocessing import MultiLabelBinarizer

from curation import InputError, score
from curation.core.workspace.manifest import BertScore, Scoring
from curation.evaluation.metrics.answers import Answers
from curation.evaluation.metrics.declaration import score_answers
from curation.evaluation.metrics.texts import bertscores
from curation.release.info import TaskInfo
from helpers import cli


def gold_responses(built):
    return {row["id"]: ", ".join(row["answer"]) for row in built.release.items.to_dicts()}


@pytest.mark.parametrize("seed", range(3))
def test_accuracy_and_f1_equal_scikit_learns_on_random_predictions(built, seed):
    chance, items = random.Random(seed), built.release.items
    guesses = {
        row["id"]: chance.sample(row["choices"], chance.choice([0, 1, 1, 1 + ("ML" in row["task"])]))
        for row in items.to_dicts()
    }
    result = score(built.release.folder, {id_: ", ".join(labels) or "No idea." for id_, labels in guesses.items()})
    for name in ("ER-Wild", "IR", "SA", "ML-ER"):
        rows, task = items.filter(task=name), result["tasks"][name]
        truth, given = rows["answer"].to_list(), [guesses[id_] for id_ in rows["id"]]
        labels = sorted({label for answer in truth + given for label in answer})
        if name == "ML-ER":
            truth, given = (MultiLabelBinarizer(classes=labels).fit_transform(side) for side in (truth, given))
            assert task["f1"] == pytest.approx(f1_score(truth, given, average="samples"))
            labels = None
        else:
            truth, given = [answer[0] for answer in truth], [(answer or ["?"])[0] for answer in given]
            ours = [[task["confusion"].get(row, {}).get(column, 0) for column in labels] for row in labels]
            assert ours == confusion_matrix(truth, given, labels=labels).tolist()
        assert task["accuracy"] == pytest.approx(accuracy_score(truth, given))
        for average in ("macro", "weighted"):
            assert task[f"{average}_f1"] == pytest.approx(
                f1_score(truth, given, labels=labels, average=average, zero_division=0)
            )


def test_missing_unreadable_unknown_and_repeated_answers(built, tmp_path):
    records = [{"id": id_, "response": text} for id_, text in gold_responses(built).items()]
    missing, unreadable, torn, twice = (record["id"] for record in records[:4])
    records = [
        records[1] | {"response": None},
        *records[2:],
        records[3],
        records[2] | {"response": "?"},
        {"id": "x", "response": "sad"},
    ]
    (tmp_path / "p.jsonl").write_text("\n\n".join(map(json.dumps, records)), encoding="utf-8-sig")
    result = json.loads(cli("score", built.release.folder, tmp_path / "p.jsonl", "--json").stdout)
    assert result["overall"]["accuracy"] == pytest.approx(1 - 3 / len(built.items))
    assert result["problems"] == {
        "missing": [missing],
        "unreadable": [unreadable, torn],
        "unknown": ["x"],
        "repeated": [torn, twice],
    }
    text = cli("score", built.release.folder, tmp_path / "p.jsonl", "--details").stdout
    assert all(part in text for part in ("1 have no response", "gold \\ given", "difficulty easy", "Neutral: "))


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ('{"id": "a", "response": "sad"}\n{"id": ', {}, "line 2: not valid JSON"),
        ('\n{"id": "a", "reply": "sad"}', {}, "line 2: a prediction needs an id and a response. Found: id, reply"),
        ('{"id": "a", "response": "sad"}', {}, "No prediction answers an item"),
        ("", {"split": "train"}, "no split 'train'"),
        ("", {"tasks": ["Sets"]}, "Did you mean 'sets'"),
    ],
)
def test_mistakes(release, tmp_path, content, options, message):
    (tmp_path / "p.jsonl").write_text(content)
    with pytest.raises(InputError, match=message):
        score(release, tmp_path / "p.jsonl", **options)


def test_naming_every_label_games_only_the_papers_rule(built):
    responses = {row["id"]: ", ".join(row["choices"]) for row in built.release.items.to_dicts()}
    result = score(built.release.folder, responses, tasks=["ML-ER"])
    task = result["tasks"]["ML-ER"]
    assert (task["recall"], list(task["gameable"]), result["headline"]["value"]) == (1, ["recall"], 1)
    assert result["headline"]["sound"] == task["f1"] == task["baselines"]["every_label"]["f1"] < 0.5


def test_the_rate_of_neutral_and_the_constant_baseline(built):
    items = built.release.items.filter(task="SA")
    task = score(built.release.folder, dict.fromkeys(items["id"], "neutral"), tasks=["SA"])["tasks"]["SA"]
    shares = dict(items["answer"].list.first().value_counts(normalize=True).rows())
    assert task["neutral_rate"] == pytest.approx({"given": 1, "gold": shares["neutral"]})
    assert task["baselines"]["majority"]["accuracy"] == pytest.approx(max(shares.values()))


def scores(kind, gold, given, choices=None):
    task = TaskInfo.model_construct(kind=kind, scoring=Scoring())
    return score_answers(Answers.of(task, pl.DataFrame({"answer": [gold], "choices": [choices]}), [given])).values


def test_action_metrics_by_hand():
    shared, own = 1, 1 + np.log(3 / 2)  # the smoothed weights of a word in both texts, and in one
    tf_idf = 2 * shared / np.sqrt((2 + own**2) * (2 + 2 * own**2))
    result = scores("actions", ["aa", "bb", "cc"], ["cc", "aa", "xx", "yy"], ["aa", "bb", "cc", "xx"])
    assert result == pytest.approx({"overlap": 4 / 7, "lcs": 1 / 4, "tf_idf": tf_idf, "action_legality": 3 / 4})


def test_text_metrics_by_hand():
    result = scores("text", ["nothing alike", "the cat sat on the mats"], ["the cat sat on a mat"])
    assert result == pytest.approx({"rouge_l": 5 / 6, "bleu_4": (4 / 6 * 3 / 5 * 2 / 4 * 1 / 3) ** 0.25})
    assert scores("text", ["她今天很难过"], ["她很难过"])["rouge_l"] == pytest.approx(2 * 4 / 10)
    assert scores("text", ["Она устала."], ["она рада"])["rouge_l"] == 0.5


def test_bertscore_with_a_real_model():
    settings = BertScore(model="sentence-transformers/all-MiniLM-L6-v2", layer=6)
    answers = [["She is tired."], ["She is exhausted."], ["Seven green doors."], None]
    same, near, far, missing = bertscores([["She is tired."]] * 4, answers, settings)
    assert (same, missing) == (pytest.approx(1, abs=1e-5), 0)
    assert same > near > far + 0.2


def test_a_metric_without_its_model_is_not_computed(bench):
    task = {"kind": "text", "question": "why", "labels": None, "scoring": {"bertscore": {"model": "/no/such/model"}}}
    bench.add_source("s", [{"id": "a", "why": "It rained, a lot."}]).add_tasks(t=task).run("release")
    result = score(bench.release.folder, dict.fromkeys(bench.items["id"], "It rained a lot"))
    assert (result["tasks"]["t"]["rouge_l"], result["overall"]["accuracy"]) == (1, None)
    assert "could not be downloaded" in result["tasks"]["t"]["not_computed"]["bertscore"]
