"""Speech and speaker activity from pyannote's segmentation model, which ships inside WhisperX."""

import os
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
from numpy.typing import NDArray

from curation.core.engine.quiet import NO_TELEMETRY
from curation.measures.speech.device import best_device
from curation.media.signals import runs
from curation.media.sound import SPEECH_RATE, Samples

STEP = 0.02  # seconds between the rows of an activity array
Activity = NDArray[np.float64]  # (time, speaker), from 0 to 1
_WINDOW = 250  # steps that the model hears at once: five seconds
_TAPER = np.hamming(_WINDOW)[:, None]
_COMPARED = 40  # steps on each side of a moment whose voices are compared
SAMPLES_PER_STEP = round(STEP * SPEECH_RATE)
_LOUD_ENOUGH = 0.03  # of full scale, for the loudest hundredth of the samples
_ONSET, _OFFSET = 0.5, 0.36


@cache
def _model() -> Any:
    os.environ.update(NO_TELEMETRY)
    from pyannote.audio import Model

    return Model.from_pretrained(str(files("whisperx") / "assets" / "pytorch_model.bin")).eval().to(best_device())


def speaker_activity(samples: Samples) -> Activity:
    """How likely each of up to three voices is to be speaking. A voice keeps its column only while it is heard."""
    from scipy.optimize import linear_sum_assignment

    steps = _steps(samples)
    total, weight = np.zeros((max(steps, _WINDOW), 3)), np.zeros((max(steps, _WINDOW), 1))
    for here, heard in _windows(samples, _WINDOW // 2):
        # The model's own normalisation gives out on very quiet sound.
        scores = _window_scores(heard / max(float(np.abs(heard).max(initial=0)), 1e-3))
        # The model numbers voices afresh in each window: match them on the stretch shared with the one before.
        _, order = linear_sum_assignment(total[here].T @ scores, maximize=True)
        total[here] += _TAPER * scores[:, order]
        weight[here] += _TAPER
    return (total / weight)[:steps]


def speech_and_changes(samples: Samples) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """For each step, how likely anyone is to be speaking, and how far the voice after differs from the one before.

    Each window judges the change for itself, since matching voices from one window to the next often mixes them up.
    """
    steps = _steps(samples)
    total, weight = np.zeros((max(steps, _WINDOW), 2)), np.zeros((max(steps, _WINDOW), 1))
    # A quiet recording is turned up as a whole. Window by window, a rustle between remarks would pass for speech.
    loud = float(np.percentile(np.abs(samples), 99))
    for here, heard in _windows(samples * max(1.0, _LOUD_ENOUGH / max(loud, 1e-3)), _WINDOW // 5):
        scores = _window_scores(heard)
        total[here] += _TAPER * np.column_stack([scores.max(axis=1), _change_of_voice(scores)])
        weight[here] += _TAPER
    speech, change = (total / weight)[:steps].T
    return speech, change


def _change_of_voice(scores: Activity) -> NDArray[np.float64]:
    summed = np.pad(np.cumsum(np.vstack([np.zeros(3), scores**2]), axis=0), ((_COMPARED, _COMPARED), (0, 0)), "edge")
    talk = summed[_COMPARED:] - summed[:-_COMPARED]
    sides = np.stack([talk[:_WINDOW], talk[_COMPARED : _COMPARED + _WINDOW]])  # before and after
    amounts = sides.sum(axis=2, keepdims=True)
    before, after = sides / (amounts + 1e-6)
    spoken_on_both = np.minimum(1, amounts.min(axis=0)[:, 0] / (0.15 * _COMPARED))
    return np.asarray(np.abs(after - before).sum(axis=1) / 2 * spoken_on_both)


def _steps(samples: Samples) -> int:
    return max(1, -(-len(samples) // SAMPLES_PER_STEP))


def _windows(samples: Samples, hop: int) -> Iterator[tuple[slice, Samples]]:
    last = max(0, _steps(samples) - _WINDOW)
    for start in [*range(0, last, hop), last]:
        yield slice(start, start + _WINDOW), samples[start * SAMPLES_PER_STEP : (start + _WINDOW) * SAMPLES_PER_STEP]


def _window_scores(samples: Samples) -> Activity:
    import torch

    model = _model()
    # Padding a short clip to the whole window makes the model miss four times as much quiet speech.
    padded = np.pad(samples, (0, max(0, SPEECH_RATE // 2 - len(samples))))
    with torch.inference_mode():
        scores = model(torch.from_numpy(padded)[None, None].to(model.device))[0].cpu().numpy()
    frames = model.receptive_field
    times = frames.start + frames.duration / 2 + frames.step * np.arange(len(scores))
    return np.column_stack([np.interp((np.arange(_WINDOW) + 0.5) * STEP, times, column) for column in scores.T])


def active_spans(scores: NDArray[np.float64], min_gap: float, min_length: float) -> list[tuple[float, float]]:
    """Stretches, in seconds, that stay fairly likely and are at some moment more likely than not."""
    sure = np.zeros(len(scores), bool)
    for first, last in runs(scores > _OFFSET):
        sure[first:last] = scores[first:last].max() > _ONSET
    found = runs(sure, bridge=round(min_gap / STEP), shortest=round(min_length / STEP))
    return [(round(first * STEP, 3), round(last * STEP, 3)) for first, last in found]


def speaker_turns(activity: Activity, duration: float) -> list[dict[str, Any]]:
    """Turns in order of time. Speakers are S1, S2, ... by first appearance in this clip, and turns may overlap."""
    spans = sorted((*span, voice) for voice in range(3) for span in active_spans(activity[:, voice], 0.3, 0.15))
    order = list(dict.fromkeys(voice for _, _, voice in spans))
    return [
        {"speaker": f"S{order.index(voice) + 1}", "start": start, "end": min(end, round(duration, 3))}
        for start, end, voice in spans
    ]


def overlap_seconds(turns: list[dict[str, Any]]) -> float:
    """How long two or more people speak at once."""
    changes = sorted([(turn["start"], 1) for turn in turns] + [(turn["end"], -1) for turn in turns])
    times, voices = np.array([time for time, _ in changes]), np.cumsum([change for _, change in changes])
    return round(float(np.diff(times)[voices[:-1] > 1].sum()), 3)


def split_at_lulls(
    speech: NDArray[np.float64], start: float, end: float, longest: float, shortest: float = 0
) -> list[tuple[float, float]]:
    """Pieces of at most `longest` seconds, cut where speech is least likely."""
    pieces = []
    while end - start > longest:
        least = max(longest / 3, min(shortest, (end - start) / 2, longest - 2 * STEP))
        earliest = round((start + least) / STEP)
        latest = max(earliest + 1, round(min(start + longest, end - least) / STEP))
        cut = round((earliest + int(speech[earliest:latest].argmin())) * STEP, 3)
        pieces.append((start, cut))
        start = cut
    return [*pieces, (start, end)]
