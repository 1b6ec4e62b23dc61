"""What is put to a model, and what comes back. A request has no room for a name, a label or a cue."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from curation.core.errors import InputError


@dataclass(frozen=True)
class Request:
    text: str
    video: bytes | None = None
    times: tuple[float, ...] = ()  # of the frames to show, in seconds; with none, the video goes as a file
    frame_size: int = 512
    audio: bytes | None = None  # WAV
    schema: Mapping[str, Any] | None = None  # of the JSON that the reply is held to
    joined: bool = False  # the sound goes inside the video file

    @property
    def identity(self) -> list[object]:
        """Known without decoding anything, so that a resumed run passes quickly over what is done."""
        picture = self.video and [hashlib.sha256(self.video).hexdigest(), self.times, self.frame_size]
        sound = self.audio and hashlib.sha256(self.audio).hexdigest()
        return [self.text, picture, ["joined", sound] if self.sound_is_in_video else sound, self.schema]

    @property
    def media(self) -> tuple[str, ...]:
        return tuple(kind for kind, content in (("video", self.video), ("audio", self.audio)) if content)

    @property
    def sound_is_in_video(self) -> bool:
        return self.joined and bool(self.video and self.audio)

    def without(self, kind: str) -> "Request":
        return replace(self, video=None) if kind == "video" else replace(self, audio=None)

    def frames(self) -> list[bytes]:
        from curation.media.stills import stills  # needs the `eval` extra, which scoring does without

        return stills(self.video, self.times, self.frame_size) if self.video and self.times else []

    def video_file(self) -> bytes | None:
        from curation.media.conditions.filters import with_soundtrack
        from curation.media.stills import silent_video

        if not self.video or self.times:
            return None
        return with_soundtrack(self.video, self.audio) if self.joined and self.audio else silent_video(self.video)


@dataclass(frozen=True)
class Reply:
    text: str
    input_tokens: int | None = None  # None where the model does not tell
    output_tokens: int | None = None
    cut_off: bool = False  # by the limit on its length
    probabilities: dict[str, float] | None = None  # of each label, from a classifier
    media: dict[str, str] | None = None  # a function's own reply in "audio" or "video", as base64
    unconfirmed: list[str] | None = None  # the media that an endpoint may have dropped, for all that is known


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


class Client(ABC):
    about: dict[str, Any]  # for the record in predictions and results: `model`, and what else shapes its replies
    place: str  # tells two models of one name apart in the cache. It is never written out

    @abstractmethod
    def answer(self, request: Request) -> Reply: ...

    def require(self, media: Collection[str]) -> None:  # noqa: B027
        """Stop if it is known, without any request, that the model cannot take these."""

    def must_check(self, request: Request) -> bool:
        """Whether it has yet to find out that this request's media reach the model."""
        return False


class LacksMediaError(InputError):
    """The model cannot take a medium. The choice is the user's: a run never falls back by itself."""

    def __init__(self, fault: str, sent: Collection[str] = (), lacking: Collection[str] = ()) -> None:
        super().__init__(fault, sent, lacking)
        self.fault, self._rest = fault, [kind for kind in sent if kind not in lacking]

    def __str__(self) -> str:
        choices = f"{self._rest[0]}, or --modalities {self._rest[0]},transcript" if self._rest else "transcript"
        return f"{self.fault}. Choose another model, or show this one less with --modalities {choices}."
