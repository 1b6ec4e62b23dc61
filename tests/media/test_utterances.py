"""Where a recording is cut, given curves that are known exactly."""

from itertools import pairwise

import numpy as np
import pytest

from curation.core.workspace.settings import UncutSettings
from curation.measures.speech.curves import Listening
from curation.measures.speech.utterances import OTHER_CHANNEL, OWN_CHANNEL, channel_turns, find_utterances
from curation.measures.speech.vad import STEP

SETTINGS = UncutSettings()


def talk(*stretches, gaps=(), changes=(), seconds=20, elsewhere=None):
    """Speech over `stretches`, with 0.1 s between words at each of `gaps`."""
    time = np.arange(round(seconds / STEP) + 1) * STEP

    def during(spans):
        return np.any([np.zeros(len(time)), *((time > a - 1e-6) & (time < b - 1e-6) for a, b in spans)], axis=0)

    voiced = during(stretches) & ~during((gap - 0.05, gap + 0.05) for gap in gaps)
    change = during((at, at + STEP) for at in changes)
    other = np.zeros(0) if elsewhere is None else np.where(during(elsewhere), -5.0, -45)
    return Listening(during(stretches) * 1.0, change * 1.0, np.where(voiced, -20.0, -60), other, seconds)


def rows(*turns):
    return [dict(zip(["speaker", "start", "end", "text"], turn, strict=False)) for turn in turns]


def close_to(*spans):
    return [pytest.approx(span, abs=0.06) for span in spans]


def test_a_change_of_voice_is_cut_in_the_nearest_gap_between_words():
    assert find_utterances(talk((1, 9), gaps=[3, 5], changes=[5.2]), SETTINGS) == close_to((0.85, 5), (5, 9.15))


def test_a_shot_change_makes_a_cut_only_between_words_and_leaves_no_glimpse():
    spans = find_utterances(talk((1, 9), gaps=[3]), SETTINGS, shots=[0.96, 3.2, 6, 9.04])
    assert spans == close_to((0.96, 3), (3, 9.04))


def test_turns_are_believed_and_a_remark_within_one_does_not_part_it():
    turns = rows(("a", 1, 3), ("b", 3.1, 3.3), ("a", 3.3, 5.1), ("b", 5.1, 8), ("a", 12, 14))
    spans = find_utterances(talk((1, 8), gaps=[5], changes=[2]), SETTINGS, turns=turns)
    assert spans == close_to((0.85, 5), (5, 8.15), (11.85, 14.15))


def test_subtitles_are_joined_into_sentences_and_parted_where_another_speaks():
    subtitles = rows((None, 1, 3, "When I came"), (None, 3, 5, "home."), (None, 5, 9, "Who? Me."))
    heard = talk((1.1, 8.9), gaps=[3, 5, 7])
    assert find_utterances(heard, SETTINGS, subtitles=subtitles) == close_to((1, 5), (5, 9))
    turns = rows(("a", 1, 7.1), ("b", 7.1, 9))
    assert find_utterances(heard, SETTINGS, turns=turns, subtitles=subtitles) == close_to((1, 5), (5, 7), (7, 9))


def test_the_louder_microphone_has_the_turn_unless_it_never_is():
    turns = channel_turns(talk((1, 4), (6, 9), elsewhere=[(6, 9)]), SETTINGS)
    assert [(turn["speaker"], round(turn["start"])) for turn in turns] == [(OWN_CHANNEL, 1), (OTHER_CHANNEL, 6)]
    assert channel_turns(talk((1, 4), (6, 9), elsewhere=[]), SETTINGS) == []


@pytest.mark.parametrize("seed", range(20))
def test_clips_keep_to_the_set_lengths_and_lose_no_speech(seed):
    random = np.random.RandomState(seed)
    settings = UncutSettings(min_seconds=random.uniform(0.3, 3), max_seconds=random.uniform(7, 15))
    heard = talk((1, 50), (55, 119), gaps=random.uniform(1, 119, 90), changes=random.uniform(1, 119, 9), seconds=120)
    spans = find_utterances(heard, settings, sorted(random.uniform(2, 49, 9)))
    assert all(settings.min_seconds - STEP <= end - start <= settings.max_seconds + STEP for start, end in spans)
    assert [(a[1], b[0]) for a, b in pairwise(spans) if a[1] != b[0]] == close_to((50.15, 54.85))
