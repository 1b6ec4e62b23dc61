"""What a media file holds, from its headers."""

import json
import re
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from curation.core.errors import ClipError
from curation.media.programs import address, run
from curation.media.truncation import is_cut_short, is_open_ended

MAX_FRAME_RATE = 60
MAX_PIXELS = 8192 * 4320
_PLAYLISTS = ("concat", "hls", "dash", "imf")
_BROADCAST = ("mpegts", "mpeg")  # streams with no index and no stated length
_TIMED = ("mov", "matroska", "flv", "mpegts")  # these say when each frame is shown, which a copy needs
_HDR_TRANSFERS = ("arib-std-b67", "smpte2084")  # HLG and PQ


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
    hdr: str | None  # its transfer curve
    plain: bool  # 8-bit 4:2:0 at a steady rate, with no frames hidden, and needing no turn, flip or stretch


@dataclass(frozen=True)
class Track:
    index: int
    channels: int
    layout: str
    language: str | None
    default: bool


@dataclass(frozen=True)
class Sound:
    tracks: tuple[Track, ...]
    rate: int
    clock: float
    open_ended: bool  # a file whose writer never came back to fill in its length
    container: str

    @property
    def channels(self) -> int:
        return sum(track.channels for track in self.tracks)


@dataclass(frozen=True)
class Media:
    duration: float
    picture: Picture | None
    sound: Sound | None
    cut_short: bool  # the file has lost its end, and `duration` may be just that of what is left


def probe(path: Path) -> Media:
    status = path.stat()
    if status.st_size == 0:
        raise ClipError("unreadable_media", "the file is empty")
    return _probe(path.absolute(), (status.st_size, status.st_mtime_ns, status.st_ctime_ns))


@lru_cache(maxsize=64)  # a long recording is asked about once for each of its clips
def _probe(path: Path, _state: tuple[int, ...]) -> Media:
    found = json.loads(_ffprobe(path, "-of", "json", "-show_format", "-show_streams"))
    container = found["format"]["format_name"].partition(",")[0]
    if container in _PLAYLISTS:
        raise ClipError("unreadable_media", "the file is a list of other files")
    start = float(found["format"].get("start_time", 0))
    streams = sorted(found["streams"], key=lambda stream: -stream["disposition"]["default"])
    pictures = [s for s in streams if s.get("width") and not s["disposition"]["attached_pic"]]
    # Phones add a spatial track that ffmpeg has no name for.
    sounds = [s for s in streams if s.get("channels") and int(s.get("sample_rate", 0)) and "codec_name" in s]
    if not pictures and not sounds:
        raise ClipError("unreadable_media", "the file holds neither picture nor sound")
    picture = _picture(pictures[0], start, container) if pictures else None
    duration = float(found["format"].get("duration", 0))
    # ffprobe only guesses the length of these from their bit rate. An MP3 that starts late has a header that states it.
    if not duration or container == "aac" or (container == "mp3" and not start):
        duration = _counted_end(path) - start
    elif container in _BROADCAST:
        _require_one_clock(path, (sounds or pictures)[0]["index"])
    sound = _sound(sounds, start, container, is_open_ended(path)) if sounds else None
    return Media(duration, picture, sound, is_cut_short(path, container))


def _ffprobe(path: Path, *options: str) -> str:
    command = ["ffprobe", "-v", "error", "-protocol_whitelist", "file", *options, address(path)]
    return run(command, "unreadable_media").decode(errors="replace")


def _packet_times(path: Path, *options: str) -> Any:
    """A row for each packet: when it is shown, when it is decoded, and how long it lasts. NaN where it does not say."""
    listed = _ffprobe(path, "-of", "csv", *options, "-show_entries", "packet=pts_time,dts_time,duration_time")
    rows = re.finditer(r"^packet,([^,]+),([^,]+),([^,\s]+)", listed.replace("N/A", "nan"), re.MULTILINE)
    return np.fromiter((float(time) for row in rows for time in row.groups()), float).reshape(-1, 3)


def _counted_end(path: Path) -> float:
    shown, _, lasts = _packet_times(path).T
    lasts = np.nan_to_num(lasts)
    return float(lasts.sum() if np.isnan(shown).all() else np.nanmax(shown + lasts))


def _require_one_clock(path: Path, stream: int) -> None:
    """Where such streams are joined end to end, a time names several moments and the stated length is one part's."""
    decoded = _packet_times(path, "-select_streams", str(stream))[:, 1]
    if (np.diff(decoded[~np.isnan(decoded)]) < -1).any():
        raise ClipError("broken_clock", "its time starts again partway; `ffmpeg -i FILE -c copy NEW.mkv` fixes that")


def _ratio(text: str | None) -> Fraction:
    top, _, bottom = (text or "0/0").replace(":", "/").partition("/")
    return Fraction(int(top), int(bottom)) if int(bottom) else Fraction(0)


def _frame_rate(nominal: Fraction, mean: Fraction) -> Fraction:
    # The nominal rate can be that of the fields, or with uneven frames the clock's (600, 90000).
    if mean and nominal > MAX_FRAME_RATE:
        return max(mean, Fraction(15))
    if mean and (nominal < 0.8 * mean or abs(nominal / mean - 2) < 0.01):
        return mean
    return nominal if 0 < nominal < 1000 else Fraction(30)


def _picture(stream: dict[str, Any], file_start: float, container: str) -> Picture:
    if stream["width"] * stream["height"] > MAX_PIXELS:
        raise ClipError("too_large", f"{stream['width']}x{stream['height']} pixels; the limit is 8192x4320")
    stretch = _ratio(stream.get("sample_aspect_ratio")) or Fraction(1)
    turns = [side["rotation"] for side in stream.get("side_data_list", []) if "rotation" in side]  # 0 for some flips
    width, height = round(stream["width"] * stretch), stream["height"]
    if round(sum(turns)) % 180 == 90:
        width, height = height, width
    mean = _ratio(stream.get("avg_frame_rate"))
    rate = _frame_rate(_ratio(stream.get("r_frame_rate")), mean)
    duration = float(stream["duration"]) if "duration" in stream else None
    # An editor that trims without encoding leaves the frames in, and a list of those to show.
    hides_frames = duration is not None and int(stream.get("nb_frames", 0)) > duration * rate + 1.5
    steady = abs(mean - rate) < 0.01 * rate and rate <= MAX_FRAME_RATE and container in _TIMED and not hides_frames
    hdr = stream["color_transfer"] if stream.get("color_transfer") in _HDR_TRANSFERS else None
    return Picture(
        index=stream["index"],
        codec=stream.get("codec_name", "unknown"),
        width=width,
        height=height,
        rate=min(rate, Fraction(MAX_FRAME_RATE)).limit_denominator(10_000),
        clock=file_start,
        lead=30 if container in _BROADCAST else 2 if "start_time" in stream else 1e6,  # a bare stream has no times
        offset=float(stream.get("start_time", file_start)) - file_start,
        duration=duration,
        interlaced=stream.get("field_order") in ("tt", "bb", "tb", "bt"),
        hdr=hdr,
        plain=stream.get("pix_fmt") in ("yuv420p", "yuvj420p") and steady and stretch == 1 and not (turns or hdr),
    )


def _sound(streams: list[dict[str, Any]], file_start: float, container: str, open_ended: bool) -> Sound:
    tracks = tuple(
        Track(
            stream["index"],
            stream["channels"],
            stream.get("channel_layout", ""),
            stream.get("tags", {}).get("language"),
            bool(stream["disposition"]["default"]),
        )
        for stream in sorted(streams, key=lambda stream: stream["index"])
    )
    return Sound(tracks, int(streams[0]["sample_rate"]), file_start, open_ended, container)
