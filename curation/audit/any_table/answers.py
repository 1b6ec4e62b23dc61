"""Read a table's answers in the many ways that benchmarks write them, and tell the kind of task."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from curation.audit.any_table.choices import LETTERED, Offer, Order, are_marks, marked, parsed, written_like
from curation.audit.any_table.columns import is_mark
from curation.core.errors import InputError, some
from curation.core.io.frames import as_cell
from curation.core.io.numbers import read_number
from curation.core.io.text_files import shortened
from curation.core.labels import as_vote

NO_LABEL = "none"  # the answer of an item that has none of the labels
_MOST_CLASSES = 60
_MOST_SCALE_POINTS = 12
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
        return int(number) - first if number in range(first, len(offer.texts) + first) else None

    return Notation(f"as places among the choices, from {first}", place, first)


WORDS = Notation("as the choices' own words", _by_text)
NOTATIONS = [WORDS, Notation("as the choices' letters", _by_letter), _by_place(0), _by_place(1)]


def _parts(value: Any) -> list[str]:
    listed = parsed(value)
    parts = map(as_cell, listed) if isinstance(listed, list) else re.split(r"[,;|]", as_cell(value))
    return list(dict.fromkeys(filter(None, map(str.strip, parts))))


def named_choices(value: Any, offer: Offer, notation: Notation) -> list[str]:
    """Empty unless every part of the answer names a choice."""
    if (whole := notation.place(as_cell(value).strip(), offer)) is not None:
        return [offer.texts[whole]]
    places = [notation.place(part, offer) for part in _parts(value)]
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
    places = {part: notation.place(part, offer) for part in _parts(value)}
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


def of_label_columns(columns: Mapping[str, Sequence[Any]], where: str) -> TaskAnswers:
    """A column for each label, with 1 where an item has it."""
    for title, values in columns.items():
        if wrong := next((cell for value in values if (cell := as_cell(value).strip()) and not is_mark(cell)), None):
            raise InputError(
                f"{where}: with a column for each label, each cell is 0 or 1, and '{title}' has '{shortened(wrong)}'. "
                "Name one column with --answer."
            )
    rows = list(zip(*columns.values(), strict=True))
    answers = [(sorted(marked([*columns], row)) or [NO_LABEL]) if any(map(is_mark, row)) else None for row in rows]
    labels = [*columns, *([NO_LABEL] if [NO_LABEL] in answers else [])]
    return _of_labels(answers, labels, are_sets=True)


def _of_labels(
    answers: list[Answer], labels: list[str], remark: str = "", class_ids: bool = False, are_sets: bool = False
) -> TaskAnswers:
    kind = "multi" if are_sets or any(answer and len(answer) > 1 for answer in answers) else "single"
    how = f"as {'sets of ' if kind == 'multi' else ''}labels: {some(map(shortened, labels), 10)}{remark}"
    return TaskAnswers(kind, answers, [labels] * len(answers), how, class_ids=class_ids)


def without_choices(values: Sequence[Any], where: str, kind: str | None, names: Mapping[str, str]) -> TaskAnswers:
    """`names` are the classes' by their ids. With no `kind`, the answers tell it."""
    cells = [as_cell(value).strip() for value in values]
    different = list(dict.fromkeys(filter(None, cells)))
    if names and all(part.lstrip("-").isdecimal() for cell in different for part in _parts(cell)):
        return _of_named_classes(cells, names, where)
    if kind == "regression" or (not kind and _are_ratings(different, len(cells))):
        return _of_ratings(cells, where)
    as_text = TaskAnswers("text", [[cell] if cell else None for cell in cells], [None] * len(cells), "as free text")
    if kind == "text":
        return as_text

    parts = {cell: _parts(cell) for cell in different}
    if kind == "single" or (not kind and not _are_lists(parts)):
        parts = {cell: [cell] for cell in different}
    spelling: dict[str, str] = {}
    labels = {c: sorted({spelling.setdefault(as_vote(part), part) for part in own}) for c, own in parts.items()}
    uses = Counter(label for cell in cells if cell for label in labels[cell])
    wordy = sum(len(label.split()) for label in uses) > 4 * len(uses)
    are_sets = any(len(own) > 1 for own in labels.values())
    # A fixed list of labels is used again and again, and a free vocabulary has many words that occur once.
    is_free = len(uses) > _MOST_CLASSES and 5 * list(uses.values()).count(1) > len(uses)
    if kind == "open" or (not kind and are_sets and is_free and not wordy):
        answers = [[as_vote(label) for label in labels[cell]] or None if cell else None for cell in cells]
        return TaskAnswers("open", answers, [None] * len(cells), f"as lists of free labels, {len(uses):,} in all")
    if (
        not kind
        and len(uses) == len(cells) > 10
        and all(re.fullmatch(r"(?=.*\d)(?=.*[a-z_])\S+", c) for c in different)
    ):
        raise InputError(f"{where}: the answers look like ids, such as '{shortened(different[0])}'. Check --answer.")
    if not kind and (wordy or len(uses) > _MOST_CLASSES) and 2 * len(uses) > sum(map(bool, cells)):
        return as_text
    if len(uses) < 2:
        raise InputError(
            f"{where}: every answer is '{shortened(different[0])}'. Check --answer, or name the --choices."
        )
    numbered = all(label.isdecimal() for label in uses)
    empty = [NO_LABEL] if not all(labels.values()) else []
    remark = " (--kind regression would read a scale)" if numbered and not are_sets and len(uses) > 2 else ""
    known = sorted(uses, key=int) if numbered else sorted(uses)
    return _of_labels([labels[cell] or empty if cell else None for cell in cells], [*known, *empty], remark)


def _of_named_classes(cells: list[str], names: Mapping[str, str], where: str) -> TaskAnswers:
    ids = {cell: _parts(cell) for cell in cells if cell not in ("", "-1") or cell in names}
    if unknown := sorted({id_ for own in ids.values() for id_ in own} - names.keys()):
        raise InputError(f"{where}: no label has the class id {some(unknown)}. Name them all with --labels.")
    answers = [sorted(names[id_] for id_ in ids[cell]) or [NO_LABEL] if cell in ids else None for cell in cells]
    labels = list(dict.fromkeys([*names.values(), *([NO_LABEL] if [NO_LABEL] in answers else [])]))
    return _of_labels(answers, labels, class_ids=list(names) == [*map(str, range(len(names)))])


def _are_ratings(different: list[str], items: int) -> bool:
    """Whole numbers from 0 are class ids, unless they are too many for that. `3,17` may be two ids or one number."""
    if None in map(read_number, different):
        return False
    if all(cell.isdecimal() for cell in different):
        highest = max(map(int, different))
        is_dense = 5 * len(different) <= items and highest <= 1.2 * len(different)
        return len(different) > _MOST_SCALE_POINTS and highest > _MOST_CLASSES and not is_dense
    if all(re.fullmatch(r"\d+(?:,\d+)?", cell) for cell in different):
        pairs = [cell.partition(",")[::2] for cell in different]
        tails, highest = {tail for _, tail in pairs if tail}, max(int(head) for head, _ in pairs)
        are_decimals = tails <= {"5", "25", "75"} or any(tail == head or re.match(r"0\d", tail) for head, tail in pairs)
        return are_decimals or 2 * sum(int(tail) > highest for tail in tails) > len(tails)
    return len(different) > _MOST_SCALE_POINTS


def _of_ratings(cells: list[str], where: str) -> TaskAnswers:
    numbers = {cell: read_number(cell) for cell in cells if cell}
    if wrong := [cell for cell, number in numbers.items() if number is None]:
        raise InputError(f"{where}: the answer '{shortened(wrong[0])}' is no number. Check --answer and --kind.")
    ends = [as_cell(end(number or 0.0 for number in numbers.values())) for end in (min, max)]
    answers: list[Answer] = [[as_cell(numbers[cell])] if cell else None for cell in cells]
    how = f"as numbers from {' to '.join(ends)} (--kind single or multi would read class ids)"
    return TaskAnswers("regression", answers, [ends] * len(cells), how)


def _are_lists(parts: Mapping[str, list[str]]) -> bool:
    """Labels that are joined recur in other company. The parts of "no, thanks" do not."""
    if all(isinstance(parsed(cell), list) for cell in parts) or all(
        p.isdecimal() for own in parts.values() for p in own
    ):
        return True
    pieces, uses = {as_vote(part) for own in parts.values() for part in own}, sum(map(len, parts.values()))
    is_brief = sum(len(piece.split()) for piece in pieces) <= 2 * len(pieces)
    return len(pieces) < uses and (
        len(pieces) <= min(_MOST_CLASSES, len(parts) + 1) or (is_brief and 2 * len(pieces) < uses)
    )
