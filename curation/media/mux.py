"""Put a picture and a sound together as an MP4 that every browser plays."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import ffmpeg

from curation.media.programs import address, open_input, run_ffmpeg
from curation.media.sound import SPEECH_RATE

_ENCODING = {"vcodec": "libx264", "pix_fmt": "yuv420p", "crf": 20, "preset": "veryfast", "threads": 1}


def mux_video(video: Path, audio: Path, out: Path) -> Path:
    """Any sound of the video's own is dropped."""
    return _mux(open_input(video).video, audio, out)


def mux_frames(frames: bytes, side: int, rate: int, audio: Path, out: Path) -> Path:
    """`frames` are square and in RGB."""
    return _mux(ffmpeg.input("pipe:", f="rawvideo", pix_fmt="rgb24", s=f"{side}x{side}", r=rate), audio, out, frames)


def plain_clip(seconds: float) -> tuple[bytes, bytes]:
    """A test picture as a silent MP4, and a tone as a WAV file."""
    with TemporaryDirectory() as folder:
        video, audio = Path(folder, "plain.mp4"), Path(folder, "plain.wav")
        run_ffmpeg(ffmpeg.input(f"testsrc=d={seconds}:r=5", f="lavfi").output(address(video), pix_fmt="yuv420p"))
        run_ffmpeg(ffmpeg.input(f"sine=d={seconds}:r={SPEECH_RATE}", f="lavfi").output(address(audio)))
        return video.read_bytes(), audio.read_bytes()


def _mux(picture: Any, audio: Path, out: Path, feed: bytes | None = None) -> Path:
    even = picture.filter("crop", "trunc(iw/2)*2", "trunc(ih/2)*2").filter("setpts", "PTS-STARTPTS")
    both = ffmpeg.output(even, open_input(audio).audio, address(out), acodec="aac", movflags="+faststart", **_ENCODING)
    run_ffmpeg(both, feed)
    return out
