"""Running and ranking from Python, what is recorded of a run, and the files that these commands keep."""

import copy
import json
import shutil

import polars as pl
import pytest

from curation import InputError, score
from curation.evaluation.leaderboard.rank import rank_models
from curation.evaluation.run.run import run_model
from curation.evaluation.score_text import format_scores
from curation.release.reader import Release
from curation.release.shards import read_rows, write_shards
from helpers import cli, write_json
from loopback_model import ask, gold_of, read_lines, serving, write_lines

pytestmark = pytest.mark.usefixtures("here")
WORDS = {"tasks": ["one"], "modalities": ["transcript"]}


def knows(prompt):
    return gold_of(prompt) if "line" in prompt else "sad"


def scored(release, scored_on=None, **options):
    predictions = run_model(release, function=knows, out=None, **WORDS | options)["predictions"]
    return score(scored_on or release, predictions, tasks=["one"])


def altered(release, target, change):
    """A copy with the same fingerprint."""
    shutil.copytree(release, target)
    for task, split, shard in Release.open(target).shards:
        write_shards(target, task, split, [row | change(row) for row in read_rows(shard)])
    return target


def test_the_functions_return_what_the_commands_print(release, here):
    with serving(lambda asked: gold_of(asked.text)) as server:
        printed = ask("run", release, server, "--task", "one", "--modalities", "transcript", "--json").stdout
        returned = run_model(release, endpoint=server.url, model="scripted", cache="other", **WORDS)
    assert json.loads(printed) == returned
    assert returned["predictions"] == read_lines(here / "predictions.jsonl")
    results = [score(release, returned["predictions"], tasks=["one"]), scored(release, modalities="none")]
    files = [write_json(here / f"{number}.json", result) for number, result in enumerate(results)]
    board = rank_models(results)
    assert not list(here.glob("leaderboard.*"))
    assert json.loads(cli("leaderboard", *files, "--json").stdout) == board == rank_models(files)
    (ranking,) = rank_models({"mine": results[0], "blind": files[1]})["rankings"]
    assert [(model["name"], model["rank"]) for model in ranking["models"]] == [("mine", 1), ("blind", 2)]
    assert ranking["differences"][0]["real"]


def test_a_callable_gets_no_replies_from_before_its_weights_changed(release):
    weights = ["sad"]

    def model(prompt, scale=1):
        return weights[0] * scale

    for label in ("sad", "happy"):
        weights[0] = label
        assert {line["response"] for line in run_model(release, function=model, **WORDS)["predictions"]} == {label}


def test_a_file_edited_in_one_process_is_loaded_again(release, here):
    for label in ("sad", "happy"):
        (here / "edited_model.py").write_text(f"def answer(prompt): return {label!r}")
        result = run_model(release, function="edited_model.py:answer", out=None, limit=1, **WORDS)
        assert result["predictions"][0]["response"] == label


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"function": None}, "Say where the model runs"),
        ({"function": lambda promt: ""}, "Did you mean 'prompt'"),
        ({"prompting": "step"}, "Did you mean 'steps'"),
        ({"limit": 0}, "limit is 0. It must be at least 1"),
    ],
)
def test_a_wrong_option_is_named(release, options, message):
    with pytest.raises(InputError, match=message):
        run_model(release, **{"function": knows} | WORDS | options)


def test_models_that_were_shown_different_transcripts_do_not_rank_together(release, here):
    leaky = altered(release, here / "leaky", lambda row: {"transcript": f"{row['transcript']} {row['answer'][0]}"})
    honest = scored(release)
    unrecorded = dict.fromkeys(Release.open(release).items["id"], "sad")
    blind = scored(leaky, modalities="none")
    for other in (scored(leaky), scored(leaky, scored_on=release), score(leaky, unrecorded, tasks=["one"])):
        with pytest.raises(InputError, match="result 2 and result 3 do not compare: their transcripts of one differ"):
            rank_models([blind, honest, other])
    stepwise = scored(release, prompting="steps")
    assert stepwise["tasks"]["one"]["shown"]["text"] != honest["tasks"]["one"]["shown"]["text"]
    alike = [honest, stepwise, blind, scored(release, scored_on=leaky), score(release, unrecorded, tasks=["one"])]
    assert len(rank_models(alike)["rankings"][0]["models"]) == 5


def test_a_run_that_missed_what_a_task_is_about_is_marked_and_stands_apart(release, here):
    clip = next(
        row["audio"] for _, _, shard in Release.open(release).shards for row in read_rows(shard) if row["audio"]
    )
    variants = {"one": '{"noise_snr_db": 5}', "sets": None}
    noisy = altered(release, here / "noisy", lambda row: {"variant": variants[row["task"]], "audio": clip})
    gold = Release.open(noisy).items.select("id", pl.col("answer").list.join(", ")).rows()

    def result(shown, wrong=0, **more):
        lines = [{"id": id_, "response": "?" if n < wrong else text} for n, (id_, text) in enumerate(gold)]
        return score(noisy, [line | {"shown": shown, **more} for line in lines])

    results = {
        "hears": result(["audio"], wrong=2, unconfirmed=["audio"]),
        "reads": result(["transcript"]),
        "blind": result([], wrong=1),
    }
    printed = format_scores(results["reads"], details=False)
    assert "Given: transcript: text-only." in printed and "one: the noise never reached the model" in printed
    assert [own["overall"]["tasks"] for own in results.values()] == [["one", "sets"], ["sets"], ["sets"]]
    board = rank_models(results)
    overall, one, sets = ({model["name"]: model["rank"] for model in own["models"]} for own in board["rankings"])
    assert (overall, one) == ({"hears": 1}, {"hears": 1, "reads": None, "blind": None})
    assert sets == {"hears": 1, "reads": 1, "blind": 1}
    assert all(text in board["markdown"] for text in ("100.0‡", "prompt alone: blind", "audio; audio not confirmed"))
    deaf = rank_models({name: results[name] for name in ("reads", "blind")})["rankings"]
    assert [(own["title"], own["models"][0]["rank"]) for own in deaf] == [("sets", 1), ("one", 1)]


def test_results_read_by_different_readers_are_named(release):
    new = scored(release)
    old, helped = copy.deepcopy(new), copy.deepcopy(new)
    del old["reader"], old["tasks"]["one"]["shown"]
    helped["reader"] |= {"model": "reader-7b", "read_by_model": 3}
    summary = " ".join(rank_models({"new": new, "old": old, "helped": helped})["summary"])
    assert "old by rules version 1." in summary
    assert f"helped by rules version {new['reader']['version']} and the model reader-7b" in summary
    assert "The results of old do not say what the model was given" in summary
    assert len(rank_models({"a": new, "b": new})["summary"]) == 1
    assert "The model reader-7b read 3 answers" in format_scores(helped, details=False)


@pytest.mark.parametrize("name", ["out.jsonl", "judged.json", "sheet.csv", "README.html", "README.md"])
def test_a_strangers_file_is_kept_unless_forced(release, here, name):
    answers = write_lines(here / "answers.jsonl", [{"id": Release.open(release).items["id"][0], "response": "sad"}])
    result = write_json(here / "result.json", score(release, answers))

    def script(asked):
        return asked.verdict([1] if "Correct answer" in asked.text else ["sad"]) if "verdict_" in asked.text else "sad"

    def command(*force):
        if name == "out.jsonl":
            return ask("run", release, server, "--modalities", "none", "--out", name, *force)
        if name.startswith("README"):
            return cli("leaderboard", result, "--out", "README.html", *force)
        outputs = ["--out", "judged.json", "--rating-sheet", "sheet.csv", "--frames", 0]
        return ask("judge", release, server, answers, *outputs, *force)

    (here / name).write_text("mine")
    with serving(script) as server:
        before, refused = set(here.iterdir()), command()
        assert (refused.exit_code, name in refused.stderr, server.asked) == (1, True, [])
        assert (set(here.iterdir()), (here / name).read_text()) == (before, "mine")
        assert [command("--force").exit_code, command().exit_code] == [0, 0]
        with (here / name).open("a") as file:
            file.write("\nmy note")
        assert "was changed since" in command().stderr
