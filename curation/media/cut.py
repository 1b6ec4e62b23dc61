"""Make one playable clip: H.264/AAC MP4, and its sound as 16 kHz mono WAV."""

import math
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ffmpeg
import numpy as np

from curation.errors import ClipError
from curation.files import replacing
from curation.media.framing import crop_box
from curation.media.probe import Media, Picture, probe
from curation.media.programs import address, open_input, run_ffmpeg
from curation.media.sound import SPEECH_RATE, Samples, add_noise, decode_sound
from curation.workspace.manifest import Variant
from curation.workspace.settings import SegmentSettings

_SHORTEST = 0.05  # seconds; less holds neither a frame nor a pitch period to speak of
_SLACK = 0.3  # seconds by which headers and annotations may overstate a length
# Titles and chapter names can tell the label, and an encoder's name would change the bytes.
_BARE = {"map_metadata": -1, "map_chapters": -1, "fflags": "+bitexact", "flags": "+bitexact"}
_H264 = {"vcodec": "libx264", "preset": "veryfast", "crf": 20, "pix_fmt": "yuv420p", "threads": 1}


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
    variant: Variant | None = None,
    seed: int = 0,
    crop: str | None = None,
    channel: int | None = None,
) -> Cut:
    """Write the frames that begin within `span`, and the sound that goes with just those frames."""
    variant = variant or Variant()
    media = probe(source)
    start, seconds = _window(media, *span, settings.max_seconds)
    picture = media.picture
    copied = picture is not None and span == (None, None) and _fits(picture, settings) and not (variant.blur or crop)
    if picture and not copied:
        start, seconds = _snap_to_frames(picture, start, seconds)

    rate = media.sound.rate if media.sound and media.sound.rate in (16_000, 32_000, 44_100) else 48_000
    if variant.noise_snr_db is not None:
        rate = SPEECH_RATE  # so that the ratio holds in the sound that a model gets
    samples = (
        decode_sound(source, media.sound, start, seconds, rate, channel) if media.sound else np.zeros(0, np.float32)
    )
    if not picture:
        _require_length(len(samples) / rate, seconds)
        seconds = len(samples) / rate
    has_audio = len(samples) > 0 and variant.drop != "audio"
    has_video = picture is not None and variant.drop != "video"
    if not has_audio and not has_video:
        raise ClipError("nothing_left", f"the clip has nothing but {variant.drop}")
    heard_seconds = len(samples) / rate
    samples = np.pad(samples, (0, max(0, round(seconds * rate) - len(samples))))
    if has_audio and variant.noise_snr_db is not None:
        samples = add_noise(samples, variant.noise_snr_db, seed)

    with ExitStack() as stack:
        sound = [ffmpeg.input("pipe:", f="f32le", ar=rate, ac=1).audio] if has_audio else []
        outputs = [s.output(address(stack.enter_context(replacing(wav))), ar=SPEECH_RATE, **_BARE) for s in sound]
        if picture and has_video:
            scratch = stack.enter_context(replacing(mp4))
            options = {"acodec": "aac", "audio_bitrate": "96k", "movflags": "+faststart", **_BARE}
            if copied:
                stream = open_input(source, itsoffset=f"{-picture.clock - picture.offset:.6f}")[str(picture.index)]
                outputs.append(ffmpeg.output(stream, *sound, address(scratch), vcodec="copy", **options))
                outputs.append(stream.output("-", f="null"))  # copying alone would pass damaged frames on
            else:
                frames = _frames(source, picture, start, seconds, settings.max_height, variant.blur, crop)
                outputs.append(ffmpeg.output(frames, *sound, address(scratch), r=str(picture.rate), **_H264, **options))
        run_ffmpeg(ffmpeg.merge_outputs(*outputs), _bytes(samples) if has_audio else None)
        if has_video:
            written = probe(scratch).picture
            if written is None:
                raise ClipError("damaged_media", "no frame could be decoded")
            _require_length(max(written.duration or 0, heard_seconds), seconds)
    return Cut(round(seconds, 3), has_video, has_audio, copied and has_video)


def _window(media: Media, start: float | None, end: float | None, limit: float) -> tuple[float, float]:
    start = start or 0.0
    end = media.duration if end is None else end
    if end > media.duration + _SLACK or start > media.duration:
        raise ClipError("span_outside_media", f"{start:g} s to {end:g} s of a {media.duration:.2f} s recording")
    seconds = min(end, media.duration) - start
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


def _frames(
    source: Path, picture: Picture, start: float, seconds: float, max_height: int, blur: float | None, crop: str | None
) -> Any:
    # Seek early by whole frames and count from there: a seek alone is not exact in every container.
    lead = min(math.floor(start * picture.rate), round(picture.lead * picture.rate))
    seek = start - float(lead / picture.rate)
    stream = open_input(source, **({"ss": f"{seek:.6f}"} if seek * picture.rate >= 1 else {}))[str(picture.index)]
    stream = stream.setpts(f"PTS-({picture.clock + seek:.6f})/TB")
    if picture.interlaced:
        stream = stream.filter("yadif")
    left, top, *size = crop_box(crop, picture.width, picture.height)
    if crop:
        across, down = f"iw/{picture.width}", f"ih/{picture.height}"  # its pixels may not be square yet
        stream = stream.filter("crop", f"{size[0]}*{across}", f"{size[1]}*{down}", f"{left}*{across}", f"{top}*{down}")
    shrink = min(1.0, max_height / size[1])
    width, height = (max(2, int(side * shrink) // 2 * 2) for side in size)
    stream = (
        stream.filter("fps", fps=str(picture.rate), start_time=0)
        .trim(start_frame=lead, end_frame=lead + round(seconds * picture.rate))
        .setpts("PTS-STARTPTS")
        .filter("scale", width, height)
        .filter("setsar", 1)
    )
    return stream.filter("gblur", sigma=blur * height / 100) if blur else stream


def _require_length(decoded: float, expected: float) -> None:
    if decoded < _SHORTEST or decoded < expected - _SLACK:
        raise ClipError("damaged_media", f"only {decoded:.2f} s of {expected:.2f} s could be decoded")


def _bytes(samples: Samples) -> bytes:
    return samples.astype("<f4").tobytes()
