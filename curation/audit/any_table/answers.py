"""Read answers that name an item's choices: by their words, letters or places. And move them with the choices."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from curation.audit.any_table.choices import LETTERED, Offer, Order, are_marks, marked, parsed, written_like
from curation.core.errors import InputError, some
from curation.core.io.frames import as_cell
from curation.core.io.numbers import read_number
from curation.core.io.text_files import shortened
from curation.core.spelling import as_vote

Answer = list[str] | None  # None where it is withheld


@dataclass(frozen=True)
class Notation:
    """One way in which an answer names a choice."""

    how: str
    place: Callable[[str, Offer], int | None]
    first: int | None = None  # of places


@dataclass(frozen=True)
class TaskAnswers:
    """The answers of one task's items, and how they were read."""

    kind: str
    answers: list[Answer]
    choices: list[list[str] | None]
    how: str  # for the report
    notation: Notation | None = None  # where they name choices
    class_ids: bool = False  # they are places among the choices, from 0


def _by_text(answer: str, offer: Offer) -> int | None:
    if answer in offer.texts:
        return offer.texts.index(answer)
    lettered = LETTERED.fullmatch(answer)
    forms = {as_vote(answer), as_vote(lettered[3] if lettered else answer)}
    return next((place for place, choice in enumerate(offer.texts) if as_vote(choice) in forms), None)


def _by_letter(answer: str, offer: Offer) -> int | None:
    key = answer.strip("()[].: ").lower()
    return offer.keys.index(key) if key in offer.keys else None


def _by_place(first: int) -> Notation:
    def place(answer: str, offer: Offer) -> int | None:
        number = read_number(answer)
        if number is None or number not in range(first, len(offer.texts) + first):
            return None
        return int(number) - first

    return Notation(f"as places among the choices, from {first}", place, first)


WORDS = Notation("as the choices' own words", _by_text)
NOTATIONS = [WORDS, Notation("as the choices' letters", _by_letter), _by_place(0), _by_place(1)]


def parts_of(value: Any) -> list[str]:
    listed = parsed(value)
    parts = map(as_cell, listed) if isinstance(listed, list) else re.split(r"[,;|]", as_cell(value))
    return list(dict.fromkeys(filter(None, map(str.strip, parts))))


def named_choices(value: Any, offer: Offer, notation: Notation) -> list[str]:
    """Empty unless every part of the answer names a choice."""
    if (whole := notation.place(as_cell(value).strip(), offer)) is not None:
        return [offer.texts[whole]]
    places = [notation.place(part, offer) for part in parts_of(value)]
    return [] if None in places else sorted({offer.texts[place] for place in places if place is not None})


def among_choices(values: Sequence[Any], offers: Sequence[Offer], where: str, count_from: int | None) -> TaskAnswers:
    """One notation serves the whole column: the one that finds the most answers among their choices."""
    choices: list[list[str] | None] = [offer.texts for offer in offers]
    rows = [(value if as_cell(value).strip() else None, offer) for value, offer in zip(values, offers, strict=True)]
    if any(offer.marked for offer in offers):
        return _of_sets([sorted(offer.marked) or None for offer in offers], choices, "as the choices marked 1")
    if all(are_marks(parsed(value), len(offer.texts)) for value, offer in rows if value is not None):
        answers = [
            None if value is None else sorted(marked(offer.texts, parsed(value))) or None for value, offer in rows
        ]
        return _of_sets(answers, choices, "as a 0 or 1 for each choice")

    fits, answered = {}, sum(value is not None for value, _ in rows)
    for notation in NOTATIONS if count_from is None else [NOTATIONS[2 + count_from]]:
        fits[notation] = sum(bool(named_choices(value, offer, notation)) for value, offer in rows if value is not None)
        if notation.first is None and fits[notation] == answered:
            break
    best = max(fits, key=fits.__getitem__)
    if best.first is not None:  # the Hub withholds an answer as -1
        rows = [(None if as_cell(value) == "-1" else value, offer) for value, offer in rows]
    if not fits[best] or 2 * fits[best] < sum(value is not None for value, _ in rows):
        unread = (
            (value, offer) for value, offer in rows if value is not None and not named_choices(value, offer, best)
        )
        value, offer = next(unread, (values[0], offers[0]))
        raise InputError(
            f"{where}: most answers are not among their item's choices, as words, letters or places. One is "
            f"'{shortened(as_cell(value))}', beside: {shortened(some(offer.texts), 200) or 'no choices'}. "
            "Check --answer and --choices."
        )
    if best.first == 0 and fits.get(NOTATIONS[3]) == fits[best]:
        raise InputError(
            f"{where}: the answers could be places counted from 0 or from 1, since neither the first place nor the "
            "last tells. Add --count-from 0 or --count-from 1."
        )
    answers = [None if v is None else named_choices(v, o, best) or _as_written(v, o, best) for v, o in rows]
    return _of_sets(answers, choices, best.how, best)


def _of_sets(
    answers: list[Answer], choices: list[list[str] | None], how: str, by: Notation | None = None
) -> TaskAnswers:
    kind = "multi" if any(answer and len(answer) > 1 for answer in answers) else "single"
    return TaskAnswers(kind, answers, choices, how, by, class_ids=by is not None and by.first == 0)


def _as_written(value: Any, offer: Offer, notation: Notation) -> Answer:
    """What fits no choice stays as it is written, for the audit to report."""
    places = {part: notation.place(part, offer) for part in parts_of(value)}
    if all(place is None for place in places.values()):
        return [as_cell(value).strip()] if places else None
    return sorted(part if place is None else offer.texts[place] for part, place in places.items())


def moved_answer(value: Any, offer: Offer, notation: Notation | None, order: Order) -> Any:
    """The answer in its own form, once the choices stand in `order`."""
    listed = parsed(value)
    if notation is None:
        return written_like(value, [listed[old] for old in order]) if isinstance(listed, list) else value
    if (old := notation.place(cell := as_cell(value).strip(), offer)) is None:
        if isinstance(listed, list):
            return written_like(value, [moved_answer(part, offer, notation, order) for part in listed])
        parts = re.split(r"([,;|]\s*)", cell)
        return "".join(moved_answer(part, offer, notation, order) for part in parts) if parts[1:] else value
    new = list(order).index(old)
    if notation.first is not None:
        return type(value)(new + notation.first)
    if notation is WORDS and (cell in offer.texts or not LETTERED.fullmatch(cell)):
        return value
    key = re.compile(re.escape(offer.keys[old]), re.IGNORECASE)
    moved = key.sub(lambda found: offer.keys[new].upper() if found[0].isupper() else offer.keys[new], cell, count=1)
    return type(value)(moved)
