"""Whether a recogniser's text can be taken for what was said, and which language a source speaks."""

import zlib
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache
from statistics import median

import regex

OTHER_LANGUAGE, UNKNOWN_LANGUAGE, UNSUPPORTED_LANGUAGE = "other_language", "unknown_language", "unsupported_language"
WRONG_SCRIPT, LOOP, LOW_CONFIDENCE = "wrong_script", "loop", "low_confidence"
UNDETERMINED = "und"  # ISO's code for a language that is not known
Likelihoods = Mapping[str, float]  # of each language

SURE = 0.9  # the likelihood at which one clip tells its language
_RULED_OUT = 0.02
_LEAST_CONFIDENCE = -0.8  # mean log probability of a token
_LEAST_IN_SCRIPT = 0.5  # of the letters. Names and loan words may be in another
# Whisper takes these for one another, so hearing one is no evidence against the other.
_KIN = [{"hi", "ur", "pa"}, {"zh", "yue"}, {"id", "ms"}, {"bs", "hr", "sr"}, {"no", "nn"}, {"es", "gl"}, {"af", "nl"}]
_SCRIPTS = {"Hans": ["Hani"], "Hant": ["Hani"], "Jpan": ["Hani", "Hira", "Kana"], "Kore": ["Hang", "Hani"]}
_ALSO_WRITTEN_IN = {"sr": "Latn", "bs": "Cyrl", "uz": "Cyrl", "pa": "Arab"}


def likeliest(likelihoods: Likelihoods) -> str:
    return max(likelihoods, key=lambda language: likelihoods[language])


def likelihood(language: str, likelihoods: Likelihoods) -> float:
    """Of the language and its kin together."""
    kin = next((group for group in _KIN if language in group), {language})
    return sum(likelihoods.get(member, 0) for member in kin)


def is_another_language(language: str, likelihoods: Likelihoods) -> bool:
    """It takes one language that is clearly heard. A short or emotional clip spreads its likelihood over many."""
    return likelihood(language, likelihoods) < _RULED_OUT and likelihood(likeliest(likelihoods), likelihoods) >= SURE


def shared_language(clips: Sequence[Likelihoods]) -> str | None:
    """The language of a source, from some of its clips. None if they speak several, or none that Whisper knows."""
    total: Counter[str] = Counter()
    for likelihoods in clips:
        total.update(likelihoods)
    if not total:
        return None
    language = likeliest(total)
    others = sum(is_another_language(language, likelihoods) for likelihoods in clips)
    return language if likelihood(language, total) >= 0.5 * len(clips) and others <= 0.1 * len(clips) else None


def each_tells_its_language(clips: Sequence[Likelihoods]) -> bool:
    """True of a mix of languages. In one that Whisper does not know, even the clips that it is sure of are wrong."""
    return bool(clips) and median(likelihood(likeliest(own), own) for own in clips) >= SURE


def doubt_about(text: str, language: str, confidence: float) -> str | None:
    if _share_in_script(text, language) < _LEAST_IN_SCRIPT:
        return WRONG_SCRIPT
    if loops(text):
        return LOOP
    return LOW_CONFIDENCE if confidence < _LEAST_CONFIDENCE else None


def loops(text: str) -> bool:
    raw = text.encode()
    return len(raw) > 2.4 * len(zlib.compress(raw))  # Whisper's own test


def _share_in_script(text: str, language: str) -> float:
    letters = len(regex.findall(r"[\p{L}\ufffd]", text))
    return len(_script_of(language).findall(text)) / letters if letters else float(any(map(str.isdigit, text)))


@cache
def _script_of(language: str) -> regex.Pattern[str]:
    import langcodes

    usual = langcodes.get(language).maximize().script or "Latn"
    scripts = [*_SCRIPTS.get(usual, [usual]), _ALSO_WRITTEN_IN.get(language)]
    return regex.compile(r"(?=\p{L})[" + "".join(rf"\p{{scx={script}}}" for script in scripts if script) + "]")
