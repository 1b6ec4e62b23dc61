"""Choose where to cut a recording: at pauses, speaker changes and shot changes, and between words."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from curation.core.tables import Row
from curation.core.workspace.settings import UncutSettings
from curation.measures.speech.curves import Curve, Listening
from curation.measures.speech.vad import STEP, active_spans, split_at_lulls
from curation.media.signals import runs

OWN_CHANNEL, OTHER_CHANNEL = "the participant's channel", "another channel"
Span = tuple[float, float]

_MARGIN = 0.15  # seconds kept on each side, for soft onsets and endings
_REACH = round(0.24 / STEP)  # how far a cut may move to find a gap between words
_NEW_VOICE = 0.3  # the change of voice that is taken for another speaker
_WORD_GAP = 10  # dB below the speech around it
_SURE = 0.85  # below this likelihood of speech, a sound is more often laughter or noise than a word
_ENDS_A_SENTENCE = re.compile(r"[.?!…。？！][\"'”’»]*$")


def find_utterances(
    heard: Listening,
    settings: UncutSettings,
    shots: Sequence[float] = (),
    turns: Sequence[Row] = (),
    subtitles: Sequence[Row] = (),
) -> list[Span]:
    """The start and end of each utterance. `subtitles` and `turns` are believed over what the detector hears."""
    # Each cut has a weight, because two that lie close together cannot both be made.
    if subtitles:
        stretches = _sentences(subtitles, heard, settings)
        starts = [after[0] for before, after in pairwise(_turns(turns, settings)) if before[2] != after[2]]
        cuts = [(_nearest_gap(heard, time), 1.0) for time in starts]
    elif turns:
        stretches = _with_margins([(start, end) for start, end, _ in _turns(turns, settings)], heard.duration)
        cuts = _shot_cuts(heard, shots)
    else:
        shortest = max(0.1, settings.min_seconds - 2 * _MARGIN)
        stretches = _with_margins(active_spans(heard.speech, settings.min_pause, shortest), heard.duration)
        cuts = _voice_cuts(heard) + _shot_cuts(heard, shots)
    if subtitles or turns:
        stretches = [(_outside_words(heard, start), _outside_words(heard, end)) for start, end in stretches]

    cuts.sort()
    lulls = heard.speech + heard.level / 40
    spans = []
    for start, end in stretches:
        start, end = _within_shots(heard, start, min(end, heard.duration), () if subtitles else shots)
        if end - start < settings.min_seconds - STEP:
            continue
        edges = [start, end]
        inside = cuts[bisect_left(cuts, (start,)) : bisect_left(cuts, (end,))]
        for time, _ in sorted(inside, key=lambda cut: -cut[1]):
            at = bisect_left(edges, time, lo=1)
            if min(time - edges[at - 1], edges[at] - time) >= settings.min_seconds:
                edges.insert(at, time)
        for first, last in pairwise(edges):
            spans += split_at_lulls(lulls, first, last, settings.max_seconds, settings.min_seconds)
    return sorted({(round(start, 3), round(end, 3)) for start, end in spans})


def channel_turns(heard: Listening, settings: UncutSettings) -> list[Row]:
    """Turns by which microphone is the louder. There are none if the others never are: they may be copies."""
    if not len(heard.level_elsewhere):
        return []
    own, other = (
        10 * np.log10(np.convolve(10 ** (level / 10), np.ones(15))[7:-7])
        for level in (heard.level, heard.level_elsewhere)
    )
    # Microphones differ in gain. But one that hears only the far speaker must not be turned up to match.
    gain = np.clip(np.percentile(own, 99) - np.percentile(other, 99), -10, 10)
    speaking = np.zeros(len(own), bool)
    for start, end in active_spans(heard.speech, 0, 0.1):
        speaking[round(start / STEP) : round(end / STEP)] = True
    elsewhere = other + gain > own + 3
    turns = [
        {"speaker": name, "start": round(first * STEP, 3), "end": round(last * STEP, 3)}
        for name, mask in ((OWN_CHANNEL, ~elsewhere), (OTHER_CHANNEL, elsewhere))
        for first, last in runs(speaking & mask, round(settings.min_pause / STEP), round(0.3 / STEP))
    ]
    return sorted(turns, key=lambda turn: turn["start"]) if any(t["speaker"] == OTHER_CHANNEL for t in turns) else []


def _turns(turns: Sequence[Row], settings: UncutSettings) -> list[tuple[float, float, str]]:
    """Each speaker's talk from pause to pause. A remark that falls wholly within another's talk does not part it."""
    joined: dict[str, list[Span]] = defaultdict(list)
    for turn in sorted(turns, key=lambda turn: turn["start"]):
        start, end, own = turn["start"], turn["end"], joined[turn["speaker"]]
        if own and start - own[-1][1] < settings.min_pause:
            start, end = own[-1][0], max(end, own.pop()[1])
        own.append((start, end))
    kept: list[tuple[float, float, str]] = []
    for talk in sorted(((*span, name) for name in joined for span in joined[name]), key=lambda t: (t[0], -t[1])):
        if not kept or talk[1] > kept[-1][1]:
            kept.append(talk)
    return kept


def _sentences(subtitles: Sequence[Row], heard: Listening, settings: UncutSettings) -> list[Span]:
    """Subtitles, joined where one person's sentence runs on into the next."""
    spans = [(subtitles[0]["start"], subtitles[0]["end"])]
    half_pause = settings.min_pause / 2
    for before, cue in pairwise(subtitles):
        # Automatic captions have no full stops, and stay on show through a pause.
        lead_in = _around(heard.speech, max(0, cue["start"] - half_pause), round(half_pause / STEP))
        paused = cue["start"] - before["end"] >= settings.min_pause or lead_in.mean() < 0.5
        runs_on = cue["speaker"] == before["speaker"] and not paused and not _ENDS_A_SENTENCE.search(before["text"])
        if runs_on and cue["end"] - spans[-1][0] <= settings.max_seconds - 2 * _REACH * STEP:
            spans[-1] = spans[-1][0], max(spans[-1][1], cue["end"])
        else:
            spans.append((cue["start"], cue["end"]))
    return spans


def _with_margins(spans: Sequence[Span], duration: float) -> list[Span]:
    """A margin reaches at most half way to the next utterance."""
    bounds = [0.0, *((before[1] + after[0]) / 2 for before, after in pairwise(spans)), duration]
    return [
        (min(start, max(floor, start - _MARGIN)), max(end, min(ceiling, end + _MARGIN)))
        for (start, end), (floor, ceiling) in zip(spans, pairwise(bounds), strict=False)
    ]


def _voice_cuts(heard: Listening) -> list[tuple[float, float]]:
    peaks = (first + int(heard.change[first:last].argmax()) for first, last in runs(heard.change > _NEW_VOICE))
    return [(_nearest_gap(heard, peak * STEP), 1 + heard.change[peak]) for peak in peaks]


def _shot_cuts(heard: Listening, shots: Sequence[float]) -> list[tuple[float, float]]:
    """An editor often cuts to the listener in the middle of a word. Such a shot change makes no cut."""
    cuts = []
    for shot in shots:
        gap = _nearest_gap(heard, shot)
        depth = _around(heard.level, gap, 2 * _REACH).max() - _around(heard.level, gap, 0).min()
        weight = depth / 100 + _around(heard.change, shot, _REACH).max()
        if _around(heard.speech, shot, _REACH).max() < _SURE:
            cuts.append((shot, weight))
        elif depth >= _WORD_GAP:
            cuts.append((gap, weight))
    return cuts


def _within_shots(heard: Listening, start: float, end: float, shots: Sequence[float]) -> Span:
    """Leave out a glimpse of the shot before or after, where no word is lost with it."""

    def is_glimpse(first: float, last: float) -> bool:
        speech = heard.speech[round(first / STEP) : round(last / STEP)].max(initial=0)
        return bool(last - first <= _MARGIN or (last - first < 0.8 and speech < _SURE))

    for shot in shots[bisect_right(shots, start) : bisect_left(shots, end)]:
        if shot - start < end - shot and is_glimpse(start, shot):
            start = shot
        elif shot - start >= end - shot and is_glimpse(shot, end):
            return start, shot
    return start, end


def _outside_words(heard: Listening, time: float) -> float:
    is_edge = not STEP < time < heard.duration - STEP
    return time if is_edge or _around(heard.speech, time, 0).max() < 0.5 else _nearest_gap(heard, time)


def _nearest_gap(heard: Listening, time: float) -> float:
    """The quietest moment within reach; of two about as quiet, the nearer."""
    at = min(round(time / STEP), len(heard.level) - 1)
    steps = np.arange(max(0, at - _REACH), min(len(heard.level), at + _REACH + 1))
    return float(steps[(heard.level[steps] + 0.25 * np.abs(steps - at)).argmin()] * STEP)


def _around(curve: Curve, time: float, reach: int) -> Curve:
    at = min(round(time / STEP), len(curve) - 1)
    return curve[max(0, at - reach) : at + reach + 1]
