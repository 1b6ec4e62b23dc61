"""Read a table's answers and choices in the many ways that benchmarks write them, and tell the kind of task."""

import ast
import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from string import ascii_lowercase
from typing import Any

from curation.core.errors import InputError, some
from curation.core.io.frames import as_cell
from curation.core.io.numbers import read_number
from curation.core.labels import as_vote

_SEPARATORS = ["\n", "|", ";", ","]
_LETTERED = re.compile(r"\(?([A-Za-z])[.):]\s+(.+)", re.DOTALL)  # "B. calm" or "(b) calm"
_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")
_MOST_CLASSES = 60
_MOST_SCALE_POINTS = 12
_LONGEST_LIST = 100_000  # characters of a cell that Python's own parser is given
Offer = dict[str, str]  # an item's choices, each under its letter
Reading = Callable[[str, Offer], str | None]


@dataclass(frozen=True)
class Answers:
    kind: str
    answers: list[list[str] | None]  # None where it is withheld
    choices: list[list[str] | None]
    how: str  # they were read, for the report


def read_answers(cells: Sequence[str | None], choice_cells: Sequence[Sequence[str | None]], where: str) -> Answers:
    """`choice_cells` has one column that lists each item's choices, a column for each choice, or none."""
    if not any(cells):
        raise InputError(f"{where}: every answer is blank. Name the column that holds them with --answer.")
    if not choice_cells:
        return _without_choices(cells)
    if len(choice_cells) == 1:
        offers = _listed_offers(choice_cells[0], where)
    else:
        offers = [_offer(row) for row in zip(*choice_cells, strict=True)]
    how, answers = _best_reading(cells, offers, where)
    several = any(answer and len(answer) > 1 for answer in answers)
    return Answers("multi" if several else "single", answers, [list(offer.values()) for offer in offers], how)


def _parsed(cell: str) -> Any:
    """A list or mapping as JSON, Python or NumPy writes it; else None."""
    if cell[0] not in "[{" or cell[-1] not in "]}":
        return None
    try:
        return json.loads(cell)
    except (ValueError, RecursionError):
        pass
    try:
        if not _QUOTED.sub("", cell).strip("[], \n"):  # NumPy writes no commas, so Python would join its texts
            return [ast.literal_eval(text) for text in _QUOTED.findall(cell)]
        parsed = ast.literal_eval(cell[:_LONGEST_LIST])
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None
    return parsed if isinstance(parsed, list | dict) else None


def _offer(choices: Sequence[Any], keys: Sequence[Any] | None = None) -> Offer:
    texts = [as_cell(choice).strip() for choice in choices]
    letters = [*ascii_lowercase, *(f"#{place}" for place in range(len(ascii_lowercase), len(texts)))]
    lettered = [_LETTERED.fullmatch(text) for text in texts]
    if all(match and match[1].lower() == letter for match, letter in zip(lettered, letters, strict=False)):
        texts = [match[2] for match in lettered if match]
    names = [as_cell(key).lower() for key in keys] if keys else letters
    return {name: text for name, text in zip(names, texts, strict=False) if text}


def _listed_offers(cells: Sequence[str | None], where: str) -> list[Offer]:
    parsed = {cell: _parsed(cell) for cell in dict.fromkeys(cells) if cell}
    plain = [cell for cell, value in parsed.items() if value is None]
    separator = next((sign for sign in _SEPARATORS if all(sign in cell for cell in plain)), None)
    if not separator or not parsed:
        unlisted = next((cell for cell in plain if not any(sign in cell for sign in _SEPARATORS)), some(plain, 1))
        raise InputError(
            f"{where}: --choices names a column whose cells are not all lists, such as '{unlisted[:80]}'. Write "
            '["calm", "sad"] or calm|sad. If each choice has its own column, name them all: --choices A,B,C,D.'
        )
    offers: dict[str | None, Offer] = {None: {}}
    for cell, value in parsed.items():
        if isinstance(value, list) and value and all(isinstance(one, dict) and "text" in one for one in value):
            value = {"text": [one["text"] for one in value], "label": [one["label"] for one in value if "label" in one]}
        if isinstance(value, dict) and isinstance(value.get("text"), list):
            offers[cell] = _offer(value["text"], value.get("label"))
        elif isinstance(value, dict):
            offers[cell] = _offer(list(value.values()), list(value))
        else:
            offers[cell] = _offer(cell.split(separator) if value is None else value)
    return [offers[cell] for cell in cells]


def _by_text(answer: str, offer: Offer) -> str | None:
    if answer in offer.values():
        return answer
    lettered = _LETTERED.fullmatch(answer)
    forms = {as_vote(answer), as_vote(lettered[2] if lettered else answer)}
    return next((choice for choice in offer.values() if as_vote(choice) in forms), None)


def _by_letter(answer: str, offer: Offer) -> str | None:
    return offer.get(answer.strip("().: ").lower())


def _by_index(first: int) -> Reading:
    def read(answer: str, offer: Offer) -> str | None:
        number = read_number(answer)
        return None if number is None else dict(enumerate(offer.values(), first)).get(number)  # type: ignore[call-overload]

    return read


_FROM_0, _FROM_1 = "as places among the choices, from 0", "as places among the choices, from 1"
_READINGS: dict[str, Reading] = {
    "as the choices' own words": _by_text,
    "as the choices' letters": _by_letter,
    _FROM_0: _by_index(0),
    _FROM_1: _by_index(1),
}


def _parts(cell: str) -> list[str]:
    listed = _parsed(cell)
    parts = map(as_cell, listed) if isinstance(listed, list) else re.split(r"[,;|]", cell)
    return list(dict.fromkeys(filter(None, map(str.strip, parts))))


def _best_reading(cells: Sequence[str | None], offers: list[Offer], where: str) -> tuple[str, list[list[str] | None]]:
    """One reading serves the whole column: the one that finds the most answers among their choices."""
    found: dict[str, list[list[str] | None]] = {}
    answered = sum(map(bool, cells))
    for how, read in _READINGS.items():
        found[how] = [_read(cell, offer, read) if cell else None for cell, offer in zip(cells, offers, strict=True)]
        if how not in (_FROM_0, _FROM_1) and sum(map(bool, found[how])) == answered:
            break
    fits = {how: sum(map(bool, answers)) for how, answers in found.items()}
    how = max(fits, key=fits.__getitem__)
    withheld = {None, "-1"} if how in (_FROM_0, _FROM_1) else {None}  # as on the Hub
    if 2 * fits[how] < sum(cell not in withheld for cell in cells) or not fits[how]:
        cell, offer = next((c, o) for c, o, a in zip(cells, offers, found[how], strict=True) if c and not a)
        raise InputError(
            f"{where}: most answers are not among their item's choices, as words, letters or places. One is "
            f"'{cell[:80]}', beside: {some(offer.values())[:200] or 'no choices'}. Check --answer and --choices."
        )
    if how == _FROM_0 and fits[_FROM_0] == fits[_FROM_1]:
        raise InputError(
            f"{where}: the answers could be places counted from 0 or from 1, since neither the first place nor the "
            "last tells. Write them as letters, or as the choices' words."
        )
    # What fits no choice stays as it is written, for the audit to report.
    rows = zip(cells, found[how], offers, strict=True)
    return how, [None if c in withheld or not c else a or _as_written(c, o, _READINGS[how]) for c, a, o in rows]


def _read(cell: str, offer: Offer, read: Reading) -> list[str] | None:
    if whole := read(cell, offer):
        return [whole]
    parts = [read(part, offer) for part in _parts(cell)]
    return sorted({*filter(None, parts)}) if all(parts) else None


def _as_written(cell: str, offer: Offer, read: Reading) -> list[str] | None:
    parts = {part: read(part, offer) for part in _parts(cell)}
    return (
        sorted(choice or part for part, choice in parts.items()) if any(parts.values()) else [cell] if parts else None
    )


def _without_choices(cells: Sequence[str | None]) -> Answers:
    different = list(dict.fromkeys(filter(None, cells)))
    as_written: list[list[str] | None] = [[cell] if cell else None for cell in cells]
    numbers = {cell: read_number(cell) for cell in different}
    if None not in numbers.values() and len(different) > _MOST_SCALE_POINTS:
        as_numbers = [[as_cell(numbers[cell])] if cell else None for cell in cells]
        ends = [as_cell(end(number for number in numbers.values() if number is not None)) for end in (min, max)]
        return Answers("regression", as_numbers, [ends] * len(cells), f"as numbers from {' to '.join(ends)}")

    parts = {cell: _parts(cell) for cell in different}
    pieces = {as_vote(part) for own in parts.values() for part in own}
    in_brackets = all(isinstance(_parsed(cell), list) for cell in different)
    # Labels that are joined recur in other company. The parts of "no, thanks" do not.
    recur = len(pieces) < sum(map(len, parts.values())) and len(pieces) <= min(_MOST_CLASSES, len(different) + 1)
    if not in_brackets and not recur:
        parts = {cell: [cell] for cell in different}
    spelling: dict[str, str] = {}
    labels = {c: sorted({spelling.setdefault(as_vote(part), part) for part in own}) for c, own in parts.items()}
    wordy = sum(len(label.split()) for label in spelling.values()) > 4 * len(spelling)
    if (wordy or len(spelling) > _MOST_CLASSES) and 2 * len(spelling) > sum(map(bool, cells)):
        return Answers("text", as_written, [None] * len(cells), "as free text")
    if len(spelling) < 2:
        raise InputError(f"Every answer is '{different[0][:80]}'. Check --answer, or name the --choices.")
    kind = "multi" if any(len(own) > 1 for own in labels.values()) else "single"
    answers = [labels[cell] or None if cell else None for cell in cells]
    how = f"as {'sets of ' if kind == 'multi' else ''}labels: {some(sorted(spelling.values()), 10)}"
    return Answers(kind, answers, [sorted(spelling.values())] * len(cells), how)
