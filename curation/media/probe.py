"""What a media file holds, from its headers."""

import json
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

from curation.errors import ClipError
from curation.media.programs import address, run

MAX_FRAME_RATE = 60
MAX_PIXELS = 8192 * 4320


@dataclass(frozen=True)
class Picture:
    index: int
    codec: str
    width: int  # as displayed: upright, with square pixels
    height: int
    rate: Fraction
    clock: float  # the file's own timestamp at its start
    lead: float  # seconds by which to seek early, to be sure of passing a keyframe
    offset: float  # of the first frame, from the start of the file
    duration: float | None
    interlaced: bool
    plain: bool  # 8-bit 4:2:0 at a steady rate, needing no rotation or stretch


@dataclass(frozen=True)
class Sound:
    index: int
    rate: int
    channels: int
    layout: str
    clock: float
    open_ended: bool  # a WAV whose writer never came back to fill in its length


@dataclass(frozen=True)
class Media:
    duration: float
    picture: Picture | None
    sound: Sound | None


def probe(path: Path) -> Media:
    if path.stat().st_size == 0:
        raise ClipError("unreadable_media", "the file is empty")
    found = _ffprobe(path, "-show_format", "-show_streams")
    start = float(found["format"].get("start_time", 0))
    streams = sorted(found["streams"], key=lambda stream: -stream["disposition"]["default"])
    pictures = [s for s in streams if s.get("width") and not s["disposition"]["attached_pic"]]
    sounds = [s for s in streams if s.get("channels") and int(s.get("sample_rate", 0))]
    if not pictures and not sounds:
        raise ClipError("unreadable_media", "the file holds neither picture nor sound")
    stated, container = found["format"].get("duration"), found["format"]["format_name"]
    # Without an index, ffprobe only guesses the length of these from their bit rate.
    guessed = container in ("mp3", "aac")
    return Media(
        duration=float(stated) if stated and not guessed else _counted_duration(path) - start,
        picture=_picture(pictures[0], start, container) if pictures else None,
        sound=_sound(sounds[0], start, container == "wav" and _is_open_ended(path)) if sounds else None,
    )


def _ffprobe(path: Path, *options: str) -> Any:
    command = ["ffprobe", "-v", "error", "-protocol_whitelist", "file", "-of", "json", *options, address(path)]
    return json.loads(run(command, "unreadable_media").decode(errors="replace"))


def _counted_duration(path: Path) -> float:
    packets = _ffprobe(path, "-show_entries", "packet=pts_time,duration_time").get("packets", [])
    return max((float(p.get("pts_time", 0)) + float(p.get("duration_time", 0)) for p in packets), default=0.0)


def _ratio(text: str | None) -> Fraction:
    top, _, bottom = (text or "0/0").replace(":", "/").partition("/")
    return Fraction(int(top), int(bottom)) if int(bottom) else Fraction(0)


def _picture(stream: dict[str, Any], file_start: float, container: str) -> Picture:
    if stream["width"] * stream["height"] > MAX_PIXELS:
        raise ClipError("too_large", f"{stream['width']}x{stream['height']} pixels; the limit is 8192x4320")
    stretch = _ratio(stream.get("sample_aspect_ratio")) or Fraction(1)
    rotation = round(sum(side.get("rotation", 0) for side in stream.get("side_data_list", []))) % 360
    width, height = round(stream["width"] * stretch), stream["height"]
    if rotation in (90, 270):
        width, height = height, width
    nominal, mean = _ratio(stream.get("r_frame_rate")), _ratio(stream.get("avg_frame_rate"))
    # With uneven frames the nominal rate can be the clock's (600, 90000) rather than the camera's.
    rate = (mean if mean and not 0.8 < nominal / mean < 1.25 else nominal) or Fraction(25)
    steady = abs(mean - rate) < 0.01 * rate and rate <= MAX_FRAME_RATE
    return Picture(
        index=stream["index"],
        codec=stream.get("codec_name", "unknown"),
        width=width,
        height=height,
        rate=min(rate, Fraction(MAX_FRAME_RATE)).limit_denominator(10_000),
        clock=file_start,
        lead=30 if container in ("mpegts", "mpeg") else 2,  # these have no index of keyframes
        offset=float(stream.get("start_time", file_start)) - file_start,
        duration=float(stream["duration"]) if "duration" in stream else None,
        interlaced=stream.get("field_order") in ("tt", "bb", "tb", "bt"),
        plain=stream.get("pix_fmt") in ("yuv420p", "yuvj420p") and steady and stretch == 1 and not rotation,
    )


def _sound(stream: dict[str, Any], file_start: float, open_ended: bool) -> Sound:
    rate, layout = int(stream["sample_rate"]), stream.get("channel_layout", "")
    return Sound(stream["index"], rate, stream["channels"], layout, file_start, open_ended)


def _is_open_ended(wav: Path) -> bool:
    with wav.open("rb") as file:
        stated = int.from_bytes(file.read(8)[4:], "little")
    return stated == 0 or stated >= 0x7FFF0000 > wav.stat().st_size
