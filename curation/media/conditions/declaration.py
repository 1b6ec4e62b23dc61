"""What a condition declares, and what it is given. Nothing here needs ffmpeg until a condition runs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import NDArray

from curation.core.errors import InputError
from curation.core.registry import Function, Registry, audible, registry

Part = Literal["sound", "picture", "words", "prompt"]
CHANNELS: tuple[Part, ...] = ("sound", "picture", "words")


@dataclass(frozen=True)
class Stimulus:
    """All that a model is given of one item. A condition returns a changed copy."""

    audio: bytes | None = None  # WAV, 16 kHz mono
    video: bytes | None = None  # MP4. Only its picture is used
    duration: float = 0
    transcript: str | None = None
    prompt: str = ""
    choices: Sequence[str] = ()
    seed: int = 0  # differs from item to item
    kind: Any = None  # the task's TaskKind
    other: "Stimulus | None" = None  # for a condition that swaps: an item with another answer
    models_folder: Path | None = None

    @property
    def chance(self) -> np.random.RandomState:
        """NumPy promises that this generator's stream never changes. It does not for its newer ones."""
        return np.random.RandomState(self.seed)

    @property
    def samples(self) -> NDArray[np.float32]:
        """The sound, at 16 kHz."""
        from curation.media.sound import read_wav

        return read_wav(self.audio or b"")

    def has(self, part: Part) -> bool:
        return bool({"sound": self.audio, "picture": self.video, "words": self.transcript, "prompt": self.prompt}[part])

    def with_samples(self, samples: NDArray[Any]) -> "Stimulus":
        """A sound that would pass full scale is turned down, so that it does not clip."""
        from curation.media.sound import as_wav

        return replace(self, audio=as_wav(samples / max(1.0, np.abs(samples).max(initial=0))))

    def with_sound_filter(self, filters: str, **encoding: Any) -> "Stimulus":
        """Through ffmpeg's audio filters, such as `lowpass=3400`, and through any `encoding` and back."""
        from curation.media.conditions.filters import filtered_sound

        return self.with_samples(filtered_sound(self.samples, filters, encoding))

    def with_picture_filter(self, filters: str, **encoding: Any) -> "Stimulus":
        """Through ffmpeg's video filters, such as `hue=s=0`."""
        from curation.media.conditions.filters import filtered_picture

        return replace(self, video=filtered_picture(self.video or b"", filters, encoding))

    def with_words(self, words: str | None) -> "Stimulus":
        """Another transcript, also where the prompt quotes it."""
        old = self.transcript or ""
        # A word or two may stand in any prompt by chance, so they count only in quotation marks.
        quoted, new = (old, words or "") if len(old) > 15 else (f'"{old}"', f'"{words or ""}"')
        return replace(self, transcript=words, prompt=self.prompt.replace(quoted, new) if old else self.prompt)

    def with_prompt(self, prompt: str) -> "Stimulus":
        return replace(self, prompt=prompt)


@dataclass(frozen=True)
class Condition:
    name: str
    changes: tuple[Part, ...]
    levels: tuple[float, ...]
    title: str
    pass_mark: float | None
    swaps: bool
    version: int
    function: Callable[..., Stimulus | None]

    def describe(self, level: float | None) -> str:
        return self.title.replace("{level}", f"{self.level(level) or 0:g}")

    def level(self, wanted: float | None) -> float | None:
        return wanted if wanted is not None else next(iter(self.levels), None)

    def apply(self, stimulus: Stimulus, level: float | None = None) -> Stimulus | None:
        """None where it does not apply to this item."""
        if not any(map(stimulus.has, self.changes)) or (self.swaps and not stimulus.other):
            return None
        changed = self.function(stimulus, self.level(level)) if self.levels else self.function(stimulus)
        if changed is not None and not isinstance(changed, Stimulus):
            raise InputError(f"The condition {self.name} must return a changed stimulus, or None.")
        return changed


CONDITIONS: Registry[Condition] = registry("condition")


def condition(
    *,
    changes: Part | Sequence[Part],
    levels: Sequence[float] = (),
    title: str | None = None,
    pass_mark: float | None = None,
    swaps: bool = False,
    version: int = 1,
    name: str | None = None,
) -> Callable[[Function], Function]:
    """Register a change to an item. `stress` then tries it, and a manifest's `variant` can name one that changes media.

    The function takes a `Stimulus`, and a level if it has `levels`. It returns a changed copy, or None where it does
    not apply. It must draw all chance from `stimulus.chance`.

    Args:
        changes: Any of `sound`, `picture`, `words` and `prompt`. Items that have none of these are skipped.
        levels: How strong the change is. The first is the usual one, and the others give a curve.
        title: Completes "when ...", as in "a hum is added at {level} dB".
        pass_mark: The share of answers that should stay the same at the first level.
        swaps: It takes its one channel from `stimulus.other`. `stress` then counts the answers that follow that item.
        version: Raise it when the results change.
        name: By default the function's.
    """

    def register(function: Function) -> Function:
        called, parts = name or function.__name__, (changes,) if isinstance(changes, str) else tuple(changes)
        if not parts or not set(parts) <= set(get_args(Part)):
            raise InputError(f"The condition {called}: `changes` names some of {', '.join(get_args(Part))}.")
        wording = title or f"{called} is applied" + (" at {level}" if levels else "")
        declared = Condition(called, parts, tuple(levels), wording, pass_mark, swaps, version, audible(function))
        CONDITIONS.add(called, declared, function.__module__)
        return function

    return register


def require_level(level: float, low: float, high: float, what: str) -> None:
    if not low <= level <= high:
        raise InputError(f"{what} must lie between {low:g} and {high:g}, and is {level:g}.")
