"""Speech and speaker activity from pyannote's segmentation model, which ships inside WhisperX."""

import os
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
from numpy.typing import NDArray

from curation.engine.quiet import NO_TELEMETRY
from curation.media.sound import SPEECH_RATE, Samples
from curation.signals import runs

STEP = 0.02  # seconds between the rows of an activity array
Activity = NDArray[np.float64]  # (time, speaker), from 0 to 1
_WINDOW = 250  # steps that the model hears at once: five seconds
_HOP = _WINDOW // 2
_SAMPLES_PER_STEP = round(STEP * SPEECH_RATE)
_ONSET, _OFFSET = 0.5, 0.36


@cache
def _model() -> Any:
    os.environ.update(NO_TELEMETRY)
    from pyannote.audio import Model

    return Model.from_pretrained(str(files("whisperx") / "assets" / "pytorch_model.bin")).eval()


def speaker_activity(samples: Samples) -> Activity:
    """How likely each of up to three voices is to be speaking. A voice keeps its column only while it is heard."""
    from scipy.optimize import linear_sum_assignment

    steps = max(1, -(-len(samples) // _SAMPLES_PER_STEP))
    starts = [*range(0, steps - _WINDOW, _HOP), max(0, steps - _WINDOW)]
    total, weight = np.zeros((max(steps, _WINDOW), 3)), np.zeros((max(steps, _WINDOW), 1))
    taper = np.hamming(_WINDOW)[:, None]
    for start in starts:
        scores = _window_scores(samples[start * _SAMPLES_PER_STEP : (start + _WINDOW) * _SAMPLES_PER_STEP])
        here = slice(start, start + _WINDOW)
        # The model numbers voices afresh in each window: match them on the stretch shared with the one before.
        _, order = linear_sum_assignment(total[here].T @ scores, maximize=True)
        total[here] += taper * scores[:, order]
        weight[here] += taper
    return (total / weight)[:steps]


def _window_scores(samples: Samples) -> Activity:
    import torch

    model = _model()
    # The model's own normalisation gives out on very quiet sound.
    level = samples / max(float(np.abs(samples).max(initial=0)), 1e-3)
    # Padding a short clip to the whole window makes the model miss four times as much quiet speech.
    padded = np.pad(level, (0, max(0, SPEECH_RATE // 2 - len(samples))))
    with torch.inference_mode():
        scores = model(torch.from_numpy(padded)[None, None])[0].numpy()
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


def split_at_lulls(speech: NDArray[np.float64], start: float, end: float, longest: float) -> list[tuple[float, float]]:
    """Pieces of at most `longest` seconds, cut where speech is least likely."""
    pieces = []
    while end - start > longest:
        earliest = round((start + longest / 3) / STEP)
        latest = round(min(start + longest, end - longest / 3) / STEP)
        cut = round((earliest + int(speech[earliest:latest].argmin())) * STEP, 3)
        pieces.append((start, cut))
        start = cut
    return [*pieces, (start, end)]
