"""Real ffmpeg, on footage whose frames carry their own number and whose sound clicks at known times."""

import json
import subprocess
from dataclasses import replace

import numpy as np
import pytest
import soundfile

from curation.core.digests import file_digest
from curation.core.engine.cache import Cache
from curation.core.errors import ClipError, MachineError
from curation.core.workspace.manifest import Variant
from curation.core.workspace.settings import SegmentSettings
from curation.media.clips import ClipStore, Recipe
from curation.media.programs import run
from curation.media.sound import read_wav
from helpers import SAMPLE, ffmpeg
from marked_footage import CLICK, H264, click_time, footage, frame_numbers


def streams(path):
    shown = subprocess.run(["ffprobe", "-v", "error", "-of", "json", "-show_streams", path], capture_output=True)
    return json.loads(shown.stdout)["streams"]


@pytest.mark.parametrize(
    ("name", "options", "rate"),
    [
        ("one keyframe.mp4", [*H264, "-g", "999"], "25"),
        ("ntsc.mkv", [*H264, "-c:a", "flac"], "30000/1001"),
        ("-old:1.avi", ["-q:v", "2", "-c:a", "pcm_s16le"], "25"),
        ("late clock.ts", [*H264, "-g", "12", "-c:a", "aac", "-output_ts_offset", "100"], "25"),
        ("one keyframe.ts", [*H264, "-g", "999", "-c:a", "aac"], "25"),
    ],
)
@pytest.mark.parametrize("start", [0.5, 2.93])
def test_cuts_are_frame_exact_with_the_sound_in_step(make, tmp_path, name, options, rate, start):
    source = footage(tmp_path / name, *options, rate=rate)
    make(source, (start, 3.9))
    fps = eval(rate)
    # An encoder's lead-in puts the first frame a little after the start of the file.
    offset = float(streams(f"file:{source}")[0]["start_time"]) - min(
        float(s["start_time"]) for s in streams(f"file:{source}")
    )
    expected = [n for n in range(200) if start <= offset + n / fps + 0.001 < 3.9]
    assert frame_numbers(make.mp4) == expected
    in_mp4 = np.frombuffer(ffmpeg("-i", make.mp4, "-ar", "16000", "-f", "f32le", "-"), np.float32)
    for samples in (read_wav(make.wav), in_mp4):
        assert click_time(samples) == pytest.approx(CLICK - expected[0] / fps, abs=0.005)
    assert [(s["codec_name"], s.get("pix_fmt")) for s in streams(make.mp4)] == [("h264", "yuv420p"), ("aac", None)]


def test_video_that_fits_is_copied_without_its_title(make, tmp_path):
    source = footage(tmp_path / "a.mp4", *H264, "-metadata", "title=angry take")
    assert make(source).copied
    assert len({ffmpeg("-i", path, "-an", "-c", "copy", "-f", "h264", "-") for path in (source, make.mp4)}) == 1
    assert b"angry" not in make.mp4.read_bytes()


@pytest.mark.parametrize(
    ("options", "size", "settings", "expected"),
    [
        (["-c:v", "libx264", "-pix_fmt", "yuv444p"], "129x65", {}, (128, 64)),
        ([*H264, "-vf", "setsar=2"], "128x64", {}, (256, 64)),
        (H264, "256x128", {"max_height": 64}, (128, 64)),
    ],
)
def test_video_that_does_not_fit_is_encoded(make, tmp_path, options, size, settings, expected):
    assert not make(footage(tmp_path / "a.mp4", *options, size=size), **settings).copied
    assert (streams(make.mp4)[0]["width"], streams(make.mp4)[0]["height"]) == expected


def test_sound_that_starts_late_stays_in_step(make, tmp_path):
    source = footage(tmp_path / "a.mkv", *H264, "-c:a", "flac")
    ffmpeg(
        "-i",
        source,
        "-itsoffset",
        "0.4",
        "-i",
        source,
        "-map",
        "0:v",
        "-map",
        "1:a",
        "-c",
        "copy",
        tmp_path / "late.mkv",
    )
    make(tmp_path / "late.mkv")
    assert click_time(read_wav(make.wav)) == pytest.approx(CLICK + 0.4, abs=0.005)


@pytest.mark.parametrize("layout", ["stereo|c0=c0|c1=-1*c0", "5.1|FC=c0", "5.1|FL=c0", "stereo|c1=c0"])
def test_no_channel_layout_loses_the_speech(make, tmp_path, layout):
    ffmpeg("-i", SAMPLE / "media/sound-only.flac", "-af", f"pan={layout}", tmp_path / "a.flac")
    made = make(tmp_path / "a.flac")
    assert (made.has_video, make.mp4.exists()) == (False, False)
    assert read_wav(make.wav).std() > 0.4 * soundfile.read(SAMPLE / "media/sound-only.flac")[0].std()


@pytest.mark.parametrize("options", [["-f", "wav"], ["-f", "mp3", "-q:a", "4"], ["-f", "ogg"], ["-f", "adts"]])
def test_sound_written_to_a_pipe_has_no_length_in_its_header_and_is_whole(make, tmp_path, options):
    source = SAMPLE / "media/sound-only.flac"
    (tmp_path / "piped.wav").write_bytes(ffmpeg("-i", source, *options, "-"))
    assert make(tmp_path / "piped.wav").duration == pytest.approx(soundfile.info(source).duration, abs=0.1)


def test_video_with_no_sound_track(make, tmp_path):
    assert not make(footage(tmp_path / "a.mp4", *H264, sound=False), (1, 2)).has_audio
    assert (frame_numbers(make.mp4), make.wav.exists()) == (list(range(25, 50)), False)


def test_variants(tmp_path):
    plain = Recipe("s", "clip-02.mp4", file_digest(SAMPLE / "media/clip-02.mp4"), None, None)

    def files(cache="cache", **variant):
        store = ClipStore(Cache(tmp_path / cache), {"s": SAMPLE / "media"}, SegmentSettings())
        return store.files(replace(plain, variant=Variant(**variant) if variant else None))

    clean, noisy = read_wav(files().audio), read_wav(files(noise_snr_db=5).audio)
    assert 20 * np.log10(clean.std() / (noisy - clean).std()) == pytest.approx(5, abs=0.7)
    assert files("another cache", noise_snr_db=5).sha256 == files(noise_snr_db=5).sha256
    assert (files(drop="video").video, files(drop="audio").audio) == (None, None)
    assert [stream["codec_type"] for stream in streams(files(drop="audio").video)] == ["video"]


@pytest.mark.parametrize(
    ("span", "settings", "reason"),
    [
        ((4, 9), {}, "span_outside_media"),
        ((2, 2), {}, "empty_span"),
        ((None, None), {"max_seconds": 3}, "over_length_limit"),
    ],
)
def test_impossible_spans(make, tmp_path, span, settings, reason):
    with pytest.raises(ClipError, match=reason):
        make(footage(tmp_path / "a.mp4", *H264), span, **settings)


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".wav", ".flac"])
@pytest.mark.parametrize("damage", ["empty", "text", "cut short"])
def test_a_damaged_file_is_never_passed_as_whole(make, tmp_path, suffix, damage):
    path = tmp_path / f"a{suffix}"
    ffmpeg("-i", SAMPLE / "uncut/conversation.mp4", "-t", "6", "-movflags", "+faststart", path)
    path.write_bytes(
        {"empty": b"", "text": b"<html>", "cut short": path.read_bytes()[: path.stat().st_size // 2]}[damage]
    )
    with pytest.raises(ClipError, match=r"unreadable_media|damaged_media") as verdict:
        make(path)
    assert str(tmp_path) not in verdict.value.detail
    assert not make.mp4.exists()


def test_a_full_disk_is_no_verdict_on_the_clip():
    with pytest.raises(MachineError, match="No space left"):
        run(
            ["ffmpeg", "-v", "error", "-y", "-f", "lavfi", "-i", "sine=d=9", "-f", "wav", "-xerror", "/dev/full"],
            "damaged_media",
        )
