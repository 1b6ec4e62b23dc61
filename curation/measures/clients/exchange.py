"""What is put to a model, and what comes back. A request has no room for a name, a label or a cue."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol


@dataclass(frozen=True)
class Request:
    text: str
    video: bytes | None = None
    times: tuple[float, ...] = ()  # of the frames to show, in seconds; with none, the video goes as a file
    frame_size: int = 512
    audio: bytes | None = None  # WAV
    schema: Mapping[str, Any] | None = None  # of the JSON that the reply is held to

    @property
    def identity(self) -> list[object]:
        """Known without decoding anything, so that a resumed run passes quickly over what is done."""
        picture = self.video and [hashlib.sha256(self.video).hexdigest(), self.times, self.frame_size]
        return [self.text, picture, self.audio and hashlib.sha256(self.audio).hexdigest(), self.schema]

    def frames(self) -> list[bytes]:
        from curation.media.stills import stills  # needs the `eval` extra, which scoring does without

        return stills(self.video, self.times, self.frame_size) if self.video and self.times else []

    def video_file(self) -> bytes | None:
        from curation.media.stills import silent_video

        return silent_video(self.video) if self.video and not self.times else None


@dataclass(frozen=True)
class Reply:
    text: str
    input_tokens: int | None = None  # None where the model does not tell
    output_tokens: int | None = None
    cut_off: bool = False  # by the limit on its length
    probabilities: dict[str, float] | None = None  # of each label, from a classifier
    media: dict[str, str] | None = None  # a function's own reply in "audio" or "video", as base64


def as_probabilities(value: Any) -> dict[str, Any] | None:
    """From a mapping, or a list of {label, score} as a Transformers pipeline gives. None for anything else."""
    if hasattr(value, "items"):  # also a pandas Series
        return {str(label): number for label, number in value.items()}
    entries = [] if isinstance(value, str) or not isinstance(value, Iterable) else list(value)
    if not entries or not all(isinstance(entry, Mapping) and len(entry) == 2 and "label" in entry for entry in entries):
        return None
    named = {str(entry["label"]): entry[key] for entry in entries for key in entry if key != "label"}
    return named if len(named) == len(entries) else None


class NoReplyError(Exception):
    """One request got no reply. It is never cached, so the next run asks again."""

    def __init__(self, message: str, passing: bool) -> None:
        super().__init__(message)
        self.passing = passing  # a fault of the server or the network, rather than of this request


class Client(Protocol):
    @property
    def about(self) -> dict[str, Any]:
        """For the record in predictions and results: `model`, and what else shapes its replies."""

    @property
    def place(self) -> str:
        """Tells two models of one name apart in the cache. It is never written out."""

    def answer(self, request: Request) -> Reply: ...
