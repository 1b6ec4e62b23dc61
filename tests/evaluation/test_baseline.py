"""`baseline`, on planted features and on real encoders."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from curation import InputError, score
from curation.core.engine.cache import Cache
from curation.evaluation.probe.baseline import fit_baseline
from curation.evaluation.probe.fitted import FittedProbe
from curation.evaluation.report.paper import write_report
from curation.release.reader import Release
from curation.release.shards import read_rows, write_shards
from helpers import EMOTIONS, Bench, cli, ffmpeg, labelled_clips

pytestmark = pytest.mark.usefixtures("here")


def planted(folder, change, **tasks):
    """36 clips by 4 speakers. `change` is given each stored row with its clip's number."""
    columns = {"feelings": lambda n: ["angry;sad", "happy", "sad"][n // 4 % 3], "valence": lambda n: n // 4 % 3 - 1}
    bench = Bench(folder / "workspace", folder / "cache")
    scale = {"valence": {"level": "interval", "scale": [-1, 1]}}
    bench.add_source("study", labelled_clips(36, speakers=4, **columns), questions=scale)
    release = bench.add_tasks(**tasks).run("release").release
    for task, split, shard in release.shards:
        write_shards(
            release.folder, task, split, [row | change(row, int(row["clip_id"][1:])) for row in read_rows(shard)]
        )
    return release


def telling_cues(_, number):
    kind = number // 4 % 3
    return {"audio_measures": {"pitch_range": kind + number / 500, "loudness_db": float(kind == 1)} if number else None}


@pytest.fixture(scope="module")
def cued(tmp_path_factory):
    return planted(
        tmp_path_factory.mktemp("cued"),
        telling_cues,
        all_test={},
        folded={"splits": {"folds": 2}},
        trained={"splits": {"train": ["p0", "p1", "p2"], "test": ["p3"]}},
        sets={"question": "feelings", "kind": "multi", "splits": {"folds": 2}},
        valence={"question": "valence", "kind": "regression", "labels": None, "splits": {"folds": 2}},
    )


def test_each_kind_of_task_is_learnt_and_scored(cued):
    printed = cli("baseline", cued.folder, "--cue", "audio", "--out", "probe.jsonl").stdout
    assert "all_test: 35 items, learnt from the others of 4 folds of whole speakers or dialogues. 1 more" in printed
    assert "folded: 35 items, learnt from the others of the release's 2 folds" in printed
    assert "trained: 9 items, learnt from 26 items of the train split" in printed
    result = score(cued.folder, "probe.jsonl")
    tasks = result["tasks"]
    assert [tasks[name]["accuracy"] for name in ("all_test", "folded", "sets")] == [pytest.approx(35 / 36)] * 3
    assert (tasks["trained"]["accuracy"], tasks["trained"]["cross_entropy"] < 0.5) == (1, True)
    assert tasks["valence"]["ccc"] > 0.8
    assert result["run"]["model"] == "probe on audio cues"


@pytest.mark.parametrize("task", ["folded", "trained"])
def test_an_items_own_side_never_reaches_its_prediction(cued, task, tmp_path):
    """All the answers of the tested speaker's fold are changed, and that speaker's predictions stay."""
    items = cued.items.filter(task=task)
    fold = items.filter(speaker="p3")["fold"][0]
    held = set((items.filter(split="test") if fold is None else items.filter(fold=fold))["id"])
    copy = shutil.copytree(cued.folder, tmp_path / "copy")
    for name, split, shard in cued.shards:
        rows = [row | ({"answer": ["sad"]} if row["id"] in held else {}) for row in read_rows(shard)]
        write_shards(copy, name, split, rows)
    before, after = (
        [line for line in fit_baseline(folder, cues="audio", tasks=task)["predictions"] if line["id"] in held]
        for folder in (cued.folder, copy)
    )
    assert before == after != []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cues": ["audo"]}, "Did you mean 'audio'"),
        ({"cues": ["visual"]}, "measured none of these items"),
        ({"cues": ["audio"], "out": "p.csv"}, "Name the file p.jsonl"),
        ({"encoders": ["openai/whisper-tiny"]}, "encodes a clip's sound, and none of these items has one"),
    ],
)
def test_what_cannot_be_done_is_refused(cued, options, message):
    with pytest.raises(InputError, match=message):
        fit_baseline(cued.folder, **options)


def test_whispers_cut_window_is_its_own_at_full_length_and_does_not_leak_between_clips(here):
    import torch
    from transformers import WhisperConfig, WhisperFeatureExtractor, WhisperModel

    from curation.measures.cues.embedding import Encoder

    sizes = {"d_model": 12, "encoder_layers": 1, "decoder_layers": 1, "encoder_ffn_dim": 8, "decoder_ffn_dim": 8}
    model, extractor = WhisperModel(WhisperConfig(**sizes)).eval(), WhisperFeatureExtractor()
    for part in (model, extractor):
        part.save_pretrained(here / "model")
    encoder, sound = Encoder(str(here / "model")), np.random.RandomState(0).randn(480_000).astype(np.float32) / 10
    short = encoder.of_sound(sound[:8001], 16_000, "last")
    with torch.inference_mode():
        own = model.encoder(**extractor(sound, sampling_rate=16_000, return_tensors="pt")).last_hidden_state
    assert encoder.of_sound(sound, 16_000, "last") == pytest.approx(own[0].mean(0).numpy(), abs=1e-5)
    assert encoder.of_sound(sound[:8001], 16_000, "last") == pytest.approx(short)


@pytest.mark.slow
def test_words_are_encoded_once_and_a_probe_learns_from_them(tmp_path):
    words = ["I am furious with you", "what a wonderful day", "I cannot stop crying"]
    release = planted(tmp_path, lambda _, n: {"transcript": f"{words[n // 4 % 3]}, {n}"}, one={}, again={})
    arguments = ["baseline", release.folder, "--encoder", "sentence-transformers/all-MiniLM-L6-v2", "--json"]
    first, second = cli(*arguments), cli(*arguments)
    assert ("36 to process" in first.stderr, "0 to process, 36 cached" in second.stderr) == (True, True)
    assert first.stdout == second.stdout
    assert score(release.folder, json.loads(first.stdout)["predictions"])["overall"]["accuracy"] == 1


@pytest.mark.slow
@pytest.mark.parametrize("model", ["openai/whisper-tiny", "facebook/dinov2-small"])
def test_media_are_read_from_the_shards(release, here, model):
    from curation.core.engine.models import find_model
    from curation.evaluation.probe.features import of_encoder, rows_with_media

    opened, cache = Release.open(release), Cache(here / "cache")
    features = of_encoder(find_model(model, here, None, cache), "mean")
    vectors = features.measured(rows_with_media(opened, opened.items, features.needs), cache, 1)
    one, other = (vector for vector in vectors if vector is not None)
    assert (one.shape, list(one) == list(other), one.std() > 0) == ((384,), True, True)


def test_a_strangers_file_is_kept(cued, here):
    (here / "notes.jsonl").write_text("my notes")
    assert "is no output of `baseline`" in cli("baseline", cued.folder, "--cue", "audio", "--out", "notes.jsonl").stderr
    assert (here / "notes.jsonl").read_text() == "my notes"


def test_a_noisy_variant_is_measured_from_its_own_sound(tmp_path):
    """The stored cues tell the label, and describe the clean clip. The sound that the items hold is all alike."""
    sound = {"path": "c.wav", "bytes": ffmpeg("-f", "lavfi", "-i", "sine=200:d=1", "-ar", 16000, "-f", "wav", "-")}

    def change(row, number):
        noisy = {"variant": '{"noise_snr_db": 0}', "audio": sound, "duration": 1.0} if row["task"] == "noisy" else {}
        return telling_cues(row, number) | noisy

    release = planted(tmp_path, change, clean={}, noisy={})
    tasks = score(release.folder, fit_baseline(release.folder, cues="audio")["predictions"])["tasks"]
    assert (tasks["clean"]["accuracy"], tasks["noisy"]["accuracy"]) == pytest.approx((35 / 36, 1 / 3))

    probe = FittedProbe.fit(Release.open(release.folder), cues=["audio"], tasks=["noisy"], cache=Cache(Path(".cache")))
    row = Release.open(release.folder).items.filter(task="noisy").row(0, named=True)
    heard, muted = probe.predict([row | {"audio": sound["bytes"]}, row | {"audio": None}])
    assert heard == muted == pytest.approx(dict.fromkeys(EMOTIONS, 1 / 3), abs=1e-3)
    assert (probe.channels, probe.unseen(row["id"], row["id"])) == (["sound"], True)


def test_the_matrix_and_the_scores_by_corpus_reach_the_paper(tmp_path, here):
    """In the corpus b the cue means the opposite, so nothing carries over."""
    bench = Bench(tmp_path / "workspace", tmp_path / "cache")
    bench.add_source("a", labelled_clips(24, speakers=6, emotion=lambda n: EMOTIONS[n // 6 % 2]))
    bench.add_source("b", labelled_clips(12, speakers=6), language="pl")
    release = bench.add_tasks(across={"splits": {"folds": "corpus"}}).run("release").release
    for task, split, shard in release.shards:
        rows = list(read_rows(shard))
        for row in rows:
            row["audio_measures"] = {"pitch_range": float((row["answer"] == ["angry"]) == (row["source"] == "a"))}
        write_shards(release.folder, task, split, rows)
    assert "trained on \\ tested on" in cli("baseline", release.folder, "--cue", "audio", "--matrix").stdout
    task = score(release.folder, "baseline.jsonl", out="probe.json")["tasks"]["across"]
    cells = {one + other: cell["score"] for one, row in task["matrix"]["cells"].items() for other, cell in row.items()}
    assert cells == {"aa": 1, "ab": 0, "ba": 0, "bb": 1}

    gold = Release.open(release.folder).items.select("id", "source", "answer").rows()
    half = score(release.folder, {id_: answer[0] if source == "a" else "sad" for id_, source, answer in gold})
    mean = half["tasks"]["across"]["over_languages"]["accuracy"]
    assert (half["overall"]["accuracy"], mean["mean"]) == pytest.approx((2 / 3, 0.5))
    assert mean["interval"][0] < 0.5 < mean["interval"][1]
    made = write_report(release.folder, {"probe": "probe.json", "half": half}, out="paper")
    assert {"corpus-across", "language-across", "matrix-across-1"} <= set(made["tables"])
    assert "matrix-across-1" in made["figures"]
    assert "each of which holds out one corpus (a and b)" in (here / "paper/methods.md").read_text()
