"""Read the answers of a table that gives no choices, and tell the kind of task from them."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from curation.audit.any_table.answers import Answer, TaskAnswers, parts_of
from curation.audit.any_table.choices import are_marks, marked, parsed
from curation.audit.any_table.columns import is_mark
from curation.core.errors import InputError, some
from curation.core.io.frames import as_cell
from curation.core.io.numbers import read_number
from curation.core.io.text_files import shortened
from curation.core.spelling import as_vote

NO_LABEL = "none"  # the answer of an item that has none of the labels
_MOST_CLASSES = 60
_MOST_SCALE_POINTS = 12
_ID = re.compile(r"(?=.*\d)(?=.*[a-z_])\S+")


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
    if _repeat_labels(different):
        if marks := _mark_columns(cells, list(names.values())):
            return of_label_columns(marks, where)
        if not kind:
            raise InputError(
                f"{where}: an answer such as '{shortened(max(different, key=len))}' repeats labels, as if it had one "
                "for each turn or rater. Save a row for each turn, or add --kind multi to read sets of labels."
            )
    if names and all(part.lstrip("-").isdecimal() for cell in different for part in parts_of(cell)):
        return _of_named_classes(cells, names, where)
    if kind == "regression" or (not kind and _are_ratings(different, len(cells))):
        return _of_ratings(cells, where)
    labels = _labels_of(different, kind)
    kind = kind or _kind_of([labels[cell] for cell in cells if cell], where)
    if kind == "text":
        return TaskAnswers(kind, [[cell] if cell else None for cell in cells], [None] * len(cells), "as free text")
    known = {label for own in labels.values() for label in own}
    if kind == "open":
        answers = [[*map(as_vote, labels.get(cell, []))] or None for cell in cells]
        return TaskAnswers(kind, answers, [None] * len(cells), f"as lists of free labels, {len(known):,} in all")
    if len(known) < 2:
        raise InputError(f"{where}: every answer is '{shortened(different[0])}'. Check --answer, or name --choices.")
    are_ids, empty = all(label.isdecimal() for label in known), [] if all(labels.values()) else [NO_LABEL]
    remark = " (--kind regression would read a scale)" if are_ids and kind == "single" and len(known) > 2 else ""
    in_order = sorted(known, key=int) if are_ids else sorted(known)
    return _of_labels([labels[cell] or empty if cell else None for cell in cells], [*in_order, *empty], remark)


def _repeat_labels(cells: list[str]) -> bool:
    lists = [listed for cell in cells if isinstance(listed := parsed(cell), list)]
    return 5 * sum(len({*map(as_cell, listed)}) < len(listed) for listed in lists) > len(cells)


def _mark_columns(cells: list[str], names: list[str]) -> dict[str, Sequence[Any]] | None:
    """Where each answer is a list with a 0 or 1 for each class."""
    lists = {cell: parsed(cell) for cell in cells if cell}
    width = max(len(listed or []) for listed in lists.values())
    if not all(are_marks(listed, width) for listed in lists.values()):
        return None
    columns = zip(*(lists.get(cell, [None] * width) for cell in cells), strict=True)
    return dict(zip(names if len(names) == width else map(str, range(width)), columns, strict=True))


def _labels_of(cells: list[str], kind: str | None) -> dict[str, list[str]]:
    """Of each different cell. A label keeps its first spelling."""
    parts = {cell: parts_of(cell) for cell in cells}
    if kind == "single" or (not kind and not _are_lists(parts)):
        parts = {cell: [cell] for cell in cells}
    spelling: dict[str, str] = {}
    return {cell: sorted({spelling.setdefault(as_vote(part), part) for part in own}) for cell, own in parts.items()}


def _kind_of(answers: list[list[str]], where: str) -> str:
    uses = Counter(label for answer in answers for label in answer)
    are_sets, are_many = any(len(answer) > 1 for answer in answers), len(uses) > _MOST_CLASSES
    are_wordy = sum(len(label.split()) for label in uses) > 4 * len(uses)
    # A fixed list of labels is used again and again, and a free vocabulary has many words that occur once.
    if are_sets and are_many and not are_wordy and 5 * list(uses.values()).count(1) > len(uses):
        return "open"
    if len(uses) == len(answers) > 10 and all(map(_ID.fullmatch, uses)):
        raise InputError(f"{where}: the answers look like ids, such as '{shortened(answers[0][0])}'. Check --answer.")
    if (are_wordy or are_many) and 2 * len(uses) > len(answers):
        return "text"
    return "multi" if are_sets else "single"


def _of_named_classes(cells: list[str], names: Mapping[str, str], where: str) -> TaskAnswers:
    ids = {cell: parts_of(cell) for cell in cells if cell not in ("", "-1") or cell in names}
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
