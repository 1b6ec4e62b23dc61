"""Decode a clip's frames with decord. Import this only in a worker.

decord can hang or crash, and torch crashes in a process that loaded decord first.
"""

from collections.abc import Iterator
from io import BytesIO
from pathlib import Path

import decord
import numpy as np
from numpy.typing import NDArray

from curation.core.errors import ClipError

Image = NDArray[np.uint8]


def read_frames(video: Path | bytes, size: tuple[int, int] | None = None) -> Iterator[tuple[float, Image]]:
    """Every frame in order, as RGB with its time in seconds; at `size` (width, height) where that is given."""
    width, height = size or (-1, -1)
    file = BytesIO(video) if isinstance(video, bytes) else str(video)
    try:
        # By default decord repeats a neighbour in place of a frame that it cannot decode.
        reader = decord.VideoReader(file, width=width, height=height, num_threads=1, fault_tol=0)
        times = reader.get_frame_timestamp(range(len(reader)))[:, 0]
        for time in times:
            yield float(time - times[0]), reader.next().asnumpy()
    except (decord.DECORDError, decord.DECORDLimitReachedError, RuntimeError, StopIteration) as error:
        raise ClipError("damaged_media", "the video's frames could not be decoded") from error
