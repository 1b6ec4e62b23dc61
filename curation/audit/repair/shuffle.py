"""Put each item's choices in a new order, and move with them all else in its record that depends on the order."""

import random
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import polars as pl

from curation.audit.any_table import choices
from curation.audit.any_table.answers import NOTATIONS, WORDS, Notation, moved_answer, named_choices
from curation.audit.any_table.choices import Offer, Order, parsed, written_like
from curation.audit.any_table.columns import Roles, choice_groups
from curation.audit.any_table.fields import Field, Fields, languages_of, put, title_of, value_at
from curation.audit.any_table.items import TableBenchmark
from curation.audit.any_table.tasks import TableTask
from curation.core.digests import seeded_rank

# "None of the above" and "both A and B" would lose their meaning.
_NAMES_OTHERS = re.compile(r"(?i:\b(?:above|below)\W*$|以上|上述)|\b[A-F] ?(?:and|or|&|,|和|或) ?[A-F]\b")
Move = Callable[[Fields, Offer, Order], None]


def can_shuffle(task: TableTask, roles: Roles) -> bool:
    """Not one list of classes in one order, nor a column that holds the right choice by definition."""
    is_fixed = task.offered_in == "choices" and len(roles.fields["choices"]) > 1
    if is_fixed and roles.fields["answer"][0] in roles.fields["choices"]:
        return False
    return len({tuple(offer.texts) for offer in task.offers}) > 1


def new_orders(rows: pl.DataFrame, seed: int) -> list[list[int] | None]:
    """For one task's rows. The answer takes each place in turn, so no place is the answer's more often by luck."""
    orders: list[list[int] | None] = [None] * len(rows)
    alike = defaultdict(list)
    for at, (split, name, own, answer) in enumerate(rows.select("split", "clip_id", "choices", "answer").iter_rows()):
        if len(own) > 1 and not any(map(_NAMES_OTHERS.search, own)):
            right = own.index(answer[0]) if answer and answer[0] in own else None
            alike[split, len(own)].append((seeded_rank(seed, "shuffle", name), at, right))
    for (_, size), members in alike.items():
        start = int(min(members)[0] * 1e9)
        for turn, (rank, at, right) in enumerate(sorted(members), start):
            order = [old for old in range(size) if old != right]
            random.Random(rank).shuffle(order)
            if right is not None:
                order.insert(turn % size, right)
            orders[at] = order
    return orders


def reorder_records(read: TableBenchmark, shuffled: pl.DataFrame) -> list[str]:
    """Edit the records of the rows that have an `order`, and give the further columns that moved with the choices."""
    further: dict[str, None] = {}
    for (number,), rows in read.rows.partition_by("table", as_dict=True).items():
        table, task = read.found.tables[number], read.tasks[rows["task"][0]]
        if (own := shuffled.filter(table=number)).is_empty():
            continue
        offers = [task.offers[at] for at in rows["in_task"]]
        companions = dict(_companions(table.records, offers, rows["answer"].to_list(), read.roles[number]))
        further |= dict.fromkeys(companions)
        moves: list[Move] = [*companions.values(), partial(_move_own, task, read.roles[number])]
        for record, in_task, order in own.select("record", "in_task", "order").iter_rows():
            for move in moves:
                move(table.records[record], task.offers[in_task], order)
    return list(further)


def _move_own(task: TableTask, roles: Roles, record: Fields, offer: Offer, order: Order) -> None:
    fields, moved = roles.fields[task.offered_in], offer.rewrite(order)
    if task.offered_in == "choices" and len(fields) > 1:
        for field, value in zip(fields, moved, strict=True):
            _change(record, field, value)
    else:
        put(record, fields[-1], moved)
    for field in roles.fields["answer"]:
        if field not in fields and not offer.marked:
            _change(record, field, moved_answer(value_at(record, field), offer, task.answers.notation, order))


def _change(record: Fields, field: Field, value: Any) -> None:
    """A record that lacks the field does not gain it."""
    if value is not value_at(record, field):
        put(record, field, value)


def _companions(
    records: list[Fields], offers: list[Offer], answers: list[Any], roles: Roles
) -> Iterator[tuple[str, Move]]:
    """The choices in other languages, lists with an entry for each choice, and other columns that hold the answer."""
    own = [*roles.fields["choices"], *roles.fields["answer"], *roles.fields["prompt"]]
    free: list[Field] = [(key,) for key in records[0] if (key,) not in own]
    lists = [field for field in free if not re.search("choice|option", field[0], re.IGNORECASE)]
    for field in roles.fields["choices"]:
        lists += [
            (*field[:-1], other) for other in languages_of(value_at(records[0], field[:-1])) if other != field[-1]
        ]
    for field in lists:
        values = (parsed(value_at(record, field)) for record in records)
        if all(isinstance(v, list) and len(v) == len(o.texts) for v, o in zip(values, offers, strict=True)):
            yield title_of(field), partial(_move_list, field)
    for group in choice_groups(free).values():
        if len(group) == len(roles.fields["choices"]):
            yield ", ".join(map(title_of, group)), partial(_move_columns, group)
    for field in free:
        for notation in (notation for notation in NOTATIONS if notation is not WORDS):
            rows = zip(records, offers, answers, strict=True)
            if all(named_choices(value_at(r, field), offer, notation) == (answer or []) for r, offer, answer in rows):
                yield title_of(field), partial(_move_answer, field, notation)


def _move_list(field: Field, record: Fields, _: Offer, order: Order) -> None:
    value = value_at(record, field)
    offer, listed = choices.of_values(parsed(value)), parsed(value)
    moved = offer.rewrite(order) if len(offer.texts) == len(order) else [listed[old] for old in order]
    put(record, field, written_like(value, moved))


def _move_columns(group: list[Field], record: Fields, _: Offer, order: Order) -> None:
    if len((offer := choices.of_values([value_at(record, field) for field in group])).texts) == len(order):
        for field, value in zip(group, offer.rewrite(order), strict=True):
            _change(record, field, value)


def _move_answer(field: Field, notation: Notation, record: Fields, offer: Offer, order: Order) -> None:
    _change(record, field, moved_answer(value_at(record, field), offer, notation, order))
