import functools
import http.server
import threading

import numpy as np
import polars as pl
import pytest

from curation.core import tables
from curation.core.errors import InputError, MachineError
from curation.measures.cues import face_model
from curation.measures.cues.audio import measure_audio
from curation.measures.cues.face_actions import ACTIONS, describe_faces
from curation.measures.cues.faces import Face
from curation.measures.cues.measured import Measured
from curation.measures.cues.sentences import audio_sentences, visual_sentences
from curation.measures.cues.speakers import relative_to_speaker
from curation.measures.cues.visual import measure_frames
from curation.media.frames import read_frames
from helpers import SAMPLE, ffmpeg, real


def voice(hertz, level=0.2):
    """A buzz that follows a pitch contour, one value for each sample."""
    phase = 2 * np.pi * np.cumsum(hertz) / 16_000
    return (level * sum(np.sin(k * phase) / k for k in range(1, 8))).astype(np.float32)


def test_pitch_loudness_and_pauses_of_a_known_signal():
    samples = np.concatenate([voice(np.full(16_000, 200)), np.zeros(8000, np.float32), voice(np.full(16_000, 200))])
    found = measure_audio(samples)
    measures = found["measures"]
    assert measures["pitch_hz"] == pytest.approx(200, abs=1)
    assert measures["pitch_range"] < 0.2
    assert measures["loudness_db"] == pytest.approx(20 * np.log10(samples[:16_000].std()), abs=1)
    assert "pause from 1.0 s to 1.5 s" in audio_sentences(measures, found["events"])


def test_an_octaves_rise_is_measured_and_named():
    found = measure_audio(voice(150 * 2 ** np.linspace(0, 1, 16_000)))
    assert found["measures"]["pitch_slope"] == pytest.approx(12, abs=0.5)
    assert [event["kind"] for event in found["events"]] == ["pitch_rise"]


def test_syllables_noise_and_clipping():
    beats = voice(np.full(32_000, 150)) * np.sin(np.pi * 4 * np.arange(32_000) / 16_000) ** 2
    noisy = np.pad(beats, 8000) + np.random.RandomState(0).randn(48_000) * beats.std() / 10
    measures = measure_audio(noisy.astype(np.float32))["measures"]
    assert measures["syllable_rate"] == pytest.approx(4, abs=0.5)
    assert measures["snr_db"] == pytest.approx(21, abs=3)
    assert (
        measures["clipped_share"]
        == 0
        < measure_audio(np.clip(9 * beats, -1, 1).astype(np.float32))["measures"]["clipped_share"]
    )


@pytest.mark.parametrize(
    ("samples", "reason"),
    [
        (np.zeros(16_000), "the sound is silent"),
        (voice(np.full(1000, 150)), "under 0.2 s of sound"),
        (np.random.RandomState(0).randn(16_000) / 10, "no voiced sound"),
    ],
)
def test_what_cannot_be_measured_is_null_with_a_reason(samples, reason):
    found = measure_audio(samples.astype(np.float32))
    assert "pitch_hz" not in found["measures"]
    assert found["unmeasured"]["pitch_hz"] == reason


def test_relative_measures_need_a_known_speaker_with_enough_clips():
    pitches = [1.0, 2, 3, 1, 2, 1, 2, 3]
    measures = pl.DataFrame(
        {"source": "s", "speaker": [*"aaabb", None, None, None], **dict.fromkeys(tables.VOICE_MEASURES, pitches)},
        strict=False,
    )
    assert relative_to_speaker(measures.with_columns(usual_voice=True), 3)["pitch_semitones_relative"].to_list() == [
        -1,
        0,
        1,
        *[None] * 5,
    ]


def test_a_shot_change_is_found_where_it_is_and_movement_is_none(tmp_path):
    sources = [
        "-f",
        "lavfi",
        "-i",
        "testsrc2=s=160x120:r=25:d=1.2",
        "-f",
        "lavfi",
        "-i",
        "smptebars=s=160x120:r=25:d=1",
    ]
    ffmpeg(*sources, "-filter_complex", "concat", "-pix_fmt", "yuv420p", tmp_path / "two.mp4")
    found = measure_frames(read_frames(tmp_path / "two.mp4"), None, 5)
    assert found["events"] == [{"kind": "shot_change", "start": 1.2, "end": 1.2}]
    assert found["measures"]["frozen_share"] == pytest.approx(25 / 55, abs=0.03)
    assert found["unmeasured"]["smile"] == "faces are turned off"


def test_blur_lowers_sharpness(tmp_path):
    ffmpeg("-i", SAMPLE / "media/clip-01.mp4", "-vf", "gblur=sigma=6", tmp_path / "soft.mp4")
    sharp, soft = (
        measure_frames(read_frames(path), None, 5)["measures"]
        for path in (SAMPLE / "media/clip-01.mp4", tmp_path / "soft.mp4")
    )
    assert "blurred picture" in visual_sentences(soft, [])
    assert "blurred picture" not in visual_sentences(sharp, [])


def test_only_the_main_faces_lasting_actions_are_named():
    def face(x, size, **shapes):
        resting = {name: 0.0 for names, _ in ACTIONS.values() for name in names}
        return Face(x, 0.5, size, resting | shapes, (0, 0, 0))

    smile, blink = {"mouthSmileLeft": 0.9, "mouthSmileRight": 0.9}, {"eyeBlinkLeft": 1, "eyeBlinkRight": 1}
    bystander = face(1.4, 0.1, jawOpen=0.9)
    sightings = [
        (n / 5, [bystander, face(0.5, 0.4, **(smile if 6 <= n < 10 else blink if n == 2 else {}))]) for n in range(15)
    ]
    found = Measured()
    describe_faces(found, sightings, [], 0.2, 3)
    assert visual_sentences(found.measures, found.events) == [
        "2 faces found, the main one in close-up",
        "head held still",
        "smile from 1.2 s to 2.0 s",
    ]


def test_the_real_face_model_sees_a_smile_only_where_there_is_one():
    model, videos = real("models/face_landmarker.task"), real("crema-d/VideoFlash")
    happy, sad = (
        measure_frames(read_frames(videos / f"1001_DFA_{emotion}_XX.flv"), model, 5)["measures"]
        for emotion in ("HAP", "SAD")
    )
    assert happy["face_share"] == sad["face_share"] == 1
    assert happy["smile"] > sad["smile"] + 0.2


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setattr(face_model, "user_cache_path", lambda _: tmp_path / "downloads")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as httpd:
        threading.Thread(target=httpd.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{httpd.server_port}/model"
        httpd.shutdown()


def test_the_face_model_is_downloaded_and_checked(server, tmp_path):
    (tmp_path / "model").write_bytes(real("models/face_landmarker.task").read_bytes())
    face_model.fetch_face_model(None, server)
    assert face_model.face_model_path(None).stat().st_size == 3_758_596


@pytest.mark.parametrize("served", [None, b"a login page"])
def test_a_face_model_that_cannot_be_had_names_every_remedy(server, tmp_path, served):
    if served:
        (tmp_path / "model").write_bytes(served)
    with pytest.raises(MachineError, match=r"127\.0\.0\.1.*models\.folder.*cues\.faces: false"):
        face_model.fetch_face_model(None, server)
    assert not face_model.face_model_path(None).exists()


def test_a_wrong_file_in_the_models_folder_is_refused(tmp_path):
    (tmp_path / face_model.NAME).write_text("something else")
    with pytest.raises(InputError, match="not the expected model"):
        face_model.fetch_face_model(tmp_path)
