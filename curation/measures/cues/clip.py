"""What a cue is given of a clip. It has no name, speaker or label."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from io import BytesIO
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from curation.core.errors import InputError
from curation.measures.cues.declaration import Cue, Need
from curation.media.clips import ClipFiles
from curation.media.sound import SPEECH_RATE, Samples, read_wav
from curation.media.stills import spread_times, stills

_FRAMES_A_SECOND = 2
_MOST_FRAMES = 32
Image = NDArray[np.uint8]


@dataclass
class Clip:
    """One clip. Whatever it lacks is None."""

    duration: float  # seconds
    language: str | None
    faces: bool  # false where the source's file forbids face analysis
    _cue: Cue
    _files: ClipFiles
    _transcript: str | None
    _models_folder: Path | None
    _read: set[Need] = field(default_factory=set, init=False)
    sample_rate = SPEECH_RATE

    @property
    def audio(self) -> Path | None:
        """The sound as a WAV file."""
        self._require("sound")
        return self._files.audio

    @property
    def video(self) -> Path | None:
        """The picture as an MP4 file."""
        self._require("picture")
        return self._files.video

    @property
    def transcript(self) -> str | None:
        self._require("transcript")
        return self._transcript

    @cached_property
    def samples(self) -> Samples | None:
        """One channel of float32, at 16 kHz."""
        return read_wav(self.audio) if self.audio else None

    @cached_property
    def frames(self) -> list[Image] | None:
        """RGB arrays, spread evenly over the clip: two a second, and at most 32."""
        from PIL.Image import open as open_image

        if not self.video:
            return None
        times = spread_times(self.duration, min(_MOST_FRAMES, max(1, round(_FRAMES_A_SECOND * self.duration))))
        return [np.array(open_image(BytesIO(jpeg))) for jpeg in stills(self.video.read_bytes(), times, 8192)]

    def every_frame(self) -> Iterator[tuple[float, Image]]:
        """Each frame with its time, one in memory at a time. Import torch before you call this, not after."""
        from curation.media.frames import read_frames  # decord stays out of the process that must not hang

        if self.video:
            yield from read_frames(self.video)

    def _require(self, need: Need) -> None:
        """What a cue does not declare is not in its cache key."""
        self._read.add(need)
        if not self._cue.may_read(need):
            raise InputError(f"The cue {self._cue.name} reads the clip's {need}. Add '{need}' to its `needs`.")
