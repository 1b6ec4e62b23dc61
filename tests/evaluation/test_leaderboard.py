import copy
import json

import numpy as np
import polars as pl
import pytest
from scipy.stats import binomtest, permutation_test

from curation import score
from curation.evaluation.leaderboard.paired import differences
from curation.release.reader import Release
from helpers import cli, write_json
from loopback_model import ask, gold_of, serving

pytestmark = pytest.mark.usefixtures("here")


@pytest.fixture(scope="module")
def results(release):
    items = Release.open(release).items.sort("clip_id").to_dicts()
    gold = {item["id"]: ", ".join(item["answer"]) for item in items}
    near = gold | {next(item["id"] for item in items if item["task"] == "one"): "sad"}
    return {
        name: score(release, given)
        for name, given in {"gold": gold, "near": near, "blind": dict.fromkeys(gold, "happy")}.items()
    }


def board(here, results, *options):
    return cli("leaderboard", *(write_json(here / f"{name}.json", value) for name, value in results.items()), *options)


def rows(markdown, title):
    section = markdown.partition(f"## {title}")[2].partition("\n## ")[0]
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in section.splitlines() if line[:1] == "|"][2:]


def test_models_that_cannot_be_told_apart_share_a_rank(here, results):
    markdown = board(here, results).stdout
    ranking = [(rank, name, overall.split()[0].strip("*")) for rank, name, overall, *_ in rows(markdown, "Scores")]
    assert ranking[:5] == [
        ("1", "gold", "100.0"),
        ("1", "near", "97.9"),
        ("3", "blind", "16.7†"),
        ("", "Human raters", "-"),
        ("", "Best constant answer", "66.7"),
    ]
    tests = {(row[0], row[1]): (row[3], row[5]) for row in rows(markdown, "Which differences are real")}
    assert tests[("gold", "near")] == ("1.000", "may be chance")
    assert tests[("gold", "blind")] == (f"{2 / 2**8:.3f}", "is real")
    assert (here / "leaderboard.md").read_text() == markdown


def test_the_human_score_stands_beside_the_models(here, results):
    result = copy.deepcopy(results["gold"])
    result["tasks"]["one"]["human"] = [{"source": "study", "score": 0.777, "small_panel": False}]
    assert ["", "Human raters", "-", "77.7 (study)", "-"] in rows(board(here, {"a": result}).stdout, "Scores")


def test_simulated_votes_are_not_called_human(built, here):
    result = score(built.release.folder, {built.items["id"][0]: "sad"})
    printed = board(here, {"a": result}).stdout
    assert ("Simulated raters" in printed, "Human raters" in printed) == (True, False)


@pytest.mark.parametrize("seed", range(3))
def test_p_values_equal_scipys_exact_test_on_groups(seed):
    chance = np.random.RandomState(seed)
    scores = pl.DataFrame({"a": chance.rand(60), "b": chance.rand(60) + 0.1, "group": chance.randint(10, size=60)})
    sums = scores.group_by("group").sum()
    exact = permutation_test(
        (sums["a"].to_numpy(), sums["b"].to_numpy()), lambda a, b: (a - b).sum(), permutation_type="samples"
    )
    assert differences(scores.drop("group"), scores["group"])[0].p == pytest.approx(exact.pvalue)


def test_with_many_groups_it_is_mcnemars_test_and_one_speakers_items_count_once():
    scores = pl.DataFrame({"a": [1.0] * 30 + [0.0] * 15 + [1.0] * 55, "b": [0.0] * 30 + [1.0] * 70})
    assert differences(scores, pl.Series(range(100)))[0].p == pytest.approx(binomtest(30, 45).pvalue, abs=0.005)
    assert not differences(scores, pl.Series([0] * 30 + list(range(1, 71))))[0].is_real


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda r: r["release"].update(benchmark="other"), "the benchmarks study and other"),
        (lambda r: r.update(split="train"), "the splits test and train"),
        (lambda r: r["tasks"].pop("sets"), "only one of them scores sets"),
        (lambda r: r["tasks"]["one"].update(fingerprint="0"), "the items of one differ"),
        (lambda r: r["items"][0].update(id="another"), "different items of one"),
        (lambda r: r.update(format=99), "from a later mme-emotion"),
        (lambda r: r.pop("tasks"), "is no result"),
    ],
)
def test_results_that_do_not_compare_are_refused(here, results, change, message):
    change(other := copy.deepcopy(results["near"]))
    result = board(here, {"a": results["gold"], "b": other})
    assert (result.exit_code, message in result.stderr) == (1, True), result.stderr
    assert not list(here.glob("leaderboard.*"))


def test_a_task_that_two_versions_share_unchanged_can_be_ranked(here, results):
    other = copy.deepcopy(results["near"])
    other["release"]["version"], other["tasks"]["sets"]["fingerprint"] = "2.0.0", "0"
    assert rows(board(here, {"a": results["gold"], "b": other}, "--task", "one").stdout, "Scores")[1][2][:4] == "95.8"


def test_a_result_with_no_item_scores_is_listed_but_not_tested(here, results):
    old = {key: value for key, value in results["near"].items() if key not in ("items", "run", "responses")}
    markdown = board(here, {"gold": results["gold"], "blind": results["blind"], "old": old}).stdout
    assert rows(markdown, "Scores")[1][:3] == ["-", "old", "97.9†"]
    assert "Score old again for paired tests" in markdown


def test_a_name_stays_text(here, results):
    result = cli("leaderboard", f"<script>a|b</script>={write_json(here / 'a.json', results['gold'])}")
    assert r"&lt;script>a\|b&lt;/script>" in result.stdout
    assert "&lt;script&gt;a|b" in (page := (here / "leaderboard.html").read_text())
    assert page.count("<script") == 1


def test_from_a_models_name_to_ablations_and_steps_against_score(release, here):
    def script(asked):
        if "verdict_" not in asked.text:
            return gold_of(asked.text) if "line" in asked.text else "unsure"
        if "Correct answer" in asked.text:
            return asked.verdict([1, 1, 1] if '3. "' in asked.text else [0])
        return asked.verdict(["unsure"] if "unsure" in asked.text else ["a", "b", "c"])

    with serving(script) as server:
        for name in ("transcript", "none"):
            ask("run", release, server, "--task", "one", "--modalities", name, "--out", f"{name}.jsonl")
            ask("judge", release, server, f"{name}.jsonl", "--task", "one", "--frames", 0, "--out", f"{name}.json")
    cli("score", release, "none.jsonl", "--task", "one", "--out", "scored.json")
    markdown = cli("leaderboard", "transcript.json", "none.json", "scored.json").stdout
    assert [row[2] for row in rows(markdown, "Scores")[:2]] == ["transcript: text-only", "prompt alone: blind"]
    assert rows(markdown, "Modalities: scripted") == [["one (accuracy)", "100.0", "0.0 (-100.0 is real)"]]
    assert rows(markdown, "Steps against score") == [
        ["scripted (transcript)", "100.0", "100.0", "100.0", "3.0", "1", "0"],
        ["scripted (prompt alone)", "0.0", "0.0", "0.0", "1.0", "1", "0"],
    ]

    for change, message in (
        (lambda r: r["judge"].update(model="other"), "their judges differ in model"),
        (lambda r: r["judge"].update(alpha=0.3), "their judges differ in alpha"),
        (lambda r: r["tasks"]["one"]["rubric"].update(digest="0"), "different prompts"),
    ):
        change(other := json.loads((here / "none.json").read_text()))
        assert message in cli("leaderboard", "transcript.json", write_json(here / "other.json", other)).stderr
