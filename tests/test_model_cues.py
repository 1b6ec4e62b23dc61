"""The cues that come from an encoder or a describing model."""

import json

import numpy as np
import pytest

from curation.core.errors import InputError, MachineError
from helpers import SAMPLE, ffmpeg
from loopback_model import as_another_machine, serving

OFF = {"audio": False, "visual": False}


@pytest.fixture
def study(bench):
    """A video, the same a little quieter, another video, and a sound."""
    files = {"a": "a.mp4", "quiet": "quiet.mp4", "b": "b.mp4", "sound": "sound.flac"}
    bench.add_source("lab", [{"id": name, "file": file, "emotion": "sad"} for name, file in files.items()])
    media, folder = SAMPLE / "media", bench.root / "data/lab"
    ffmpeg("-i", media / "clip-01.mp4", "-t", 1, folder / "a.mp4")
    ffmpeg("-i", media / "clip-01.mp4", "-t", 1, "-af", "volume=0.9", folder / "quiet.mp4")
    ffmpeg("-i", media / "clip-08.mp4", "-t", 1, folder / "b.mp4")
    ffmpeg("-i", media / "sound-only.flac", "-t", 1, folder / "sound.flac")
    bench.edit("quality/gates.yaml", clip={"duplicate": "off"})
    return bench.add_tasks(t={}).set(speech={"model": None})


def column(bench, name, task="t"):
    return dict(bench.release.items.filter(task=task).select("clip_id", name).rows())


def distance(vectors, one, other):
    return np.linalg.norm(np.subtract(vectors[one], vectors[other]))


@pytest.mark.parametrize(
    ("model", "size"),
    [("openai/whisper-tiny", 384), pytest.param("facebook/dinov2-small", 384, marks=pytest.mark.slow)],
)
def test_an_embedding_is_near_for_like_clips_and_its_model_is_on_the_card(study, model, size):
    study.set(cues=OFF | {"embedding": {"model": model}}).run("check")
    vectors = column(study, "embedding")
    assert len(vectors["a"]) == size
    assert distance(vectors, "a", "quiet") < distance(vectors, "a", "b") / 2
    assert (vectors["sound"] is None) == ("dinov2" in model)
    assert list(study.release.info.models) == [model]
    assert model in (study.release.folder / "README.md").read_text()


def test_a_description_is_label_blind_and_leaves_with_the_sound_only(study, tmp_path):
    study.add_tasks(t={}, mute={"variant": {"drop": "audio"}})
    asked = []
    with serving(lambda request: asked.append(request) or "<think>hm</think>A low, slow voice.") as server:
        study.set(cues=OFF | {"description": {"model": "listener", "endpoint": server.url}}).run("release")
        study.run(start="cues")
    assert len([request for request in asked if request.kinds]) == 4
    assert not any("sad" in request.text for request in asked)
    assert set(column(study, "sound_description").values()) == {"A low, slow voice."}
    assert set(column(study, "sound_description", "mute").values()) == {None}
    assert server.url not in (study.release.folder / "release.json").read_text()

    study.edit("sources/lab.yaml", license={"name": "mit", "share": "annotations"})
    study.set(release={"publish_to": str(tmp_path / "out")}).run("release", start="release").publish()
    edition = study.release.open(tmp_path / "out/study/0.1.0")
    assert edition.items["sound_description"].count() == 0


def test_a_description_needs_approval_takes_runs_options_and_is_not_kept_when_cut_off(study, tmp_path, monkeypatch):
    cut_off = 200, json.dumps({"choices": [{"message": {"content": "A lo"}, "finish_reason": "length"}]}), {}
    study.edit("sources/lab.yaml", license={"name": "mit", "share": "annotations"})
    with serving(lambda _: cut_off) as server:
        settings = {"model": "listener", "endpoint": as_another_machine(server, monkeypatch, tmp_path)}
        with pytest.raises(InputError, match="approve: lab@localhost"):
            study.set(cues=OFF | {"description": settings}).run("release")
        assert not server.asked
        settings |= {"approve": "lab@localhost", "options": {"max_tokens": None, "max_completion_tokens": 9}}
        study.set(cues=OFF | {"description": settings}).run("release")
    assert server.asked[0].body.keys() == {"model", "messages", "temperature", "max_completion_tokens"}
    assert "A lo" not in str(study.release.items.rows())
    assert "localhost" not in (study.release.folder / "release.json").read_text()


@pytest.mark.slow
def test_an_endpoint_that_is_down_is_no_fault_of_a_clip(study):
    with serving(lambda _: "") as server:
        study.set(cues=OFF | {"description": {"model": "gone", "endpoint": server.url}})
    with pytest.raises(MachineError, match="cannot be reached"):
        study.run("cues")


@pytest.mark.slow
def test_a_model_that_is_no_encoder_is_named(study):
    (study.root / "empty").mkdir()
    (study.root / "empty/config.json").write_text("{}")
    with pytest.raises(InputError, match=r"holds no .*encoder"):
        study.set(cues=OFF | {"embedding": {"model": "empty"}}).run("cues")


@pytest.mark.slow
def test_a_local_model_describes_the_picture(study):
    settings = {"model": "HuggingFaceTB/SmolVLM2-256M-Video-Instruct", "of": "picture", "frames": 1}
    described = column(study.set(cues=OFF | {"description": settings}).run("release"), "picture_description")
    assert described["sound"] is None
    assert len(described["a"].split()) > 3
