"""Files as phones, cameras, editors and failing disks leave them."""

import struct
import subprocess

import numpy as np
import pytest
import soundfile

from curation.core.digests import file_digest
from curation.core.engine.cache import Cache
from curation.core.errors import ClipError
from curation.core.workspace.settings import SegmentSettings
from curation.media.clips import ClipStore, Recipe
from curation.media.frames import read_frames
from curation.media.sound import read_wav
from helpers import ffmpeg
from marked_footage import CLICK, H264, click_time, footage, frame_numbers

HISS = ["-filter_complex", "anoisesrc=d=5:a=0.02:seed=1[n];[0:a][n]amix=normalize=0"]  # gives the sound some bytes


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    return footage(tmp_path_factory.mktemp("odd") / "base.mkv", *H264, "-g", "25", "-sc_threshold", "0", "-c:a", "flac")


def first_frame(mp4):
    return next(read_frames(mp4))[1].astype(int)


@pytest.mark.parametrize(
    ("matrix", "shape", "corner"),
    [((0, 1, -1, 0), (128, 64), (0, -1)), ((-1, 0, 0, 1), (64, 128), (0, -1)), ((1, 0, 0, -1), (64, 128), (-1, 0))],
    ids=["turned", "mirrored", "flipped"],
)
def test_a_phones_picture_comes_out_upright_and_is_cropped_as_it_is_seen(make, tmp_path, matrix, shape, corner):
    path = tmp_path / "phone.mp4"
    ffmpeg("-f", "lavfi", "-i", "color=black:128x64:d=0.2,drawbox=0:0:32:16:white:fill", *H264, path)
    content = bytearray(path.read_bytes())
    at = content.index(b"tkhd") + 44
    content[at : at + 20] = struct.pack(">5i", *(value << 16 for value in (*matrix[:2], 0, *matrix[2:])))
    path.write_bytes(content)
    make(path)
    frame = first_frame(make.mp4)[..., 0]
    lit = [(y, x) for y in (0, -1) for x in (0, -1) if frame[y, x] > 128]
    assert (frame.shape, lit) == (shape, [corner])
    make(path, crop="0.5,0,0.5,1")
    frame = first_frame(make.mp4)[..., 0]
    assert (frame.shape, frame.max() > 128) == ((shape[0], shape[1] // 2), corner[1] == -1)


@pytest.mark.parametrize("curve", ["arib-std-b67", "smpte2084"])
def test_hdr_keeps_its_colours(make, tmp_path, curve):
    to_hdr = f"format=gbrp,zscale=tin=bt709:pin=bt709:min=gbr:rin=pc:t={curve}:p=bt2020:m=bt2020nc:r=tv:npl=203"
    skin = ["-f", "lavfi", "-i", "color=0xB07050:64x64:d=0.2,format=rgb24", "-vf", f"{to_hdr},format=yuv420p10le"]
    tags = ["-color_trc", curve, "-color_primaries", "bt2020", "-colorspace", "bt2020nc"]
    ffmpeg(*skin, "-c:v", "ffv1", *tags, tmp_path / "hdr.mkv")
    make(tmp_path / "hdr.mkv")
    shown = ffmpeg("-i", make.mp4, "-frames:v", "1", "-f", "rawvideo", "-pix_fmt", "rgb24", "-")
    assert list(shown[:3]) == pytest.approx([0xB0, 0x70, 0x50], abs=8)


def test_frames_that_an_edit_list_hides_stay_hidden(make, base, tmp_path):
    ffmpeg("-i", base, "-c:v", "copy", tmp_path / "whole.mp4")
    ffmpeg("-ss", "2.6", "-i", tmp_path / "whole.mp4", "-c", "copy", tmp_path / "trimmed.mp4")
    make(tmp_path / "trimmed.mp4")
    assert frame_numbers(make.mp4) == list(range(65, 125))
    assert click_time(read_wav(make.wav)) == pytest.approx(CLICK - 2.6, abs=0.005)


def test_with_uneven_frames_the_one_on_show_is_the_one_that_is_cut(make, base, tmp_path):
    ffmpeg("-i", base, "-vf", r"select=lt(n\,3)+gt(n\,84)", "-vsync", "vfr", *H264, tmp_path / "screen.mp4")
    make(tmp_path / "screen.mp4", (3.0, 3.6))
    assert frame_numbers(make.mp4) == [2] * 10 + list(range(85, 90))
    assert click_time(read_wav(make.wav)) == pytest.approx(CLICK - 3, abs=0.005)


def test_a_bare_stream_that_changes_size_partway(make, base, tmp_path):
    parts = [
        ffmpeg("-ss", start, "-i", base, "-t", "2", "-s", size, *H264, "-bf", "0", "-f", "h264", "-")
        for start, size in ((0, "128x64"), (2, "256x128"))
    ]
    (tmp_path / "call.mp4").write_bytes(b"".join(parts))
    make(tmp_path / "call.mp4", (1.6, 2.4))
    assert frame_numbers(make.mp4) == list(range(40, 60))


def test_a_dvd_stream_is_cut_partway_with_the_sound_in_step(make, base, tmp_path):
    ffmpeg("-i", base, "-q:v", "2", tmp_path / "a.vob")
    make(tmp_path / "a.vob", (2.93, 3.6))
    assert click_time(read_wav(make.wav)) == pytest.approx(CLICK - frame_numbers(make.mp4)[0] / 25, abs=0.015)


def test_a_span_after_the_picture_has_ended_is_sound_alone(make, base, tmp_path):
    ffmpeg("-i", base, "-vf", "trim=end=2", *H264, tmp_path / "a.mp4")
    made = make(tmp_path / "a.mp4", (3, 4))
    assert (made.has_video, click_time(read_wav(make.wav))) == (False, pytest.approx(CLICK - 3, abs=0.005))


@pytest.mark.parametrize(("empty", "channel"), [("mono", 2), ("stereo", 3)])
def test_an_empty_first_track_is_passed_over_and_channels_count_on(make, base, tmp_path, empty, channel):
    path = tmp_path / "camera.m4a"
    ffmpeg("-f", "lavfi", "-i", f"anullsrc=d=5:cl={empty}", "-i", base, "-map", "0", "-map", "1:a", path)
    for chosen in (None, channel):
        make(path, channel=chosen)
        assert click_time(read_wav(make.wav)) == pytest.approx(CLICK, abs=0.005)
    with pytest.raises(ClipError, match="no_such_channel"):
        make(path, channel=channel + 1)


@pytest.mark.parametrize("count", [2, 4, 10])
def test_a_channel_is_taken_as_it_is_whatever_the_layout(make, tmp_path, count):
    channels = np.random.RandomState(0).randint(-9000, 9000, (8000, count)).astype(np.int16)
    soundfile.write(tmp_path / "a.wav", channels, 16_000, format="WAVEX")
    make(tmp_path / "a.wav", channel=count)
    assert np.array_equal(read_wav(make.wav) * 32768, channels[:, -1])


@pytest.mark.parametrize(("rate", "subtype", "peak"), [(16_000, "PCM_16", 0.5), (44_100, "FLOAT", 900)])
def test_a_plain_wav_needs_no_ffmpeg_and_is_not_clipped(make, tmp_path, monkeypatch, rate, subtype, peak):
    soundfile.write(tmp_path / "a.wav", peak * np.sin(2 * np.pi * 440 * np.arange(rate) / rate), rate, subtype)
    monkeypatch.delattr(subprocess, "run")
    assert make(tmp_path / "a.wav", (0.25, 0.75)).duration == 0.5
    expected = min(peak, 1) * np.sin(2 * np.pi * 440 * (0.25 + np.arange(8000) / 16_000))
    assert read_wav(make.wav)[50:-50] == pytest.approx(expected[50:-50], abs=0.01)


@pytest.mark.parametrize(
    ("suffix", "damage"),
    [(suffix, "hole") for suffix in (".mkv", ".opus", ".flv", ".wmv")]
    + [(suffix, "lost end") for suffix in (".avi", ".ts", ".mp3", ".ogg", ".wav")],
)
def test_damage_that_ffmpeg_passes_over_is_found(make, base, tmp_path, suffix, damage):
    path = tmp_path / f"a{suffix}"
    ffmpeg("-i", base, *HISS, *["-vn"] * (suffix == ".ogg"), path)
    content = path.read_bytes()
    kept = len(content) * 6 // 10 // 4096 * 4096 + 78  # for a WAV file, just where ffmpeg would read its next packet
    path.write_bytes(content[:kept] + (bytes(4000) + content[kept + 4000 :] if damage == "hole" else b""))
    with pytest.raises(ClipError, match="damaged_media"):
        make(path)
    if suffix in (".avi", ".wav"):
        assert make(path, (0.4, 1.4)).duration == 1


def test_streams_joined_end_to_end_and_playlists_get_their_own_reasons(make, base, tmp_path):
    (tmp_path / "joined.ts").write_bytes(2 * ffmpeg("-i", base, "-c:v", "copy", "-f", "mpegts", "-"))
    with pytest.raises(ClipError, match="broken_clock"):
        make(tmp_path / "joined.ts")
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile joined.ts\n")
    with pytest.raises(ClipError, match="a list of other files"):
        make(tmp_path / "list.mp4")


def test_a_picture_over_the_limit_is_refused_from_its_header(make, tmp_path):
    (tmp_path / "huge.mp4").write_bytes(b"YUV4MPEG2 W9000 H5000 F25:1 Ip A1:1 C420jpeg\n")
    with pytest.raises(ClipError, match="too_large: 9000x5000"):
        make(tmp_path / "huge.mp4")


def test_cached_clips_that_are_gone_or_damaged_are_cut_again(tmp_path, in_this_process):
    soundfile.write(tmp_path / "a.wav", np.random.RandomState(0).randn(16_000, 2) / 9, 16_000)
    store = ClipStore(Cache(tmp_path / "cache"), {"s": tmp_path}, SegmentSettings())
    recipes = [Recipe("s", "a.wav", file_digest(tmp_path / "a.wav"), None, None, channel=channel) for channel in (1, 2)]
    store.make_all(recipes, 1)
    gone, damaged = paths = [store.sound(recipe) for recipe in recipes]
    before = [path.read_bytes() for path in paths]
    gone.unlink()
    damaged.write_bytes(before[0])
    store.restore(recipes, 1)
    assert [path.read_bytes() for path in paths] == before
    assert before[0] != before[1]


@pytest.mark.parametrize(
    ("riff", "data"), [(36, 0), (0, 0), (8, 0), (None, 0), (2**32 - 1, 2**32 - 1), (None, 2**32 - 1), (36, 2**31 - 1)]
)
@pytest.mark.parametrize("subtype", ["PCM_16", "FLOAT"])  # the second has more chunks before its samples
def test_a_wav_whose_length_was_never_filled_in_is_read_to_its_end(make, tmp_path, riff, data, subtype):
    path, tone = tmp_path / "a.wav", np.sin(np.arange(20_800) / 9) / 2
    soundfile.write(path, tone, 16_000, subtype)
    content = bytearray(path.read_bytes())
    struct.pack_into("<I", content, 4, len(content) - 8 if riff is None else riff)
    struct.pack_into("<I", content, content.index(b"data") + 4, data)
    path.write_bytes(content)
    assert make(path).duration == 1.3
    assert read_wav(make.wav) == pytest.approx(tone, abs=0.001)


@pytest.mark.parametrize("kind", ["never", "always"], ids=["riff", "rf64"])
def test_a_wav_that_was_written_to_a_pipe_is_cut_anywhere(make, tmp_path, kind):
    (tmp_path / "a.wav").write_bytes(ffmpeg("-f", "lavfi", "-i", "sine=d=2.3:r=16000", "-rf64", kind, "-f", "wav", "-"))
    assert [make(tmp_path / "a.wav", span).duration for span in ((None, None), (1.5, 2))] == [2.3, 0.5]
