"""Numerals as they were spoken. An aligner knows letters alone, and "2014" takes as long to say as a dozen of them."""

import re
from contextlib import suppress
from itertools import islice, product

from num2words import num2words
from rapidfuzz.distance import Indel

# Other languages' words for these sound much the same.
_UNITS = {"$": "dollars", "€": "euros", "£": "pounds", "¥": "yen", "%": "percent", "°": "degrees"}
_NUMBER = r"(?P<whole>\d{1,3}(?:[.,]\d{3})+(?!\d)|\d+)(?P<ordinal>(?:st|nd|rd|th|º|ª)\b)?"
_PIECES = re.compile(rf"{_NUMBER}|[{''.join(_UNITS)}]|[^\W\d_]+|[.,](?=\d)")  # number, unit, letters, decimal mark
_LEADING_UNIT = re.compile(r"([$€£¥])(\d(?:[\d.,]*\d)?)")
_LONGEST = 15  # digits; nobody says a longer number as one
_MOST_READINGS = 200  # of one word


def has_numeral(word: str) -> bool:
    return any(map(str.isdecimal, word))


def spell_numerals(words: list[str], language: str | None, heard: str) -> list[str]:
    """`words`, each numeral in the reading that best fits what was `heard`. One with no known reading stays."""
    spoken = list(words)
    choices = {place: _readings(word, language or "") for place, word in enumerate(words) if has_numeral(word)}
    for place, readings in choices.items():
        spoken[place] = readings[0]
    for place, readings in choices.items():
        before, after = " ".join(spoken[:place]), " ".join(spoken[place + 1 :])
        misfits = [Indel.distance(f"{before} {reading} {after}".lower(), heard.lower()) for reading in readings]
        spoken[place] = readings[misfits.index(min(misfits))]
    return spoken


def _readings(word: str, language: str) -> list[str]:
    """The ways to say a word such as `$3.50`, `10:05`, `21st` or `COVID-19`, the plainest first."""
    orders = dict.fromkeys([_LEADING_UNIT.sub(r"\2\1", word), re.sub(r"([$€£¥])([\d,]+)\.", r"\2\1", word)])
    readings = []
    for order in orders:  # "three fifty dollars", or "three dollars fifty"
        pieces = [_ways_to_say(piece, language) for piece in _PIECES.finditer(order)]
        readings += [" ".join(filter(None, parts)) for parts in islice(product(*pieces), _MOST_READINGS)]
    # The closing punctuation stays, to take up whatever sound follows the word.
    ending = word[len(word.rstrip(".,;:!?…")) :]
    return [reading + ending for reading in readings if reading] or [word]


def _ways_to_say(piece: re.Match[str], language: str) -> list[str]:
    if piece[0] in _UNITS:
        return [_UNITS[piece[0]], ""]
    if piece[0] in ".,":
        return [" ".join(_say("0.5", language).split()[1:-1]), ""]  # the "point" of "zero point five"
    if not piece["whole"]:
        return [piece[0]]
    digits = re.sub(r"\D", "", piece["whole"])
    ways = []
    if len(digits) <= _LONGEST:
        # Many languages mark an ordinal with a full stop, or not at all as in "May 4".
        forms = ["ordinal"] if piece["ordinal"] else ["cardinal", "year", "ordinal"]
        ways += [_say(int(digits), language, form) for form in forms]
    if len(digits) in (3, 4):  # "one twenty"
        ways.append(f"{_say(int(digits[:-2]), language)} {_say(int(digits[-2:]), language)}".strip())
    ways.append(" ".join(_say(int(digit), language) for digit in digits).strip())
    if language == "en":
        ways += [way.replace(" and ", " ").replace("zero", "oh") for way in ways]
        ways += ["", "o'clock"] if digits == "00" else []
    return list(dict.fromkeys(ways)) if any(ways) else []


def _say(number: int | str, language: str, form: str = "cardinal") -> str:
    """Empty where num2words lacks the language, or that form of it."""
    if language == "am":  # num2words never returns from some Amharic numbers, such as 1234567
        return ""
    with suppress(Exception):  # each of its languages refuses with an error of its own choice
        return " ".join(re.split(r"[\s,-]+", num2words(number, lang=language, to=form)))
    return ""
