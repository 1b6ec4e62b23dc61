"""The parts that messages are made of."""

import pytest

from curation.core.errors import suggest

WORDS = ["train", "validation", "test", "sad", "happy", "angry", "min_share", "min_raters", "Neutral"]


@pytest.mark.parametrize(
    ("wrong", "meant"),
    [
        ("tset", "test"),
        ("sda", "sad"),
        ("sadness", "sad"),
        ("ngry", "angry"),
        ("raters", "min_raters"),
        ("NEUTRL", "Neutral"),
    ],
)
def test_a_slip_gets_the_word_that_was_meant(wrong, meant):
    assert suggest(wrong, WORDS) == f"Did you mean '{meant}'?"


@pytest.mark.parametrize("wrong", ["stratify", "seed", "surprise", ""])
def test_another_word_gets_the_choices(wrong):
    assert suggest(wrong, WORDS).startswith("Choose from: Neutral, angry")
