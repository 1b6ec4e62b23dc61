"""Short timed sentences from a clip's measures. They say what was measured and never name an emotion."""

from collections.abc import Iterator, Mapping
from typing import Any

Measures = Mapping[str, float | None]
Event = Mapping[str, Any]

_EVENTS = {
    "pause": "pause",
    "pitch_rise": "pitch rises",
    "pitch_fall": "pitch falls",
    "loudest": "loudness peaks",
    "shot_change": "shot changes",
    "smile": "smile",
    "mouth_open": "mouth wide open",
    "lips_pressed": "lips pressed together",
    "brows_raised": "brows raised",
    "brows_lowered": "brows lowered",
    "eyes_wide": "eyes wide",
    "eyes_closed": "eyes closed or lowered",
    "head_turn": "head turns",
    "head_nod": "head moves up or down",
    "head_tilt": "head tilts",
}
_RELATIVE = {
    "pitch_semitones": "pitch",
    "pitch_range": "pitch range",
    "loudness_db": "loudness",
    "syllable_rate": "speaking rate",
}
# A measure, the limits of the ordinary, and what lies below and above them.
_AUDIO_EXTREMES = [
    ("pitch_range", 3, 10, "flat pitch", "wide pitch range"),
    ("syllable_rate", 3, 6, "slow speech", "fast speech"),
    ("harmonicity_db", 5, 18, "rough or breathy sound", "clear, steady voice"),
    ("snr_db", 10, None, "speech barely above the background", None),
    ("clipped_share", None, 0.01, None, "the sound is clipped"),
]
_VISUAL_EXTREMES = [
    ("brightness", 0.12, 0.85, "dark picture", "very bright picture"),
    ("sharpness", 15, None, "blurred picture", None),
    ("motion", None, 0.5, None, "much movement in the picture"),
    ("frozen_share", None, 0.95, None, "the picture does not move"),
    ("head_movement", 6, None, "head held still", None),
]


def audio_sentences(measures: Measures, events: list[Event]) -> list[str]:
    if (hertz := measures.get("pitch_hz")) is None:
        return ["no voice to measure"]
    sentences = [f"pitch around {hertz:.0f} Hz, ranging over {measures['pitch_range']:.0f} semitones"]
    for name, subject in _RELATIVE.items():
        deviation = measures.get(f"{name}_relative") or 0
        if abs(deviation) >= 0.75:
            degree = "well " if abs(deviation) >= 1.5 else ""
            sentences.append(f"{subject} {degree}{'above' if deviation > 0 else 'below'} this speaker's usual")
    return [*sentences, *_extremes(measures, _AUDIO_EXTREMES), *_timed(events)]


def visual_sentences(measures: Measures, events: list[Event]) -> list[str]:
    sentences = [*_faces(measures), *_extremes(measures, _VISUAL_EXTREMES), *_timed(events)]
    return sentences or ["one evenly lit shot with little movement"]


def _faces(measures: Measures) -> Iterator[str]:
    share, count, size = (measures.get(name) for name in ("face_share", "face_count", "face_size"))
    if share is None:
        return
    if count is None or size is None:
        yield "no face found"
        return
    framing = "in close-up" if size > 0.35 else "at medium distance" if size > 0.15 else "far away"
    found = f"one face found, {framing}" if count == 1 else f"{count:.0f} faces found, the main one {framing}"
    yield found + (f", in {share:.0%} of the frames" if share < 0.8 else "")


def _extremes(measures: Measures, limits: list[Any]) -> Iterator[str]:
    for name, low, high, below, above in limits:
        value = measures.get(name)
        if value is not None and low is not None and value < low:
            yield below
        elif value is not None and high is not None and value > high:
            yield above


def _timed(events: list[Event]) -> Iterator[str]:
    for event in sorted(events, key=lambda event: (event["start"], event["kind"])):
        start, end = f"{event['start']:.1f} s", f"{event['end']:.1f} s"
        yield f"{_EVENTS[event['kind']]} " + (f"at {start}" if start == end else f"from {start} to {end}")
