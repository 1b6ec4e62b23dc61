"""Find where a picture cuts from one shot to the next."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from curation.media.cut import steady_frames
from curation.media.probe import probe
from curation.media.programs import run_ffmpeg

VERSION = 1
THUMBNAIL = (64, 36)
LEAST_CHANGE = 0.06  # of a thumbnail, on average, at a cut
_BLOCK = 120  # seconds decoded at a time, so that memory does not grow with the recording
_CONTEXT = 1  # seconds more on each side, so that a cut at a block's edge has its neighbours


def shot_changes(change: NDArray[Any]) -> list[int]:
    """Frames that differ much from the one before, and far more than their neighbours do."""
    return [
        index
        for index in map(int, np.flatnonzero(change > LEAST_CHANGE))
        if change[index] > 3 * np.median(np.delete(change[max(0, index - 3) : index + 4], min(index, 3)))
    ]


def find_shots(path: Path) -> dict[str, list[float]]:
    """`shots`: the time of the first frame of each shot but the first."""
    media = probe(path)
    if (picture := media.picture) is None:
        return {"shots": []}
    times = []
    for start in range(0, int(media.duration) + 1, _BLOCK):
        first = max(0, start - _CONTEXT)
        # A thumbnail does not show what the deblocking filter would mend.
        stream = steady_frames(path, picture, first, start - first + _BLOCK + _CONTEXT, skip_loop_filter="all")
        stream = stream.filter("scale", *THUMBNAIL, flags="area")
        # Damage is left to the clips that hold it.
        raw = run_ffmpeg(stream.output("pipe:", f="rawvideo", pix_fmt="rgb24", r=str(picture.rate)), strict=False)
        frames = np.frombuffer(raw, np.uint8).reshape(-1, 3 * THUMBNAIL[0] * THUMBNAIL[1]).astype(np.int16)
        change = np.abs(np.diff(frames, axis=0, prepend=frames[:1])).mean(axis=1) / 255
        found = (round(first + float(index / picture.rate), 3) for index in shot_changes(change))
        times += [time for time in found if start <= time < start + _BLOCK]
    return {"shots": times}
