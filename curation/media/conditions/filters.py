"""Pass a clip that is held in memory through ffmpeg."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import ffmpeg
import numpy as np

from curation.core.errors import ClipError
from curation.media.probe import probe
from curation.media.programs import address, open_input, run_ffmpeg
from curation.media.sound import SPEECH_RATE, Samples

# Titles can tell the label, and an encoder's name would change the bytes.
_BARE = {"map_metadata": -1, "fflags": "+bitexact", "flags": "+bitexact", "threads": 1}
_H264 = {"vcodec": "libx264", "preset": "veryfast", "crf": 20, "pix_fmt": "yuv420p", "movflags": "+faststart"}
_RAW = {"f": "f32le", "ar": SPEECH_RATE, "ac": 1}


def filtered_sound(samples: Samples, filters: str, encoding: dict[str, Any]) -> Samples:
    """It keeps its length."""
    with TemporaryDirectory() as folder:
        stored = Path(folder, "sound.mov")  # a container that notes a codec's delay
        graph = ffmpeg.input("pipe:", **_RAW).output(address(stored), af=filters, **{"acodec": "pcm_f32le", **encoding})
        run_ffmpeg(graph, samples.astype("<f4").tobytes())
        decoded = np.frombuffer(run_ffmpeg(open_input(stored).output("pipe:", **_RAW)), "<f4")[: len(samples)]
    return np.pad(decoded, (0, len(samples) - len(decoded)))


def filtered_picture(video: bytes, filters: str, encoding: dict[str, Any]) -> bytes:
    """It has no sound."""
    with TemporaryDirectory() as folder:
        given, changed = Path(folder, "given.mp4"), Path(folder, "changed.mp4")
        given.write_bytes(video)
        run_ffmpeg(open_input(given).video.output(address(changed), vf=filters, **_BARE, **_H264 | encoding))
        return changed.read_bytes()


def with_soundtrack(video: bytes, audio: bytes | None) -> bytes:
    """The same picture, with this sound in place of its own."""
    with TemporaryDirectory() as folder:
        picture, sound, both = (Path(folder, name) for name in ("picture.mp4", "sound.wav", "both.mp4"))
        picture.write_bytes(video)
        sound.write_bytes(audio or b"")
        streams = [open_input(picture).video, *([open_input(sound).audio] if audio else [])]
        options = {"vcodec": "copy", "acodec": "aac", "audio_bitrate": "96k", "movflags": "+faststart"}
        run_ffmpeg(ffmpeg.output(*streams, address(both), **options, **_BARE))
        return both.read_bytes()


def picture_size(video: bytes) -> tuple[int, int]:
    """Its width and height."""
    with TemporaryDirectory() as folder:
        Path(folder, "given.mp4").write_bytes(video)
        picture = probe(Path(folder, "given.mp4")).picture
    if not picture:
        raise ClipError("damaged_media", "the video has no picture")
    return picture.width, picture.height
