"""Compact signatures of a clip's sound and picture that survive encoding again, rescaling and trimming."""

from base64 import b64encode
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from curation.engine.workers import Result
from curation.media.sound import SPEECH_RATE, Samples, read_wav

VERSION = 1
SOUND_RATE = 80  # codes a second
PICTURE_RATE = 25  # thumbnails a second
GRID = 8  # a thumbnail is GRID x GRID grey values
_WINDOW = 4096
_LAG = 4  # codes between the two moments that one code compares


def sign(video: Path | bytes | None, audio: Path | bytes | None) -> Result:
    """Both signatures as text; empty where the clip lacks that stream."""
    parts = {
        "sound": sound_codes(read_wav(audio)).astype("<u4").tobytes() if audio else b"",
        "picture": thumbnails(video).tobytes() if video else b"",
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


def thumbnails(video: Path | bytes) -> NDArray[np.uint8]:
    from curation.media.frames import read_frames  # decord stays out of the process that must not hang

    cell = 16
    times, frames = [], []
    for time, frame in read_frames(video, (GRID * cell, GRID * cell)):
        times.append(time)
        frames.append(frame.reshape(GRID, cell, GRID, cell * 3).mean(axis=(1, 3)).ravel())
    moments = np.arange(0, times[-1] + 1e-3, 1 / PICTURE_RATE)
    return np.column_stack([np.interp(moments, times, pixel) for pixel in np.array(frames).T]).round().astype(np.uint8)
