"""Find a column in a record by the name that a person gives it, also within nested objects."""

import re
from functools import lru_cache
from typing import Any

from curation.core.io.user_files import column_name

Fields = dict[str, Any]  # one record
Field = tuple[str, ...]  # the keys that lead to a value, as the file spells them
ANSWER_NAMES = """answer label labels gold target targets answerkey answer_key correct_answer emotion emotions emo
    sentiment openset mc1_targets""".split()
_LANGUAGE = re.compile(r"[a-z]{2}(?:[-_][A-Za-z]{2,4})?")


@lru_cache(maxsize=10_000)
def spellings(title: str) -> tuple[str, ...]:
    """A title in two languages, one on each line, answers to either."""
    spaced = re.sub(r"^column (?=\d+$)", "", title)
    return tuple(dict.fromkeys(filter(None, map(column_name, [title, spaced, *title.splitlines()]))))


def find_field(fields: Any, name: str) -> Field | None:
    """`name` is a key, or a dotted path of keys, in any letter case."""
    if not isinstance(fields, dict):
        return None
    if name in fields:
        return (name,)
    wanted = column_name(name)
    if key := next((key for key in fields if wanted in spellings(str(key))), None):
        return (key,)
    for dot in (at for at, sign in enumerate(name) if sign == "."):
        outer = find_field(fields, name[:dot])
        if outer and (inner := find_field(value_at(fields, outer), name[dot + 1 :])):
            return outer + inner
    return None


def value_at(fields: Any, field: Field) -> Any:
    for key in field:
        fields = fields.get(key) if isinstance(fields, dict) else None
    return fields


def put(fields: Fields, field: Field, value: Any) -> None:
    value_at(fields, field[:-1])[field[-1]] = value


def title_of(field: Field) -> str:
    """As an option names it."""
    return ".".join(re.sub(r"^column (?=\d+$)", "", " ".join(key.split())) for key in field)


def languages_of(value: Any) -> list[str]:
    """The keys of a value that is given once for each language."""
    if isinstance(value, dict) and all(_LANGUAGE.fullmatch(str(key)) for key in value):
        return [key for key, own in value.items() if isinstance(own, str | list | dict)]
    return []
