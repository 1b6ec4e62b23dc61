"""Listen through a recording once, and keep what it takes to cut it under any settings."""

import base64
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from curation.core.engine.jobs import StepResult
from curation.core.errors import ClipError
from curation.measures.speech.vad import SAMPLES_PER_STEP, STEP, speech_and_changes
from curation.media.probe import Media, Sound, probe
from curation.media.sound import SPEECH_RATE, Samples, decode_channels, one_channel

VERSION = 1
MAX_HOURS = 12
_BLOCK = 300  # seconds decoded at a time, so that memory does not grow with the recording
_CONTEXT = 4  # seconds more on each side, so that a block's edge is heard like any other moment
Curve = NDArray[np.float64]


@dataclass(frozen=True)
class Listening:
    """A value for each `STEP` of a recording."""

    speech: Curve  # how likely it is that someone speaks
    change: Curve  # how far the voice after differs from the one before, from 0 to 1
    level: Curve  # dB, of the participant's channel or the mix
    level_elsewhere: Curve  # of the loudest other channel; empty where there is none
    duration: float

    @classmethod
    def of(cls, result: StepResult) -> "Listening":
        curves = {
            field.name: np.frombuffer(base64.b64decode(result[field.name]), "<f2").astype(np.float64)
            for field in fields(cls)
            if field.name != "duration"
        }
        return cls(**curves, duration=result["duration"])


def open_recording(path: Path, max_hours: float = MAX_HOURS) -> tuple[Media, Sound]:
    media = probe(path)
    if media.sound is None:
        raise ClipError("no_speech", "the recording has no sound track to cut by")
    if media.duration > 3600 * max_hours:
        raise ClipError("over_length_limit", f"{media.duration / 3600:.1f} hours; the limit is {max_hours:g}")
    return media, media.sound


def listen(path: Path, channel: int | None) -> StepResult:
    """What `Listening.of` reads, and `damage`: a note on what of the file is lost, if any is."""
    media, sound = open_recording(path)
    curves: dict[str, list[Curve]] = {"speech": [], "change": [], "level": [], "level_elsewhere": [np.zeros(0)]}
    decoded = 0.0
    for start in range(0, int(media.duration) + 1, _BLOCK):
        lead = min(start, _CONTEXT)
        # Damage is left to the clips that hold it.
        channels = decode_channels(path, sound, start - lead, lead + _BLOCK + _CONTEXT, SPEECH_RATE, strict=False)
        decoded = start - lead + len(channels) / SPEECH_RATE if len(channels) else decoded
        steps = round(min(lead + _BLOCK + _CONTEXT, lead + media.duration - start) / STEP) + 1
        channels = np.pad(channels, ((0, max(0, steps * SAMPLES_PER_STEP - len(channels))), (0, 0)))
        samples = one_channel(channels, channel, sound.tracks)
        speech, change = speech_and_changes(samples)
        heard = {"speech": speech, "change": change, "level": _level(samples)}
        if channel and sound.channels > 1:
            heard["level_elsewhere"] = np.max([*map(_level, np.delete(channels, channel - 1, axis=1).T)], axis=0)
        for name, curve in heard.items():
            curves[name].append(curve[round(lead / STEP) : min(steps, round((lead + _BLOCK) / STEP))])
    packed = {name: base64.b64encode(np.concatenate(c).astype("<f2").tobytes()).decode() for name, c in curves.items()}
    damage = "the file has lost its end" if media.cut_short else None
    if decoded < media.duration - 1:
        damage = f"its sound ends at {decoded:.1f} s of {media.duration:.1f} s"
    return {**packed, "duration": media.duration, "damage": damage}


def _level(samples: Samples) -> Curve:
    """Over 80 ms, which the closure of a stop consonant seldom fills."""
    whole = np.nan_to_num(samples[: len(samples) // SAMPLES_PER_STEP * SAMPLES_PER_STEP])
    power = (whole.reshape(-1, SAMPLES_PER_STEP) ** 2).mean(axis=1, dtype=np.float64)
    return np.asarray(10 * np.log10(np.convolve(power, np.ones(4) / 4)[1 : len(power) + 1] + 1e-10))
