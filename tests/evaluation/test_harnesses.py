"""Exports for other harnesses. The slow tests install each real harness in an environment of its own."""

import hashlib
import json
import runpy
import subprocess
import sys
from base64 import b64decode
from pathlib import Path
from types import SimpleNamespace

import polars as pl
import pytest

from curation import score
from curation.media.probe import probe
from curation.release.reader import Release
from helpers import ENVIRONMENT, ROOT, Bench, cli, labelled_clips, real
from loopback_model import ask, gold_of, read_lines, serving

OFFLINE = ENVIRONMENT | {"HF_HUB_OFFLINE": "1"}
INSPECT_WITH_A_RECORDING_MODEL = """
import base64, hashlib, json, pathlib
from inspect_ai import eval
from inspect_ai.model import ModelOutput, ModelUsage, get_model

answers, received = json.loads(pathlib.Path("answers.json").read_text()), {}

def reply(messages, *_):
    (sound,) = [part.audio for part in messages[-1].content if part.type == "audio"]
    heard = hashlib.sha256(base64.b64decode(sound.partition(",")[2])).hexdigest()
    received[heard] = sum(part.type == "image" for part in messages[-1].content)
    output = ModelOutput.from_content("recording", answers[heard])
    output.usage = ModelUsage(input_tokens=1, output_tokens=1, total_tokens=2)  # or inspect downloads a tokenizer
    return output

(log,) = eval("tasks", model=get_model("mockllm/model", custom_outputs=reply), log_dir="logs", log_images=False)
metrics = {name: metric.value for name, metric in log.results.scores[0].metrics.items()}
pathlib.Path("seen.json").write_text(json.dumps({"received": received, "metrics": metrics}))
"""
MTEB_WITH_A_RECORDING_ENCODER = """
import json, pathlib, runpy
import mteb, numpy as np

model, seen = mteb.get_model("mteb/baseline-random-encoder"), {"lengths": []}

def encode(batches, **_):
    clips = [np.asarray(clip["array"]) for batch in batches for clip in batch["audio"]]
    seen["lengths"] += [len(clip) for clip in clips]
    return np.array([[np.log(clip.std())] for clip in clips]) * 3

model.encode = encode
tasks = runpy.run_path("tasks/mme_emotion_mteb.py")["get_tasks"]()
(result,) = mteb.evaluate(model, tasks, cache=None, co2_tracker=False)
pathlib.Path("seen.json").write_text(json.dumps(seen | {"score": result.get_score()}))
"""


def half_right(text):
    return gold_of(text).replace("happy", "sad")


def test_lmms_evals_tasks_ask_what_run_asks_and_are_scored_by_our_scorer(release, here, monkeypatch):
    chosen = ["--task", "one", "--modalities", "video,audio,transcript", "--prompting", "steps"]
    assert "--tasks study" in cli("export", release, "tasks", "--format", "lmms-eval", *chosen).stdout
    monkeypatch.setenv("PATH", ENVIRONMENT["PATH"])
    hooks, docs = runpy.run_path("tasks/mme_emotion_hooks.py"), read_lines(here / "tasks/study_one.jsonl")
    with serving(lambda _: "sad") as server:
        ask("run", release, server, *chosen)
    assert {hooks["doc_to_text"](doc) for doc in docs} == {asked.text for asked in server.asked}

    (doc,) = [doc for doc in docs if doc["audio"]]
    video, sound = hooks["doc_to_visual"](doc)
    assert probe(Path(video)).sound and b"secret" not in Path(video).read_bytes()
    assert (len(sound["array"]), sound["sampling_rate"]) == (pytest.approx(48000, abs=1000), 16000)
    _, sent, _ = hooks["doc_to_messages"](doc)[0]["content"]
    assert b64decode(sent["url"].partition(",")[2]) == (here / "tasks" / doc["audio"]).read_bytes()

    results = [hooks["process_results"](doc, [half_right(doc["text"])])["macro_f1"] for doc in docs]
    (earlier := here / "out/predictions/one.jsonl").parent.mkdir(parents=True)
    earlier.write_text("another model's")
    aggregate = hooks["__getattr__"]("aggregate_macro_f1")
    assert aggregate(results, SimpleNamespace(output_path="out")) == pytest.approx((1 + 0 + 2 / 3) / 3)
    assert earlier.read_text() == "another model's"
    assert ["video", "audio", "transcript"] in [line["shown"] for line in read_lines(earlier.with_stem("one-2"))]


def test_inspect_gets_the_media_and_the_words_only_where_there_are_none(release, here):
    cli("export", release, "tasks", "--format", "inspect", "--task", "one", "--frames", 3)
    items = read_lines(here / "tasks/inspect_study_one.jsonl")
    given = sorted((len(item["frames"]), bool(item["audio"]), "line" in item["text"]) for item in items)
    assert given == [(0, False, True)] * 23 + [(3, True, False)]
    assert "--frames is for --format inspect" in cli("export", release, "x", "--format", "mteb", "--frames", 3).stderr


@pytest.mark.parametrize(("splits", "subsets"), [({"train": 0.5, "test": 0.5}, 1), ({"folds": 3}, 3), (None, 5)])
def test_no_speaker_is_on_both_sides_of_an_mteb_task(bench, here, splits, subsets):
    bench.add_source("s", labelled_clips(18, 6, text=lambda n: f"line {n}", feelings=lambda n: "angry;sad"))
    tasks = {"t": {"splits": splits} if splits else {}, "sets": {"question": "feelings", "kind": "multi"}}
    release = bench.add_tasks(**tasks).run("release").release
    assert "sets is left out" in cli("export", release.folder, "tasks", "--format", "mteb").stderr
    task, speakers = (
        json.loads((here / "tasks/mteb_study_t.json").read_text()),
        dict(release.items["id", "speaker"].rows()),
    )
    assert (len(task["subsets"]), task["modalities"]) == (subsets, ["text"])
    for subset in task["subsets"].values():
        assert {speakers[id_] for id_ in subset["train"]}.isdisjoint(speakers[id_] for id_ in subset["test"])
    tested = [id_ for subset in task["subsets"].values() for id_ in subset["test"]]
    assert sorted(tested) == sorted(release.select("test", ["t"])["id"])


@pytest.fixture(scope="module")
def crema(tmp_path_factory, cache):
    """Real voices, by the emotion that was acted, and two real videos."""
    sounds = [path for path in sorted(real("crema-d/AudioWAV").glob("*.wav")) if path.stem[9:12] in ("ANG", "SAD")]
    files = [*sounds[:: len(sounds) // 30], *sorted(real("crema-d/VideoFlash").glob("*.flv"))[:2]]
    bench = Bench(tmp_path_factory.mktemp("crema") / "workspace", cache)
    rows = [
        {
            "id": path.name,
            "file": path.name,
            "speaker": path.stem[:4],
            "emotion": "angry" if "ANG" in path.stem else "sad",
        }
        for path in files
    ]
    bench.add_source("crema", rows).set(speech={"model": None}, cues={"audio": False, "visual": False})
    for path in files:
        (bench.root / "data/crema" / path.name).write_bytes(path.read_bytes())
    return bench.add_tasks(t={"labels": ["angry", "sad"]}).run("release").release


def installed(folder, *packages):
    """The Python of a new environment. Its torch is ours, which uv has already downloaded."""
    uv, python = [sys.executable, "-m", "uv", "--quiet"], folder / "environment/bin/python"
    pins = [line for line in (ROOT / "constraints.txt").read_text().splitlines() if line.startswith("torch")]
    (folder / "pins.txt").write_text("\n".join(pins))
    subprocess.run([*uv, "venv", "--python", sys.executable, folder / "environment"], check=True)
    subprocess.run([*uv, "pip", "install", "--python", python, "-c", folder / "pins.txt", *packages], check=True)
    return python


def run_there(*command):
    done = subprocess.run(command, env=OFFLINE, capture_output=True, text=True)
    assert not done.returncode, done.stdout + done.stderr
    return done.stdout + done.stderr


def with_sound(release: Release):
    return list(release.with_media(release.items, ["audio"]))


@pytest.mark.slow
def test_the_real_inspect_plays_the_sound_and_gets_our_score(crema, here):
    cli("export", crema.folder, "tasks", "--format", "inspect", "--frames", 2)
    items = {hashlib.sha256(item["audio"]).hexdigest(): item for item in with_sound(crema)}
    says = ["I hear no joy. Answer: {}", "They sound {} to me.", "sad", "I cannot tell."]
    answers = {sound: says[n % 4].format(item["answer"][0]) for n, (sound, item) in enumerate(items.items())}
    (here / "answers.json").write_text(json.dumps(answers))
    run_there(installed(here, "inspect-ai==0.3.298"), "-c", INSPECT_WITH_A_RECORDING_MODEL)
    seen = json.loads((here / "seen.json").read_text())
    assert seen["received"] == {sound: 2 * item["has_video"] for sound, item in items.items()}
    ours = score(crema.folder, {item["id"]: answers[sound] for sound, item in items.items()})["tasks"]["t"]
    assert seen["metrics"] == {name: ours[name] for name in seen["metrics"]}
    assert 0.5 < seen["metrics"]["accuracy"] < 0.75 and "uar" in seen["metrics"]
    assert score(crema.folder, list(here.glob("logs/*.eval")))["tasks"]["t"]["uar"] == ours["uar"]


@pytest.mark.slow
def test_the_real_mteb_plays_the_sound(crema, here):
    assert "t goes without video" in cli("export", crema.folder, "tasks", "--format", "mteb").stderr
    run_there(installed(here, "mteb[audio]==2.28.6"), "-c", MTEB_WITH_A_RECORDING_ENCODER)
    seen = json.loads((here / "seen.json").read_text())
    seconds = crema.items.select(pl.col("duration").round(1))["duration"]
    assert sorted({round(length / 16000, 1) for length in seen["lengths"]}) == pytest.approx(
        sorted(set(seconds)), abs=0.11
    )
    assert seen["score"] > 0.8  # loudness alone tells acted anger from sadness, if each label is with its own sound


@pytest.mark.slow
def test_the_real_lmms_eval_sends_the_sound_and_gets_our_score(release, here):
    cli("export", release, "tasks", "--format", "lmms-eval", "--modalities", "video,audio,transcript")
    python = installed(here, "lmms-eval==0.7.3", "filelock<3.21", "decord2", "qwen-vl-utils")
    with serving(lambda asked: half_right(asked.text)) as server:
        model = ["--model", "openai", "--model_args", f"model_version=scripted,base_url={server.url},api_key=none"]
        tasks = ["--include_path", "tasks", "--tasks", "study"]
        printed = run_there(python.with_name("lmms-eval"), *tasks, *model, "--output_path", "out")
    files = list(here.glob("out/**/*results.json"))
    assert files, printed
    theirs, ours = json.loads(files[0].read_text())["results"], score(release, here.glob("out/predictions/*"))["tasks"]
    assert theirs["study_one"]["accuracy,none"] == pytest.approx(2 / 3)
    assert theirs["study_sets"]["f1,none"] == ours["sets"]["f1"]
    sounds = [part["audio_url"]["url"] for asked in server.asked for part in asked.parts if "audio_url" in part]
    assert [b64decode(url.partition(",")[2])[:4] for url in sounds] == [b"RIFF"] * 2
    assert sum("image_url" in asked.kinds for asked in server.asked) == 2
