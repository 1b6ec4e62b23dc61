import json
import os
import runpy
import subprocess

import pytest

from curation import score
from helpers import ENVIRONMENT, cli
from loopback_model import ask, gold_of, read_lines, serving


def half_right(text):
    return gold_of(text).replace("happy", "sad")


def test_the_tasks_ask_what_run_asks_and_are_scored_by_our_scorer(release, here, monkeypatch):
    assert "--tasks study" in cli("export", release, "tasks", "--format", "lmms-eval", "--prompting", "steps").stdout
    monkeypatch.setenv("PATH", ENVIRONMENT["PATH"])
    hooks, docs = runpy.run_path("tasks/mme_emotion_hooks.py"), read_lines(here / "tasks/study_one.jsonl")
    with serving(lambda _: "sad") as server:
        ask("run", release, server, "--task", "one", "--prompting", "steps")
    assert {hooks["doc_to_text"](doc) for doc in docs} == {asked.text for asked in server.asked}
    (video,) = [path for doc in docs for path in hooks["doc_to_visual"](doc)]
    assert (os.path.isfile(video), "secret" in video) == (True, False)  # noqa: PTH113
    results = [hooks["process_results"](doc, [half_right(doc["text"])])["macro_f1"] for doc in docs]
    assert hooks["__getattr__"]("aggregate_macro_f1")(results) == pytest.approx((1 + 0 + 2 / 3) / 3)


@pytest.mark.slow
@pytest.mark.skipif("LMMS_EVAL" not in os.environ, reason="set LMMS_EVAL to the lmms-eval of another environment")
def test_the_real_lmms_eval_runs_them(release, here):
    cli("export", release, "tasks", "--format", "lmms-eval")
    with serving(lambda asked: half_right(asked.text)) as server:
        model = ["--model", "openai", "--model_args", f"model_version=scripted,base_url={server.url},api_key=none"]
        command = [
            os.environ["LMMS_EVAL"],
            "--include_path",
            "tasks",
            "--tasks",
            "study",
            *model,
            "--output_path",
            "out",
        ]
        done = subprocess.run(command, env=ENVIRONMENT | {"HF_HUB_OFFLINE": "1"}, capture_output=True, text=True)
    files = list(here.glob("out/**/*results.json"))
    assert files, done.stdout + done.stderr
    theirs, ours = json.loads(files[0].read_text())["results"], score(release, here.glob("out/predictions/*"))["tasks"]
    assert theirs["study_one"]["accuracy,none"] == pytest.approx(2 / 3)
    assert theirs["study_sets"]["f1,none"] == ours["sets"]["f1"]
    assert sum("image_url" in asked.kinds for asked in server.asked) == 2
