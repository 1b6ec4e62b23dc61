"""Make one playable clip: H.264/AAC MP4, and its sound as 16 kHz mono WAV."""

import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ffmpeg
import numpy as np

from curation.core.errors import ClipError
from curation.core.files import replacing
from curation.core.workspace.settings import SegmentSettings
from curation.media.crop import crop_box
from curation.media.probe import Picture, probe
from curation.media.programs import address, open_input, run_ffmpeg
from curation.media.sound import (
    SPEECH_RATE,
    Samples,
    decode_sound,
    one_channel,
    plain_duration,
    read_plain_sound,
    to_speech_rate,
    write_wav,
)

_SHORTEST = 0.05  # seconds; less holds neither a frame nor a pitch period to speak of
_SLACK = 0.3  # seconds by which headers and annotations may overstate a length
# Titles and chapter names can tell the label, and an encoder's name would change the bytes.
_BARE = {"map_metadata": -1, "map_chapters": -1, "fflags": "+bitexact", "flags": "+bitexact"}
_H264 = {"vcodec": "libx264", "preset": "veryfast", "crf": 20, "pix_fmt": "yuv420p", "threads": 1}
_AAC = {"acodec": "aac", "audio_bitrate": "96k", "aac_coder": "fast"}
_UNFILTERED = {"skip_loop_filter": "all"}  # damage shows in the bit stream; the frames themselves are thrown away


@dataclass(frozen=True)
class Cut:
    duration: float
    has_video: bool
    has_audio: bool
    copied: bool


def cut(
    source: Path,
    span: tuple[float | None, float | None],
    mp4: Path,
    wav: Path,
    settings: SegmentSettings,
    crop: str | None = None,
    channel: int | None = None,
) -> Cut:
    """Write the frames that begin within `span`, and the sound that goes with just those frames."""
    if (duration := plain_duration(source)) is not None:
        start, seconds = _window(duration, *span, settings.max_seconds)
        channels, rate = read_plain_sound(source, start, seconds)
        return _cut_sound(one_channel(channels, channel), rate, seconds, wav)

    media = probe(source)
    if media.cut_short and (span[1] is None or span[1] > media.duration):
        raise ClipError("damaged_media", "the file has lost its end")
    start, seconds = _window(media.duration, *span, settings.max_seconds)
    picture, sound = media.picture, media.sound
    # How much picture there should be, where the file says: one track may go on after another has ended.
    shown = min(seconds, picture.offset + picture.duration - start) if picture and picture.duration else None
    if sound and shown is not None and shown <= 0:
        picture = None
    copied = picture is not None and span == (None, None) and _fits(picture, settings) and not crop
    if picture and not copied:
        start, seconds = _snap_to_frames(picture, start, seconds)

    rate = sound.rate if sound and sound.rate in (16_000, 32_000, 44_100) else 48_000
    if not picture:
        rate = SPEECH_RATE
    samples = decode_sound(source, sound, start, seconds, rate, channel) if sound else np.zeros(0, np.float32)
    if not picture:
        return _cut_sound(samples, rate, seconds, wav)

    has_audio, heard = len(samples) > 0, len(samples) / rate
    samples = np.pad(samples, (0, max(0, round(seconds * rate) - len(samples))))
    frames = None if copied else _frames(source, picture, start, seconds, settings.max_height, crop)
    with replacing(mp4) as scratch:
        written = _write_video(source, picture, frames, samples if has_audio else None, rate, scratch)
        if not written:
            raise ClipError("damaged_media", "no frame could be decoded")
        _require_length(max(written, heard), seconds)
        if shown and picture.plain:  # elsewhere the last frame may be meant to stay
            _require_length(written, shown)
    if has_audio:
        write_wav(wav, to_speech_rate(samples, rate))
    return Cut(round(seconds, 3), True, has_audio, copied)


def _cut_sound(samples: Samples, rate: int, seconds: float, wav: Path) -> Cut:
    _require_length(len(samples) / rate, seconds)
    write_wav(wav, to_speech_rate(samples, rate))
    return Cut(round(len(samples) / rate, 3), False, True, False)


def _write_video(source: Path, picture: Picture, frames: Any, samples: Samples | None, rate: int, mp4: Path) -> float:
    """Encode `frames`, or with none copy the picture as it is. Gives the seconds of picture that were written."""
    sound = [] if samples is None else [ffmpeg.input("pipe:", f="f32le", ar=rate, ac=1).audio]
    options = {**_AAC, "movflags": "+faststart", **_BARE}
    if frames is None:
        shift = f"{-picture.clock - picture.offset:.6f}"
        stream = open_input(source, itsoffset=shift, **_UNFILTERED)[str(picture.index)]
        copy = ffmpeg.output(stream, *sound, address(mp4), vcodec="copy", **options)
        graph = ffmpeg.merge_outputs(copy, stream.output("-", f="null"))  # copying alone would pass damaged frames on
    else:
        graph = ffmpeg.output(frames, *sound, address(mp4), r=str(picture.rate), **_H264, **options)
    feed = None if samples is None else samples.astype("<f4").tobytes()
    counts = re.findall(rb"(?m)^frame=(\d+)", run_ffmpeg(graph.global_args("-progress", "pipe:"), feed))
    return float(int(counts[-1]) / picture.rate) if counts else 0.0


def _window(duration: float, start: float | None, end: float | None, limit: float) -> tuple[float, float]:
    start = start or 0.0
    end = duration if end is None else end
    if end > duration + _SLACK or start > duration:
        raise ClipError("span_outside_media", f"{start:g} s to {end:g} s of a {duration:.2f} s recording")
    seconds = min(end, duration) - start
    if seconds < _SHORTEST:
        raise ClipError("empty_span", f"{max(seconds, 0):.3f} s long")
    if seconds > limit:
        raise ClipError("over_length_limit", f"{seconds:.1f} s; segment.max_seconds is {limit:g}")
    return start, seconds


def _fits(picture: Picture, settings: SegmentSettings) -> bool:
    browser_ready = picture.codec == "h264" and picture.plain and not picture.interlaced
    return browser_ready and picture.height <= settings.max_height and abs(picture.offset) * picture.rate < 0.5


def _snap_to_frames(picture: Picture, start: float, seconds: float) -> tuple[float, float]:
    # A time rounded to the millisecond still names the frame that begins there.
    first, last = (math.ceil((time - picture.offset - 0.001) * picture.rate) for time in (start, start + seconds))
    return max(0.0, picture.offset + float(first / picture.rate)), float(max(last - first, 1) / picture.rate)


def _frames(source: Path, picture: Picture, start: float, seconds: float, max_height: int, crop: str | None) -> Any:
    shrink = min(1.0, max_height / crop_box(crop, picture.width, picture.height)[3])
    whole = [max(2, int(side * shrink) // 2 * 2) for side in (picture.width, picture.height)]
    left, top, width, height = (side // 2 * 2 for side in crop_box(crop, whole[0], whole[1]))
    stream = steady_frames(source, picture, start, seconds).filter("scale", *whole).filter("setsar", 1)
    if crop:
        stream = stream.filter("crop", width, height, left, top)
    if picture.hdr:
        # Shown as it is, HDR is pale and grey. Its paper white, 203 cd/m², becomes white, and highlights roll off.
        stream = (
            stream.filter("zscale", tin=picture.hdr, pin="bt2020", min="bt2020nc", t="linear", p="bt709", npl=203)
            .filter("format", "gbrpf32le")
            .filter("tonemap", "mobius", param=0.6, desat=0, peak=5)
            .filter("zscale", t="bt709", m="bt709", r="tv")
        )
    return stream


def steady_frames(source: Path, picture: Picture, start: float, seconds: float, **options: Any) -> Any:
    """An ffmpeg stream of the upright frames from `start`, at the picture's rate."""
    # Seek early by whole frames and count from there: a seek alone is not exact in every container.
    lead = min(math.floor(start * picture.rate), round(picture.lead * picture.rate))
    seek = start - float(lead / picture.rate)
    if seek * picture.rate >= 1:
        # With uneven frames, the one that is on show may have begun long before.
        options |= {"ss": f"{seek:.6f}", "noaccurate_seek": None}
    # A call's picture changes size with the connection, and new filters would count the frames anew.
    stream = open_input(source, reinit_filter=0, **options)[str(picture.index)]
    stream = stream.setpts(f"PTS-({picture.clock + seek:.6f})/TB")
    if picture.interlaced:
        stream = stream.filter("yadif")
    return (
        stream.filter("fps", fps=str(picture.rate), start_time=0)
        .trim(start_frame=lead, end_frame=lead + round(seconds * picture.rate))
        .setpts("PTS-STARTPTS")
    )


def _require_length(decoded: float, expected: float) -> None:
    if decoded < _SHORTEST or decoded < expected - _SLACK:
        raise ClipError("damaged_media", f"only {decoded:.2f} s of {expected:.2f} s could be decoded")
