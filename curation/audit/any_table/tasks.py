"""The questions, choices and answers of one task, from the records of its tables."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from curation.audit.any_table import choices
from curation.audit.any_table.answers import TaskAnswers, among_choices
from curation.audit.any_table.choices import SEPARATORS, Offer, parsed
from curation.audit.any_table.classes import of_label_columns, without_choices
from curation.audit.any_table.columns import Columns, Roles, is_mark
from curation.audit.any_table.fields import title_of, value_at
from curation.audit.any_table.files import CLASS_NAMES
from curation.audit.any_table.formats import StoredTable
from curation.core.errors import InputError
from curation.core.io.frames import as_cell
from curation.core.io.text_files import read_text, shortened


@dataclass(frozen=True)
class TableTask:
    tables: list[StoredTable]
    questions: list[str | None]  # without their choices
    answers: TaskAnswers
    offers: Sequence[Offer] = ()  # where the table gives each item's choices
    offered_in: str = ""  # the role of the columns that hold them: choices, answer or prompt


def read_task(name: str, tables: list[StoredTable], roles: list[Roles], named: Columns) -> TableTask:
    def cells(role: str) -> list[list[Any]]:
        """For each record, the values of the role's columns."""
        pairs = zip(tables, roles, strict=True)
        return [[value_at(r, field) for field in own.fields[role]] for table, own in pairs for r in table.records]

    if title_of(roles[0].fields["answer"][0]).isdecimal():
        name += " (which has no header, so its columns count from 1)"
    titles = [title_of(field) for field in roles[0].fields["prompt"]]
    given, prompts, listed = cells("answer"), cells("prompt"), cells("choices")
    if not any(as_cell(value).strip() for row in given for value in row):
        raise InputError(f"{name}: every answer is blank. Name the column that holds them with --answer.")
    questions = [_question(row, titles) for row in prompts]
    if len(given[0]) > 1 and any(is_mark(value) for row in given for value in row):
        columns = {title_of(field): [row[at] for row in given] for at, field in enumerate(roles[0].fields["answer"])}
        return TableTask(tables, questions, of_label_columns(columns, name))

    values = [row[0] if len(row) == 1 else [value for value in row if as_cell(value)] or None for row in given]
    offers, offered_in = _offers(listed, name) if any(listed) else [], "choices"
    if not offers and any(isinstance(parsed(value), dict) for value in values):
        offers, offered_in = [choices.of_cell(value, ",") for value in values], "answer"
        if not any(offer.marked for offer in offers):
            raise InputError(f"{name}: each answer is an object. Name the part with the answer, as in --answer a.b.")
    if not offers and all(prompts) and (found := _in_prompts(prompts)):
        offers, offered_in = [offer for _, offer in found], "prompt"
        questions = [_question([*row[:-1], text], titles) for row, (text, _) in zip(prompts, found, strict=True)]
    if offers:
        answers = among_choices(values, offers, name, named.get("count_from"))
    else:
        answers = without_choices(values, name, named.get("kind"), _class_names(tables[0], roles[0], named))
    if named.get("kind") == "multi" and answers.kind == "single":
        answers = replace(answers, kind="multi")
    return TableTask(tables, questions, answers, offers, offered_in if offers else "")


def _question(parts: list[Any], titles: list[str]) -> str | None:
    """Several columns keep their titles, since a bare name or keyword would tell a model nothing."""
    texts = [as_cell(part).strip() for part in parts]
    if len(texts) > 1 and len(texts) == len(titles):
        texts = [
            f"{title.split('.')[0].capitalize()}: {text}" for title, text in zip(titles, texts, strict=True) if text
        ]
    return "\n".join(texts) or None


def _offers(rows: list[list[Any]], where: str) -> list[Offer]:
    plain = {cell for row in rows if len(row) == 1 and parsed(row[0]) is None and (cell := as_cell(row[0]).strip())}
    separator = next((sign for sign in SEPARATORS if all(sign in cell for cell in plain)), None)
    if not separator:
        unlisted = min(plain, key=lambda cell: (any(sign in cell for sign in SEPARATORS), cell))
        raise InputError(
            f"{where}: the column of choices has cells that are no lists, such as '{shortened(unlisted)}'. Write "
            '["calm", "sad"] or calm|sad. If each choice has its own column, name them all: --choices A,B,C,D.'
        )
    return [choices.of_cell(row[0], separator) if len(row) == 1 else choices.of_values(row) for row in rows]


def _in_prompts(prompts: list[list[Any]]) -> list[tuple[str, Offer]]:
    """Where nearly every prompt lists its choices. One that does not then has an answer that is not among them."""
    texts = [as_cell(row[-1]) for row in prompts]
    found = [choices.of_prompt(text) for text in texts]
    if 10 * found.count(None) > len(found):
        return []
    return [own or (text, choices.of_values([])) for own, text in zip(found, texts, strict=True)]


def _class_names(table: StoredTable, roles: Roles, named: Columns) -> dict[str, str]:
    """By their ids: from --labels, from the file's own declaration, or from a mapping.txt beside it."""
    given = named.get("labels") or table.class_names.get(roles.fields["answer"][0][0])
    if not given and table.write and (beside := table.folders[0] / CLASS_NAMES).is_file():
        given = beside
    if isinstance(given, str) and "," in given and not Path(given).is_file():
        given = given.split(",")
    lines = read_text(Path(given)).splitlines() if isinstance(given, str | Path) else given or []
    lines = [line.strip() for line in lines if line.strip()]
    pairs = [re.fullmatch(r"(-?\d+)[\s,;:=]+(.+)", line) for line in lines]
    if all(pairs) and isinstance(given, str | Path):
        return {pair[1]: pair[2] for pair in pairs if pair}
    return {str(id_): line for id_, line in enumerate(lines, named.get("count_from") or 0)}
