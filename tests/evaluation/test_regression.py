"""A task whose answer is a number, from the raters' first votes to the paper."""

import json

import polars as pl
import pytest

from curation import open_release, rank_models, run_model, score
from curation.evaluation.report.paper import write_report
from helpers import Bench, cli, ffmpeg, real, write_rows
from loopback_model import read_lines
from without_models import build

CLIPS = 6
RATERS = {"ann": 0, "bo": 1, "cy": 1}  # each is this far above the clip's number
SCALE = {"level": "interval", "scale": [0, 10]}
MOOD = SCALE | {"of": "valence", "bins": {"edges": [3], "labels": ["low", "high"]}}


def succeeds(*arguments):
    result = cli(*arguments)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.fixture(scope="module")
def rated(tmp_path_factory, cache):
    """Its source also puts the same votes into bins, so its labels are not all numbers."""
    bench = Bench(tmp_path_factory.mktemp("regression") / "w", cache)
    clips = [{"id": f"c{n}", "file": f"c{n}.wav", "speaker": f"p{n}", "text": f"line {n}"} for n in range(CLIPS)]
    bench.add_source("s", clips, questions={"mood": MOOD, "valence": SCALE}, license={"name": "mit", "share": "ids"})
    for number, clip in enumerate(clips, start=2):
        ffmpeg("-f", "lavfi", "-i", f"sine={100 * number}:d=1", bench.root / "data/s" / clip["file"])
    bench.add_tasks(t={"kind": "regression", "question": "valence", "labels": None, "media": "required"})
    build(bench.set(release={"version": "1.0.0", "publish_to": "published"}))
    bench.waited = set(bench.reasons.values())
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(bench.root)
        succeeds("annotate", "export", "--format", "web", "--raters", "ann", "--out", "round")
        for name, lead in RATERS.items():
            votes = [{"clip": f"c{n}", "valence": n + lead} for n in range(CLIPS)]
            succeeds("annotate", "import", write_rows(bench.root / f"{name}.csv", votes))
    return build(bench, "publish", cut=False)


def test_raters_are_asked_for_a_number_and_their_mean_is_the_answer(rated):
    assert rated.waited == {"no_label"}
    assert any(
        '"scale":[0.0,10.0]' in page.read_text().replace(" ", "") for page in (rated.root / "round").rglob("*.html")
    )
    assert rated.answers == {f"c{n}": f"{n}.666667" for n in range(CLIPS)}
    assert rated.items["prompt"][0].endswith("on a scale from 0 to 10. Answer with one number.")
    (part,) = rated.release.info.tasks["t"].agreement
    assert part["human"]["scores"]["mae"] == pytest.approx((1 + 0.5 + 0.5) / 3, abs=1e-5)


def test_it_is_checked_audited_exported_loaded_and_hydrated(rated, here):
    baselines = json.loads(succeeds("check", rated.release.folder, "--json"))["tasks"]["t"]["baselines"]
    assert (baselines["gold"]["ccc"], baselines["majority"]["ccc"]) == (pytest.approx(1), 0)
    assert "t (ccc)" in (rated.workspace.quality / "audit.html").read_text()

    succeeds("export", rated.release.folder, "out", "--split", "test", "--text-only")
    replies = {line["messages"][-1]["content"] for line in read_lines(here / "out/test.jsonl")}
    assert replies == set(rated.answers.values())

    examples = open_release(rated.release.folder).torch_dataset("t", seconds=None)
    assert sorted(example["label"] for example in examples) == pytest.approx([n + 2 / 3 for n in range(CLIPS)])

    edition = rated.root / "published/study/1.0.0"
    assert open_release(edition).items["answer"].null_count() == CLIPS
    (rated.root / "data/s/votes").mkdir()
    (rated.root / "data/s/votes/s.csv").write_bytes((rated.root / "votes/s.csv").read_bytes())
    succeeds("hydrate", edition, "--source", f"s={rated.root / 'data/s'}", "--out", "whole")
    columns = ["id", "prompt", "choices", "answer"]
    assert open_release("whole").items[columns].equals(rated.release.items[columns])


def test_a_function_that_returns_numbers_is_scored_ranked_and_reported(rated, here):
    answers = dict(rated.release.items.select("id", pl.col("answer").list.first()).rows())
    results = {
        "exact": score(rated.release.folder, answers),
        "five": score(
            rated.release.folder, run_model(rated.release.folder, function=lambda: 5.0, out=None)["predictions"]
        ),
    }
    (ranking,) = rank_models(results)["rankings"]
    assert [(model["name"], model["score"]) for model in ranking["models"]] == [
        ("exact", pytest.approx(1)),
        ("five", 0),
    ]
    assert "answers-t" in write_report(rated.release.folder, results, out="paper")["figures"]
    assert "Human raters of s" in (here / "paper/tables/results.csv").read_text()


@pytest.mark.slow
def test_the_shipped_manifest_builds_from_the_real_files(bench):
    sources = {"cmu-mosi": str(real("cmu-mosi") / "repack"), "mustard-pp": str(real("mustard-pp"))}
    items = bench.set(benchmark="affect-scales", sources=sources).run("audit").items
    assert dict(items.filter(task="sentiment")["split"].value_counts().rows()) == {
        "train": 1284,
        "validation": 229,
        "test": 686,
    }
    assert {task: list(ends) for task, ends in items.select("task", "choices").unique().rows()} == {
        "sentiment": ["-3", "3"],
        "valence": ["1", "9"],
        "arousal": ["1", "9"],
    }
