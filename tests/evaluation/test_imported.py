"""Scoring, ranking and reporting on anybody's table: its own ids and order, its own choices, an open vocabulary."""

import json
import shutil
import zipfile
from ast import literal_eval

import polars as pl
import pytest
from ruamel.yaml import YAML

from curation import InputError, rank_models, score
from curation.evaluation.report.paper import write_report
from curation.release.imported import write_imported
from helpers import cli, real, write_json, write_rows

pytestmark = pytest.mark.usefixtures("here")
COUNT = 24


def choices(n):
    return [f"plan {word} {n}" for word in ("red", "green", "blue", "grey")[: 3 + n % 2]]


@pytest.fixture(scope="module")
def quiz(tmp_path_factory):
    """Items have three or four choices of their own. The answer is at place `n % 3`, and the column is right on 18."""
    items = [
        {
            "task": "quiz",
            "split": "test",
            "clip_id": f"q{n}",
            "prompt": "Which?\n" + "\n".join(f"({a}) {b}" for a, b in zip("ABCD", choices(n), strict=False)),
            "choices": choices(n),
            "answer": [choices(n)[n % 3]],
            "extra": json.dumps({"row": n, "class_ids": True, "My Model": "abc"[(n + (n < 6)) % 3]}),
        }
        for n in range(COUNT)
    ]
    folder = tmp_path_factory.mktemp("quiz") / "release"
    return write_imported(folder, pl.DataFrame(items), benchmark="quiz", kinds={"quiz": "single"}).folder


def test_predictions_may_have_the_tables_ids_or_its_order_or_be_its_column(quiz, here):
    places = [(n + (n < 6)) % 3 for n in range(COUNT)]
    (here / "p.txt").write_text("\r\n".join(map(str, places)) + "\r\n")
    rows = [{"qid": f"q{n}", "said": f"({'abc'[at]}) {choices(n)[at]}"} for n, at in enumerate(places)]
    results = [
        score(quiz, "p.txt"),
        score(quiz, write_json(here / "p.json", places)),
        score(quiz, {row["qid"]: row["said"] for row in rows}),
        score(quiz, write_rows(here / "two.csv", rows[::-1])),
        score(quiz, write_rows(here / "ids.csv", [row | {"note": "x"} for row in rows[::-1]]), column="Said"),
        score(quiz, write_rows(here / "order.csv", [{"Res 1": row["said"], "n": 1} for row in rows]), column="Res 1"),
        json.loads(cli("score", quiz, "--column", "my model", "--json").stdout),
    ]
    assert [result["overall"]["accuracy"] for result in results] == [0.75] * len(results)


def test_predictions_in_another_order_are_matched_by_the_words_that_they_repeat(quiz, here):
    rows = [{"Choices": str(choices(n)), "Res 1": f"({'abc'[n % 3]})"} for n in reversed(range(COUNT))]
    rows[0]["Choices"] = "['reworded', 'since']"
    result = score(quiz, write_rows(here / "order.csv", rows), column="Res 1")
    assert result["overall"]["accuracy"] == pytest.approx(23 / 24, abs=1e-4)
    assert [len(result["problems"][name]) for name in ("missing", "unknown")] == [1, 1]


def test_predictions_that_could_be_shifted_are_refused(quiz, here):
    (here / "p.txt").write_text("label\n" + "0\n" * COUNT)
    with pytest.raises(InputError, match=r"25 predictions have no ids.*quiz has 24"):
        score(quiz, "p.txt")
    with pytest.raises(InputError, match=r"no column 'My Modle'. Did you mean"):
        score(quiz, column="My Modle")
    assert "There are no predictions" in cli("score", quiz).stderr


def test_own_choices_are_no_classes_and_chance_is_exact(quiz, here):
    result = score(quiz, column="My Model")
    task = result["tasks"]["quiz"]
    assert (task["metrics"], "confusion" in task) == (["accuracy"], False)
    assert task["baselines"]["random"]["accuracy"] == pytest.approx((1 / 3 + 1 / 4) / 2)
    assert task["baselines"]["majority"]["accuracy"] == pytest.approx(1 / 3)
    made = write_report(quiz, {"mine": result}, out="paper")
    assert made["figures"] == ["results-quiz"]
    assert all("29.2" in (here / f"paper/tables/{name}.md").read_text() for name in ("baselines", "results"))
    assert "imported from their table" in (here / "paper/methods.md").read_text()


def test_the_logs_of_inspect_ai_are_read(quiz, here):
    samples = [
        {"id": f"q{n}", "epoch": 1, "output": {"completion": "ABC"[n % 3]}, "metadata": {"shown": []}}
        for n in range(COUNT)
    ]
    samples[0]["error"] = {"message": "timed out"}
    header = {"version": 2, "status": "success", "eval": {"model": "mockllm/model"}}
    with zipfile.ZipFile("log.eval", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("header.json", json.dumps(header))
        for sample in samples:
            archive.writestr(f"samples/{sample['id']}_epoch_1.json", json.dumps(sample))
    result = score(quiz, "log.eval")
    assert result == score(quiz, write_json(here / "log.json", header | {"samples": samples}))
    assert (result["run"]["model"], result["overall"]["missing"]) == ("mockllm/model", 1)
    assert result["overall"]["accuracy"] == pytest.approx(23 / 24)


def test_a_result_is_written_for_the_hub(quiz, here):
    with pytest.raises(InputError, match="names a dataset on the Hub"):
        score(quiz, column="My Model", eval_results="quiz.yaml")
    copy = shutil.copytree(quiz, here / "copy")
    write_json(copy / "release.json", json.loads((copy / "release.json").read_text()) | {"repository": "lab/quiz"})
    version = score(copy, column="My Model", eval_results=".eval_results/quiz.yaml")["release"]["version"]
    (entry,) = YAML(typ="safe").load(here / ".eval_results/quiz.yaml")
    assert (entry["dataset"], entry["value"]) == (
        {"id": "lab/quiz", "task_id": "quiz", "revision": f"v{version}"},
        0.75,
    )


def open_release(folder, answers):
    items = pl.DataFrame({"clip_id": list(answers), "answer": list(answers.values())}).with_row_index("n")
    items = items.with_columns(
        task=pl.lit("words"), split=pl.lit("test"), prompt=pl.lit("?"), extra=pl.struct(row="n").struct.json_encode()
    )
    return write_imported(folder, items, benchmark="ov", kinds={"words": "open"}).folder


def test_wheels_by_hand_and_word_forms_without_them(here):
    release = open_release(here / "ov", {"a": ["furious", "gloomy"], "b": ["happy"], "c": ["zany"]})
    levels = [("Mad", "Furious"), ("", "Cross"), ("Sad", "Gloomy"), ("Glad", "Happy")]
    write_rows(here / "wheels/wheel1.csv", [{"level1": top, "level2": word} for top, word in levels])
    given = {"a": "cross", "b": "happiness, gloomy, happy", "c": "zany"}
    by_wheel, by_forms = score(release, given, wheels="wheels"), score(release, given)
    task = by_wheel["tasks"]["words"]
    assert [task[name] for name in task["metrics"]] == pytest.approx([0.75] * 3)  # c is skipped
    assert task["wheels"]["unknown"] == {"zany": 1}
    precision, recall = (0 + 1 / 2 + 1) / 3, 2 / 3
    assert by_forms["tasks"]["words"]["wheel_f"] == pytest.approx(2 * precision * recall / (precision + recall))
    assert "by word forms alone" in rank_models([by_forms])["markdown"]
    with pytest.raises(InputError, match="different emotion wheels"):
        rank_models([by_wheel, by_forms])


def test_the_mer_organisers_figures(here):
    data = real("ov-mer")
    gold = {name: literal_eval(words) for name, words in pl.read_csv(data / "check-openset.csv").rows()}
    release, wheels = open_release(here / "ov", gold), data / "emotion_wheel"
    theirs = score(release, data / "predict-openset.csv", wheels=wheels)["tasks"]["words"]
    constant = score(release, dict.fromkeys(gold, "angry, sad, happy, worried"), wheels=wheels)["tasks"]["words"]
    assert (round(100 * theirs["wheel_f"], 1), round(100 * constant["wheel_f"], 1)) == (55.5, 46.1)
    assert theirs["baselines"]["majority"]["wheel_f"] >= constant["wheel_f"]
    assert (sum(theirs["wheels"]["unknown"].values()), theirs["wheels"]["gold_words"]) == (146, 1121)
