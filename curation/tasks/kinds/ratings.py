"""Read a number on a scale out of a model's raw text."""

import re
import unicodedata
from collections.abc import Sequence

from curation.core.io.numbers import read_number
from curation.tasks.kinds.assertions import refuses, sentences
from curation.tasks.kinds.label_reading import ANSWER_NAMES
from curation.tasks.kinds.markings import markings
from curation.tasks.kinds.responses import readable_part

Scale = tuple[float, float]
_RATING_NAMES = "score|rating|value|valence|arousal|dominance|intensity|sentiment|评分|得分|分数"
_N = r"[+-]?(?:\d{1,12}+(?:[.,]\d{1,20}+)?|\.\d{1,20}+)(?:e[+-]?\d{1,3}+)?"
_START = r"(?<![a-z0-9_.])"
_NUMBER = re.compile(rf"{_START}{_N}(?![a-z0-9_%]|\.\d)")
_RANGE = re.compile(rf"{_START}({_N})(?: ?\([^()\n]{{1,40}}\))? ?(?:to|and|-|~|到|至) ?({_N})")
_OUT_OF = re.compile(rf"(?:(?<=\d) ?/ ?|\bout of )({_N})|{_START}({_N})-point\b")
_NO_RATING = re.compile(
    rf'(?m)"[^"\n]*[a-z][^"\n]*+"|“[^“”]*+”|^ *+(?:step )?\d{{1,2}}[.):] (?=\W{{0,4}}[a-z])|\bstep \d+'
    rf"|\b(?:not|than) (?:an? )?{_N}|{_START}{_N} ?(?:seconds?|times|words|people|frames?|hz|db)\b"
    rf"|\b(?:where|with|and) {_N} (?:is|being|means)\b"
)


def scale_of(choices: Sequence[str]) -> Scale:
    """An item with a number for its answer has the scale's two ends as its choices."""
    return float(choices[0]), float(choices[1])


def as_text(number: float) -> str:
    return repr(float(number) + 0.0).removesuffix(".0")


def read_rating(response: str, choices: Sequence[str]) -> list[str] | None:
    """The whole response, or what it marks as its answer, or a number alone at its start or end, or its only one."""
    text, (low, high) = readable_part(response), scale_of(choices)
    if (number := read_number(text)) is not None:
        # A regressor may overshoot a little. Beyond that it answers on another scale.
        return [as_text(number)] if 2 * low - high <= number <= 2 * high - low else None
    marked = next((found for names in (ANSWER_NAMES, _RATING_NAMES) for _, found in markings(text, names)), None)
    if marked is None and refuses(text):
        return None
    parts = sentences(marked or text)
    alone = {number for part in parts[:1] + parts[-1:] if (number := read_number(part.strip(" *.。"))) is not None}
    is_numbered_list = marked is None and bool(re.match(r"\s*1\. ", text)) and len(parts) > 2
    found = alone if alone and not is_numbered_list else _numbers(marked or text, (low, high))
    return [as_text(min(found))] if len(found) == 1 and low <= min(found) <= high else None


def _numbers(text: str, scale: Scale) -> set[float]:
    """Without those that only repeat the scale, count steps, or stand in a quotation. Empty on another scale."""
    text = re.sub(r"[−–]|\b(?:minus|negative) (?=\d)", "-", unicodedata.normalize("NFKC", text).lower())
    text = _RANGE.sub(lambda ends: " " if tuple(map(read_number, ends.groups())) == scale else ends[0], text)
    if any(read_number(top[1] or top[2]) not in (scale[1], scale[1] - scale[0] + 1) for top in _OUT_OF.finditer(text)):
        return set()
    text = _NO_RATING.sub(" ", _OUT_OF.sub(" ", text))
    return {number for found in _NUMBER.findall(text) if (number := read_number(found)) is not None}
