"""Compact signatures of a clip's sound and picture that survive encoding again, rescaling and trimming."""

from base64 import b64encode
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from curation.core.engine.jobs import StepResult
from curation.media.sound import SPEECH_RATE, Samples, read_wav

VERSION = 2
SOUND_RATE = 80  # codes a second
PICTURE_RATE = 25  # thumbnails a second
GRID = 8  # a thumbnail is GRID x GRID grey values
_SAMPLED = (np.arange(20 * GRID) + 0.5) / (20 * GRID)  # where along each side a frame is read
_WINDOW = 4096
_LAG = 4  # codes between the two moments that one code compares


class Thumbnails:
    """A video's frames as GRID x GRID grey values, gathered while they are decoded."""

    def __init__(self) -> None:
        self.times: list[float] = []
        self._cells: list[NDArray[np.float32]] = []

    def add(self, time: float, frame: NDArray[np.uint8]) -> None:
        for axis in (0, 1):
            frame = frame.take((_SAMPLED * frame.shape[axis]).astype(int), axis)
        self.times.append(time)
        self._cells.append(frame.reshape(GRID, len(frame) // GRID, GRID, -1).mean((1, 3), np.float32).ravel())

    def at_steady_rate(self) -> NDArray[np.uint8]:
        moments = np.arange(0, self.times[-1] + 1e-3, 1 / PICTURE_RATE)
        cells = [np.interp(moments, self.times, cell) for cell in np.array(self._cells).T]
        return np.column_stack(cells).round().astype(np.uint8)


def sign(video: Path | bytes | None, audio: Path | bytes | None) -> StepResult:
    """Both signatures as text; empty where the clip lacks that stream."""
    return sign_decoded(_thumbnails(video) if video else None, audio)


def sign_decoded(picture: Thumbnails | None, audio: Path | bytes | None) -> StepResult:
    parts = {
        "sound": sound_codes(read_wav(audio)).astype("<u4").tobytes() if audio else b"",
        "picture": picture.at_steady_rate().tobytes() if picture else b"",
    }
    return {name: b64encode(content).decode() for name, content in parts.items()}


def sound_codes(samples: Samples) -> NDArray[np.uint32]:
    """Haitsma and Kalker's 32 bits a moment: how the energy of neighbouring bands shifts. Silence is zero."""
    hop = SPEECH_RATE // SOUND_RATE
    if len(samples) < _WINDOW + _LAG * hop:
        return np.zeros(0, np.uint32)
    power = (
        np.abs(np.fft.rfft(sliding_window_view(samples, _WINDOW)[::hop] * np.hanning(_WINDOW).astype(np.float32))) ** 2
    )
    edges = np.round(np.geomspace(250, 3000, 34) * _WINDOW / SPEECH_RATE).astype(int)
    bands = np.add.reduceat(power, edges, axis=1)[:, :-1]
    slope = np.diff(bands, axis=1)
    codes = np.packbits(slope[_LAG:] > slope[:-_LAG], axis=1).view(">u4")[:, 0]
    energy = bands.sum(axis=1)[_LAG:]
    # What lies far under the clip's own peak is the first thing that a codec throws away.
    return np.where(energy > max(1e-3, energy.max() * 1e-4), codes, 0).astype(np.uint32)


def _thumbnails(video: Path | bytes) -> Thumbnails:
    from curation.media.frames import read_frames  # decord stays out of the process that must not hang

    thumbnails = Thumbnails()
    for time, frame in read_frames(video):
        thumbnails.add(time, frame)
    return thumbnails
