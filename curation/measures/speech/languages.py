"""Texts compared without regard to how each language spells them."""

from functools import cache
from typing import Any

from rapidfuzz.distance import Indel

_CHINESE_DIGITS = str.maketrans("零〇一二三四五六七八九", "00123456789")


def text_match(given: str, heard: str, language: str | None) -> float:
    """The share of characters that two texts have in common and in order, once spelling is normalised."""
    return round(Indel.normalized_similarity(*(normalise(t, language).replace(" ", "") for t in (given, heard))), 3)


def normalise(text: str, language: str | None) -> str:
    """Whisper's own normalisation, under which "eleven o'clock" and "11 o'clock" are the same."""
    if language in ("zh", "yue"):  # Whisper writes traditional or simplified characters as it pleases
        text = _simplifier().convert(text).translate(_CHINESE_DIGITS)
    return str(_normaliser(language == "en")(text.replace("’", "'"))).strip()


@cache
def _normaliser(english: bool) -> Any:
    from transformers.models.whisper.english_normalizer import BasicTextNormalizer, EnglishTextNormalizer

    return EnglishTextNormalizer({}) if english else BasicTextNormalizer()


@cache
def _simplifier() -> Any:
    from opencc import OpenCC

    return OpenCC("t2s")
