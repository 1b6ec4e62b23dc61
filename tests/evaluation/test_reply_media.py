"""`score` on replies in speech and video. Each measure must fall when a reply is spoilt."""

import json
import re
import shutil
import sys
from contextlib import chdir
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright
from scipy.ndimage import gaussian_filter

from curation import score
from curation.core.errors import InputError
from curation.evaluation.reply_media.text import format_reply_media
from curation.generation.reply_media import lip_sync, picture, speech
from curation.generation.reply_media.playback import read_speech
from curation.media.conditions.declaration import Stimulus
from curation.media.conditions.sound import noise
from curation.media.sound import SPEECH_RATE, as_wav, write_wav
from curation.release.shards import read_rows, write_shards
from helpers import SAMPLE, Bench, cli, ffmpeg, labelled_clips, real, write_json
from loopback_model import write_lines

CLIP, WORDS = SAMPLE / "media/clip-01.mp4", "Where did you leave the garden key?"
LATE = round(0.3 * SPEECH_RATE)


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """A release of six items whose reference reply is CLIP, and files for replies."""
    folder = tmp_path_factory.mktemp("replies")
    bench = Bench(folder / "workspace", folder / "cache").add_source("s", labelled_clips(6, reply=lambda _: WORDS))
    release = bench.add_tasks(reply={"question": "reply", "kind": "text", "labels": None}).run("release").release
    shutil.copy(CLIP, folder / "good.mp4")
    write_wav(folder / "good.wav", read_speech(CLIP))
    ffmpeg("-i", CLIP, "-vf", "gblur=sigma=2", "-an", "-metadata", "title=TELLING", folder / "blurred.mp4")
    (folder / "torn.mp4").write_bytes(CLIP.read_bytes()[:4000])
    reference = {
        f"answer_{kind}": {"path": name, "bytes": (folder / name).read_bytes()}
        for kind, name in (("video", "good.mp4"), ("audio", "good.wav"))
    }
    for task, split, shard in release.shards:
        about = {**reference, "answer_clip": "r", "transcript": "I lost <b>my key</b>."}
        write_shards(release.folder, task, split, [row | about for row in read_rows(shard)])
    shutil.move(release.folder, folder / "release")
    with chdir(folder):
        yield sorted(bench.items["id"])


def scored(ids, *files, **options):
    lines = [{"id": id_, "response": f"Reply: {WORDS}", **own} for id_, own in zip(ids, files, strict=False)]
    write_lines(Path("p.jsonl"), lines)
    return score("release", "p.jsonl", bertscore=False, **options).get("reply_media")


def test_bad_files_are_counted_and_blur_lowers_the_pictures_scores(made, monkeypatch):
    pytest.importorskip("skimage")
    for module in (
        "curation.measures.speech.transcript",
        "curation.measures.cues.face_model",
    ):  # their models have tests below
        monkeypatch.setitem(sys.modules, module, None)
    monkeypatch.setattr(speech, "quality_step", lambda: speech.Step("dnsmos", {}, print, libraries=["not-installed"]))
    names = ["good.mp4", "blurred.mp4", "torn.mp4", "absent.mp4", "../outside.mp4"]
    result = scored(made, *({"video": name} for name in names))
    assert result["files"] == {"video": {"play": 2, "missing": 3, "broken": 1}}
    good, blurred = (next(item for item in result["items"] if item["id"] == id_) for id_ in made[:2])
    assert (good["ssim"], good["cpbd"] > 0.5) == (1, True)
    assert blurred["ssim"] < 0.95 and blurred["cpbd"] < 0.1
    assert result["measures"]["cpbd"]["mean"] == pytest.approx((good["cpbd"] + blurred["cpbd"]) / 2)
    text = format_reply_media(result)
    assert "Left out of cpbd, ssim: 4 items, as it has no video that plays." in text
    assert "Not computed: says_the_text, lip_sync; it needs the `generate` extra." in text
    assert "not-installed is missing" in result["not_computed"]["dnsmos"]


def test_the_base_install_counts_the_files_and_says_what_it_lacks(made, monkeypatch):
    assert scored(made, {}, {"audio": None}) is None
    monkeypatch.setitem(sys.modules, "curation.generation.reply_media.playback", None)
    result = scored(made, {"audio": "good.wav"}, {"audio": "a\0"})
    assert (result["files"], result["measures"]) == ({"audio": {"play": None, "missing": 5, "broken": None}}, {})
    assert "Not computed: says_the_text, dnsmos" in cli("score", "release", "p.jsonl", "--no-bertscore").stdout


@pytest.mark.parametrize(("sigma", "published"), [(0, 0.7482), (1, 0.3539)])
def test_cpbd_is_that_of_the_package(sigma, published):
    """The figures are cpbd 1.0.7's, for scikit-image's photograph."""
    data = pytest.importorskip("skimage.data")
    from curation.generation.reply_media.cpbd import cpbd

    assert cpbd(gaussian_filter(data.camera(), sigma)) == pytest.approx(published, abs=0.002)
    assert cpbd(np.zeros((100, 100))) == 0


def test_a_video_of_few_frames_is_compared_with_a_longer_and_larger_one(made):
    pytest.importorskip("skimage")
    ffmpeg("-i", CLIP, "-vf", "fps=2,scale=128:96", "few.mkv")
    assert 0.7 < picture._similarity(Path("few.mkv"), CLIP)["ssim"] < 1


@pytest.mark.parametrize("lag", [-0.3, 0, 0.08, 0.3])
def test_the_lag_is_found_and_only_a_small_one_is_in_sync(lag):
    chance, times = np.random.default_rng(0), np.arange(0, 8, 0.04)
    openings = gaussian_filter(chance.random(len(times)), 1) ** 2
    clock = np.arange(8 * SPEECH_RATE) / SPEECH_RATE
    samples = np.interp(clock - lag, times, openings) * np.sin(2 * np.pi * 300 * clock)
    found = lip_sync.synchrony(times, openings, samples)
    assert (found["lag"], found["correlation"] > 0.9) == (pytest.approx(lag, abs=0.011), True)
    assert found["lip_sync"] > 0.9 if abs(lag) < 0.1 else found["lip_sync"] < 0.3
    for still in (lip_sync.synchrony(times, 0 * openings, samples), lip_sync.synchrony(times, openings, 0 * samples)):
        assert still == {"lip_sync": 0, "lag": None, "correlation": 0}


def test_late_sound_lowers_the_drawn_avatars_lip_sync(made, tmp_path):
    from curation.generation.avatar.faces import DrawnFace
    from curation.generation.avatar.person import Person
    from curation.generation.avatar.voices import Speech

    model, samples = real("models") / "face_landmarker.task", read_speech(CLIP)
    video = DrawnFace().animate(Speech(samples), Path("good.wav"), Person("a"), "sad", tmp_path)
    mouth = lip_sync.mouth_openings(model, video)
    whole, late = (lip_sync.synchrony(*mouth, np.pad(read_speech(video), (shift, 0))) for shift in (0, LATE))
    assert whole["lip_sync"] > max(0.6, late["lip_sync"] + 0.3)
    assert (whole["lag"], late["lag"]) == pytest.approx((0, 0.3), abs=0.05)


@pytest.mark.slow
def test_other_words_and_noise_lower_the_scores_of_speech(made):
    Path("noisy.wav").write_bytes(noise(Stimulus(as_wav(read_speech(CLIP))), 10).audio)
    write_wav(Path("silent.wav"), np.zeros(SPEECH_RATE))
    other = {"audio": "good.wav", "response": "Nine ships sail at night."}
    files = {"audio": "good.wav"}, other, {"audio": "noisy.wav"}, {"audio": "silent.wav"}
    result = scored(made, *files, speech_model="openai/whisper-tiny")
    good, wrong, noisy, silent = (next(item for item in result["items"] if item["id"] == id_) for id_ in made[:4])
    assert [item["says_the_text"] for item in (good, wrong, silent)] == [True, False, False]
    assert good["dnsmos"] > noisy["dnsmos"] + 0.3 and "dnsmos" not in silent
    assert result["measures"]["says_the_text"]["replies"] == 6


def test_people_rate_replies_on_a_page(made):
    files = {"audio": "good.wav", "video": "blurred.mp4"}, {"audio": "absent.wav"}
    pages = {"rating_pages": "pages", "raters": ["ann,bo"], "measure_media": False}
    scored(made, *files, **pages)
    assert not any(b"TELLING" in file.read_bytes() for file in Path("pages").rglob("*.*"))
    with pytest.raises(InputError, match="pages is not empty"):
        scored(made, *files, **pages)

    study = json.loads(re.search(r'application/json">(.*?)</script>', Path("pages/bo/index.html").read_text())[1])
    values = {"mos": ["5"], "empathy": ["can't tell"]}
    answer = {"clip": study["trials"][0]["code"], "at": "2026-01-01T10:00:00Z", "played": True, "values": values}
    write_json(Path("back/bo.json"), study["header"] | {"answers": [answer]})
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium, args=["--disable-background-networking"]).new_page()
        page.goto(Path("pages/ann/index.html").absolute().as_uri())
        page.keyboard.press("Enter")
        expect(page.locator("#text")).to_contain_text("I lost <b>my key</b>.")
        for keys in ("42", "3"):
            page.keyboard.type(keys)
            expect(page.locator("#next")).to_have_attribute("aria-disabled", "false", timeout=60_000)
            page.keyboard.press("Enter")
        with page.expect_download() as started:
            page.keyboard.press("Enter")
        started.value.save_as("back/ann.json")

    people = scored(made, *files, ratings=["back"], measure_media=False)["people"]
    assert {name: (own["mean"], own["ratings"]) for name, own in people.items()} == {
        "mos": (4.5, 2),
        "empathy": (2, 1),
        "similarity": (3, 1),
    }
    with pytest.raises(InputError, match="no answer in back is about these replies"):
        scored(made, {"audio": "good.wav", "video": "good.mp4"}, ratings=["back"], measure_media=False)
