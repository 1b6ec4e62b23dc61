"""Which column has which part of an item: as the user names them, or else by their plain names."""

import re
import shlex
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypedDict

from curation.audit.any_table.fields import (
    ANSWER_NAMES,
    Field,
    Fields,
    find_field,
    languages_of,
    spellings,
    title_of,
    value_at,
)
from curation.audit.any_table.formats import NO_HEADER, StoredTable
from curation.core.errors import InputError, some, suggest
from curation.core.io.frames import as_cell
from curation.core.io.text_files import shortened
from curation.core.io.user_files import column_name
from curation.core.terminal import printable

Names = str | Sequence[str] | None
KINDS = ("single", "multi", "regression", "open", "text")
# The names that benchmarks give each part, the likeliest first. All of a prompt's are joined, in this order.
_PLAIN = {
    "prompt": "instruction story scenario situation passage context subject input prompt stem question query",
    "choices": "choices options label_set candidates endings",
    "text": "transcript transcription utterance text sentence tweet",
    "speaker": "speaker speaker_id speakers actor actor_id",
    "split": "split data_split partition",
    "id": "id qid question_id utterance_id uid key name",
    "language": "language lang",
}
ROLES = ["answer", *_PLAIN, "media"]
_JOINED = ("answer", "prompt", "choices")
_CHOICE_COLUMN = re.compile(r"(.*?)_?([a-j]|\d)")
_CHOICE_STEMS = ("", "option", "options", "opt", "op", "choice", "choices", "answer", "ans", "ending", "选项")
_MEDIA = re.compile(r".+\.(wav|mp3|flac|ogg|opus|m4a|aac|mp4|avi|mkv|mov|webm|flv|png|jpe?g|webp|media)", re.IGNORECASE)
_SAMPLE = 200  # records in which columns are looked for


class Columns(TypedDict, total=False):
    """What the user says about a table. An empty name keeps a plain one from being used."""

    answer: Names
    prompt: Names
    choices: Names
    text: str | None
    speaker: str | None
    split: str | None
    media: str | None
    id: str | None
    labels: str | Path | Sequence[str] | None
    kind: str | None
    count_from: Literal[0, 1] | None


@dataclass(frozen=True)
class Roles:
    """The fields of one table that hold each part of an item."""

    fields: dict[str, list[Field]]
    unasked: list[str]  # as the options that would name them


def names_for(named: Columns, role: str) -> list[str]:
    given = dict(named).get(role)
    return [given] if isinstance(given, str) else [*given] if isinstance(given, Sequence) else []


def roles_in(table: StoredTable, named: Columns, place: str) -> Roles:
    sample = table.records[:: 1 + len(table.records) // _SAMPLE]
    fields = {
        role: [field for name in names_for(named, role) if name for field in _named(table, role, name, place)]
        for role in ROLES
    }
    language = _language(sample, [field for own in fields.values() for field in own])
    unasked = []
    for role in ROLES:
        given = fields[role]
        if not names_for(named, role):
            fields[role] = _plain(sample, role, fields)
        fields[role] = [_in_language(sample, field, language) for field in fields[role]]
        added = [title_of(field) for field in fields[role] if field not in given]
        if added and role not in ("id", "language"):  # which no check reads
            unasked.append(f"--{role} {shlex.quote(','.join(added))}")
    return Roles(fields, unasked)


def has_column(table: StoredTable, name: str) -> bool:
    return bool(_find(table.records, name) or _find(table.records, name.split(",")[0]))


def _find(records: Sequence[Fields], name: str) -> Field | None:
    return next(filter(None, (find_field(record, name) for record in records)), None)


def _named(table: StoredTable, role: str, name: str, place: str) -> list[Field]:
    if field := _find(table.records, name):
        return [field]
    if role in _JOINED and "," in name:
        return [field for part in name.split(",") for field in _named(table, role, part.strip(), place)]
    titles = _titles(table)
    if _lacks_header(table):
        raise InputError(f"{place} {NO_HEADER}. Its first row is: {some(titles)}.")
    hint = suggest(name, titles)
    raise InputError(
        f"--{role}: {place} has no column '{shortened(name)}'. {hint if hint.endswith('?') else ''} "
        f"Found: {some(titles, 20) or 'none. Save a list with an object for each item'}.".replace("  ", " ")
    )


def _titles(table: StoredTable) -> list[str]:
    return [shortened(title_of((key,)), 40) for key in _keys(table.records[:_SAMPLE])]


def _keys(sample: Sequence[Fields]) -> list[str]:
    return list(dict.fromkeys(key for record in sample for key in record))


def _lacks_header(table: StoredTable) -> bool:
    """A title that is also a value of its column, or a whole sentence, is a first row."""
    keys = _keys(table.records[:1])
    return any(len(key.split()) > 5 or any(record.get(key) == key for record in table.records) for key in keys)


def _first_value(sample: Sequence[Fields], field: Field) -> object:
    return next((value for record in sample if (value := value_at(record, field)) is not None), None)


def _language(sample: Sequence[Fields], named: list[Field]) -> str:
    return next((field[-1] for field in named if field[-1] in languages_of(_first_value(sample, field[:-1]))), "en")


def _in_language(sample: Sequence[Fields], field: Field, language: str) -> Field:
    known = languages_of(_first_value(sample, field))
    return (*field, language if language in known else known[0]) if known else field


def _plain(sample: Sequence[Fields], role: str, taken: dict[str, list[Field]]) -> list[Field]:
    used = [field for own in taken.values() for field in own]
    free = [field for field in _fields(sample) if not any(other[: len(field)] == field for other in used)]
    values = {field: _first_value(sample, _in_language(sample, field, "en")) for field in free}
    if role == "media":
        return [field for field, value in values.items() if isinstance(value, str) and _MEDIA.fullmatch(value)][:1]
    names = _PLAIN[role].split()
    if role == "choices":
        if len(taken["answer"]) > 1 or isinstance(_first_value(sample, taken["answer"][0]), dict):
            return []
        subject = column_name(taken["answer"][0][-1]).rpartition("_")[0]  # emotion_choices goes with emotion_label
        names = [f"{subject}_choices", f"{subject}_options", *names]
    found = [field for name in names for field in free if name in spellings(field[-1]) and values[field] is not None]
    if role == "choices":
        groups = choice_groups(free)
        return found[:1] or next((groups[stem] for stem in _CHOICE_STEMS if stem in groups), [])
    found = [field for field in found if role == "speaker" or not isinstance(values[field], dict | list)]
    return found if role == "prompt" else found[:1]


def _fields(sample: Sequence[Fields]) -> Iterator[Field]:
    """Each key, and each key of an object that is no value for each language."""
    for key in _keys(sample):
        yield (key,)
        if isinstance(value := _first_value(sample, (key,)), dict) and not languages_of(value):
            yield from ((key, inner) for inner in value if isinstance(inner, str))


def choice_groups(fields: Sequence[Field]) -> dict[str, list[Field]]:
    """Columns such as `option A` and `option B`, or `choice1` and `choice2`, by what their names share."""
    groups: dict[str, dict[str, Field]] = defaultdict(dict)
    for field in fields:
        if len(field) == 1 and (match := _CHOICE_COLUMN.fullmatch(column_name(field[0]))):
            groups[match[1]][match[2]] = field
    return {
        stem: [own[end] for end in sorted(own)]
        for stem, own in groups.items()
        if len(own) > 1
        and any(order.startswith("".join(sorted(own))) for order in ("abcdefghij", "0123456789", "123456789"))
        and (stem or "a" in own)
    }


def is_mark(value: object) -> bool:
    return as_cell(value).strip().lower() in ("0", "1", "0.0", "1.0", "true", "false")


def ask_for_answer(command: str, benchmark: str, table: StoredTable | None) -> str:
    """The message for someone who has named no column of answers, with the command that is likeliest to be right."""
    options = _likely_options(table) if table else []
    lines = [
        f"{benchmark} is not a release, so name its column of answers with --answer. For example:",
        "  " + shlex.join(["mme-emotion", command, benchmark, *(options or ["--answer", "COLUMN"])]),
    ]
    if not table:
        lines += ["A release is a built folder, or ORG/NAME@VERSION."]
    elif _lacks_header(table):
        lines += ["It has no header, so its columns are named by their numbers from 1."]
    else:
        lines += [f"Its columns: {some(_titles(table), 20)}."]
    return "\n".join(map(printable, lines))


def _likely_options(table: StoredTable) -> list[str]:
    sample = table.records[:_SAMPLE]
    cells = {key: [as_cell(record.get(key)) for record in sample] for key in _keys(sample)}
    if _lacks_header(table):
        columns = list(cells.values())
        answer = min(
            range(len(columns)), key=lambda at: len(set(columns[at])) if len(set(columns[at])) > 1 else _SAMPLE
        )
        text = max(range(len(columns)), key=lambda at: sum(cell.count(" ") for cell in columns[at]))
        return ["--answer", str(answer + 1), *(["--text", str(text + 1)] if text != answer else [])]
    names = {key: spellings(key) for key in cells}
    exact = [key for name in ANSWER_NAMES for key in cells if name in names[key]]
    ending = [key for key in cells if column_name(key).rpartition("_")[2] in ANSWER_NAMES]
    marks = [key for key, own in cells.items() if any(own) and all(map(is_mark, filter(None, own)))]
    if len(marks) > 2 and (not exact or exact[0] in marks):  # a column for each label
        return [word for key in marks for word in ("--answer", title_of((key,)))]
    return [word for key in [*exact, *ending][:1] for word in ("--answer", title_of((key,)))]
