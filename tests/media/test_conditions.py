"""Each change of sound and picture is as strong as it says, by a measure that does not share its code."""

import json
import re
import subprocess
from dataclasses import replace
from io import BytesIO

import numpy as np
import pytest
import soundfile
from pydantic import ValidationError
from scipy import signal
from scipy.ndimage import gaussian_filter

from curation import InputError, Stimulus
from curation.core.errors import ClipError
from curation.core.workspace.variant import Variant
from curation.media.conditions.declaration import CONDITIONS
from curation.media.conditions.variants import with_variant
from helpers import ffmpeg, real

RATE = 16_000


def sound(samples):
    return Stimulus(duration=len(samples) / RATE, seed=1).with_samples(samples)


def changed(stimulus, name, level=None):
    return CONDITIONS[name].apply(stimulus, level)


def heard(stimulus):
    return soundfile.read(BytesIO(stimulus.audio))[0]


def decibels(samples):
    """By ffmpeg's own meter."""
    meter = f"ffmpeg -f f64le -ar {RATE} -i - -af astats -f null -".split()
    said = subprocess.run(meter, input=samples.tobytes(), capture_output=True).stderr.decode()
    return float(re.search(r"RMS level dB: (\S+)", said)[1])


@pytest.fixture(scope="module")
def hiss():
    return sound(np.random.RandomState(0).standard_normal(2 * RATE) * 0.05)


@pytest.fixture(scope="module")
def film(tmp_path_factory, hiss):
    path = tmp_path_factory.mktemp("film") / "film.mp4"
    ffmpeg("-f", "lavfi", "-i", "testsrc2=s=160x120:r=25:d=2", "-pix_fmt", "yuv420p", path)
    return replace(hiss, video=path.read_bytes())


def frames(stimulus, tmp_path, size=(120, 160)):
    (tmp_path / "seen.mp4").write_bytes(stimulus.video)
    raw = ffmpeg("-i", tmp_path / "seen.mp4", "-f", "rawvideo", "-pix_fmt", "gray", "-")
    return np.frombuffer(raw, np.uint8).reshape(-1, *size).astype(float)


@pytest.mark.parametrize(("name", "ratio"), [("noise", 20), ("noise", 0), ("babble", 10)])
def test_what_is_added_has_the_stated_ratio(hiss, name, ratio):
    added = heard(changed(hiss, name, ratio)) - heard(hiss)
    assert decibels(heard(hiss)) - decibels(added) == pytest.approx(ratio, abs=0.1)
    assert changed(hiss, name, ratio) == changed(hiss, name, ratio) != changed(replace(hiss, seed=2), name, ratio)


def test_gain_silence_and_clipping(hiss):
    assert decibels(heard(changed(hiss, "gain"))) - decibels(heard(hiss)) == pytest.approx(-12, abs=0.05)
    assert changed(hiss, "gain", 40) is None
    assert not heard(changed(hiss, "muted")).any()
    padded = changed(hiss, "added_silence")
    assert (padded.duration, heard(padded).tolist()) == (3, [0] * 8000 + heard(hiss).tolist() + [0] * 8000)
    clipped = np.abs(heard(changed(hiss, "clipping")))
    assert np.mean(clipped == clipped.max()) == pytest.approx(0.01, abs=0.001)
    with pytest.raises(InputError, match="between 0 and 99"):
        changed(hiss, "clipping", 150)


def test_a_telephone_passes_its_band_and_a_codec_keeps_the_time(hiss):
    pitch, before = signal.welch(heard(hiss), RATE, nperseg=512)
    loss = 10 * np.log10(signal.welch(heard(changed(hiss, "telephone")), RATE, nperseg=512)[1] / before)
    assert np.abs(loss[(pitch > 700) & (pitch < 2200)]).max() < 1.5
    assert loss[((pitch > 50) & (pitch < 110)) | (pitch > 4500)].max() < -25
    errors = [decibels(heard(changed(hiss, "codec", rate)) - heard(hiss)) for rate in (16, 64)]
    assert decibels(heard(hiss)) > errors[0] > errors[1] + 3


@pytest.mark.parametrize("seconds", [0.3, 0.6])
def test_a_room_has_its_reverberation_time(seconds):
    """By Schroeder's backward integration of a click's answer, from -10 to -35 dB."""
    click = np.zeros(2 * RATE)
    click[0] = 0.9
    energy = np.cumsum(heard(changed(sound(click), "reverb", seconds))[::-1] ** 2)[::-1]
    decay = 10 * np.log10(energy / energy[0] + 1e-12)
    assert (np.argmax(decay < -35) - np.argmax(decay < -10)) / RATE * 60 / 25 == pytest.approx(seconds, rel=0.07)


def test_the_changes_of_the_picture(film, tmp_path):
    clean = frames(film, tmp_path)
    names = ["blind", "darkness", "compression", "fewer_frames", "added_silence"]
    black, dark, coded, held, padded = (frames(changed(film, name), tmp_path) for name in names)
    assert (black.shape, black.max()) == (clean.shape, 0)
    assert dark.mean() / clean.mean() == pytest.approx(0.5, abs=0.02)
    assert np.abs(coded - clean).mean() > 2
    assert (len(held), (np.abs(np.diff(held, axis=0)).mean(axis=(1, 2)) > 1).sum()) == (50, 1)
    assert len(padded) == pytest.approx(75, abs=1)
    blurred = frames(changed(film, "blur", 2), tmp_path)
    misses = {sigma: np.abs(blurred[0] - gaussian_filter(clean[0], sigma)).mean() for sigma in (1.2, 2.4, 4.8)}
    assert min(misses, key=misses.get) == 2.4


def test_a_hidden_face_is_not_found_again(tmp_path):
    source, path = sorted(real("crema-d/VideoFlash").glob("*.flv"))[0], tmp_path / "face.mp4"
    ffmpeg("-i", source, "-t", 1, "-an", "-pix_fmt", "yuv420p", path)
    clip = Stimulus(video=path.read_bytes(), duration=1, models_folder=real("models"))
    hidden = changed(clip, "hidden_face")
    assert hidden.video
    assert changed(hidden, "hidden_face") is None


def test_a_variant_names_any_condition_that_changes_media(film, tmp_path):
    variant = Variant.model_validate({"gain": -20, "telephone": True})
    assert variant.description == "the level changes by -20 dB, the sound comes through a telephone"
    assert Variant.stored(variant.model_dump_json(exclude_defaults=True)).conditions == {"gain": -20, "telephone": None}
    assert Variant.model_validate("reverb").changes == {"sound"}
    assert json.loads(Variant(noise_snr_db=5).model_dump_json(exclude_defaults=True)) == {"noise_snr_db": 5}
    assert Variant.model_validate({"clipping": 1}).conditions == {"clipping": 1}
    for wrong, message in [
        ({"telefone": True}, "telephone"),
        ({"rewording": True}, "no such"),
        ({"muted": 3}, "level"),
    ]:
        with pytest.raises(ValidationError, match=message):
            Variant.model_validate(wrong)

    clip = with_variant(film, variant)
    (tmp_path / "clip.mp4").write_bytes(clip.video)
    own = np.frombuffer(ffmpeg("-i", tmp_path / "clip.mp4", "-f", "f64le", "-"), np.float64)
    assert decibels(own) == pytest.approx(decibels(heard(clip)), abs=1)
    assert with_variant(film, Variant(drop="video")).video is None
    with pytest.raises(ClipError, match="nothing but audio"):
        with_variant(replace(film, video=None), Variant(drop="audio"))
