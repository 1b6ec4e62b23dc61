"""Find the utterances of an uncut recording by its pauses."""

from importlib.metadata import version
from itertools import pairwise
from pathlib import Path

import numpy as np

from curation.engine.workers import Result
from curation.errors import ClipError
from curation.media.probe import probe
from curation.media.sound import SPEECH_RATE, decode_sound
from curation.speech.activity import active_spans, speaker_activity, split_at_lulls
from curation.workspace.settings import UncutSettings

VERSION = 1
_BLOCK = 300  # seconds decoded at a time, so that memory does not grow with the recording
_MARGIN = 0.15  # seconds kept on each side, for soft onsets and endings


def identity() -> dict[str, object]:
    return {"version": VERSION, "libraries": {name: version(name) for name in ("pyannote.audio", "whisperx")}}


def find_utterances(path: Path, settings: UncutSettings) -> Result:
    """`spans`: the start and end of each utterance, in seconds."""
    media = probe(path)
    if media.sound is None:
        raise ClipError("no_speech", "the recording has no sound track to cut by")
    blocks = (
        decode_sound(path, media.sound, start, _BLOCK, SPEECH_RATE)
        for start in range(0, int(media.duration) + 1, _BLOCK)
    )
    speech = np.concatenate([speaker_activity(block).max(axis=1) for block in blocks])
    spoken = active_spans(speech, settings.min_pause, max(0.1, settings.min_seconds - 2 * _MARGIN))
    if not spoken:
        raise ClipError("no_speech", f"none found in {media.duration:.1f} s")
    # A margin reaches at most half way to the next utterance.
    bounds = [0.0, *((before[1] + after[0]) / 2 for before, after in pairwise(spoken)), media.duration]
    spans = [
        piece
        for (start, end), (floor, ceiling) in zip(spoken, pairwise(bounds), strict=True)
        for piece in split_at_lulls(
            speech, max(floor, start - _MARGIN), min(ceiling, end + _MARGIN), settings.max_seconds
        )
    ]
    return {"spans": [[round(start, 3), round(end, 3)] for start, end in spans]}
