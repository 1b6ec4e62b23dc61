"""Numerals in word times, and languages that a Whisper model has no token for."""

import pytest

from curation.measures.speech import whisper
from curation.measures.speech.numerals import spell_numerals
from curation.measures.steps.transcription import transcriber
from curation.media.probe import probe
from curation.media.sound import decode_sound
from helpers import Bench, ffmpeg


@pytest.mark.parametrize(
    ("written", "language", "said"),
    [
        ("I paid $1,250 in 1987.", "en", "I paid one thousand two hundred fifty dollars in nineteen eighty seven."),
        ("Only 2010 of them", "en", "Only two thousand and ten of them"),
        ("It is $3.50 or 2.5%", "en", "It is three dollars fifty or two point five percent"),
        ("At 9:05 on the 21st", "en", "At nine oh five on the twenty first"),
        ("Dial 911 for B12", "en", "Dial nine one one for B twelve"),
        ("Nur 3,5 Liter", "de", "Nur drei Komma fünf Liter"),
        ("Ni 2014", "xx", "Ni 2014"),
    ],
)
def test_a_numeral_is_spelt_as_it_was_heard(written, language, said):
    spoken = spell_numerals(written.split(), language, said.upper().replace("T", "D", 1))
    assert (" ".join(spoken), len(spoken)) == (said, len(written.split()))


@pytest.fixture(scope="module")
def speech(tmp_path_factory, cache):
    return transcriber(Bench(tmp_path_factory.mktemp("numerals") / "w", cache).workspace)


@pytest.fixture(scope="module")
def price(tmp_path_factory):
    path = tmp_path_factory.mktemp("price") / "price.wav"
    said = "It cost forty three thousand dollars in twenty fourteen."
    if b"flite" not in ffmpeg("-filters"):
        pytest.skip("this ffmpeg cannot speak")
    ffmpeg("-f", "lavfi", "-i", f"flite=text={said}:voice=slt", path)
    return decode_sound(path, probe(path).sound, 0, None, 16_000)


def test_numerals_are_timed_as_the_words_that_spell_them(speech, price):
    digits, spelt = (
        speech.transcribe(price, f"It cost {amount} in {year}.", "en")
        for amount, year in (("$43,000", "2014"), ("forty-three thousand dollars", "twenty fourteen"))
    )
    words = spelt["words"]
    expected = [words[2]["start"], words[4]["end"], words[5]["start"], words[5]["end"], words[6]["start"]]
    times = [word[edge] for word in digits["words"][2:] for edge in ("start", "end")]
    assert times == pytest.approx([*expected, words[7]["end"]], abs=0.05)
    assert digits["word_times"] == "aligned"


def test_a_whisper_with_no_token_for_cantonese_is_told_chinese(speech):
    model = whisper._load(speech.recogniser)
    known = [whisper._own_code(model, code) for code in ("yue", "zh", "en", "xx", None)]
    assert known == ["zh", "zh", "en", None, None]
