"""The records in a JSON or JSON Lines file, however it wraps or nests them."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from curation.core.errors import InputError

_VISIBLE = re.compile(r"\S")
_DEEPEST = 8  # wrappers around a record
Steps = tuple[int | str, ...]


@dataclass(frozen=True)
class JsonRecord:
    fields: Any  # an object, unless the file is at fault
    steps: Steps  # to it, from the list of the file's values
    line: int | None  # where it is one of those values


@dataclass(frozen=True)
class JsonFile:
    path: Path
    values: list[Any]  # one for JSON, and one a line for JSON Lines
    lines: list[int]

    @classmethod
    def parse(cls, path: Path, text: str) -> "JsonFile":
        decoder, values, lines, position, line = json.JSONDecoder(), [], [], 0, 1
        while start := _VISIBLE.search(text, position):
            line += text.count("\n", position, start.start())
            try:
                value, position = decoder.raw_decode(text, start.start())
            except json.JSONDecodeError as error:
                raise InputError(
                    f"{path}, line {error.lineno}: not valid JSON ({error.msg}). Fix or remove it."
                ) from error
            except (RecursionError, ValueError) as error:
                raise InputError(
                    f"{path}, line {line}: its JSON is nested too deeply, or has a number that is too long."
                ) from error
            values.append(value)
            lines.append(line)
            line += text.count("\n", start.start(), position)
        return cls(path, values, lines)

    def records(self, is_record: Callable[[dict[str, Any]], bool]) -> list[JsonRecord]:
        """The file's values, or the entries of its lists, or those of the one object that wraps them.

        `is_record` tells an object that is the file's only record from one that wraps others.
        """
        if len(self.values) == 1 and isinstance(only := self.values[0], dict) and not is_record(only):
            lists = [key for key, value in only.items() if isinstance(value, list) and _are_objects(value)]
            if _are_objects(list(only.values())):
                return [JsonRecord(fields, (0, key), None) for key, fields in only.items()]
            if len(lists) == 1:
                return [JsonRecord(fields, (0, lists[0], n), None) for n, fields in enumerate(only[lists[0]])]
        records = []
        for number, (value, line) in enumerate(zip(self.values, self.lines, strict=True)):
            if isinstance(value, list):
                records += [JsonRecord(fields, (number, n), None) for n, fields in enumerate(value)]
            else:
                records.append(JsonRecord(value, (number,), line))
        return records

    def nested_records(self, is_record: Callable[[dict[str, Any]], bool]) -> list[JsonRecord]:
        """At any depth, such as turns in scenes in episodes. What stands beside a record is one too."""
        return [
            JsonRecord(fields, steps, self.lines[int(steps[0])] if len(steps) == 1 else None)
            for steps, fields in _search(self.values, (), is_record)
        ]

    def place(self, record: JsonRecord, number: int) -> str:
        """For a message. `number` counts the records from 1."""
        return f"{self.path}, line {record.line}" if record.line else f"{self.path}, entry {number}"


def _are_objects(values: list[Any]) -> bool:
    return bool(values) and all(isinstance(value, dict) for value in values)


def _search(node: Any, steps: Steps, is_record: Callable[[dict[str, Any]], bool]) -> Iterator[tuple[Steps, Any]]:
    if not isinstance(node, list | dict) or len(steps) > _DEEPEST:
        return
    children = list(node.items() if isinstance(node, dict) else enumerate(node))
    holding = sum(isinstance(child, dict) and is_record(child) for _, child in children)
    if isinstance(node, list) and holding:
        yield from (((*steps, key), child) for key, child in children)
    elif 2 * holding > len(children):  # beside records under their ids, a text or a number is a note about the file
        yield from (((*steps, key), child) for key, child in children if isinstance(child, dict))
    else:
        for key, child in children:
            yield from _search(child, (*steps, key), is_record)


def with_key(record: JsonRecord) -> Any:
    """A record that stands under a key has that key for its `id`."""
    key = record.steps[-1]
    return {"id": key, **record.fields} if isinstance(key, str) and isinstance(record.fields, dict) else record.fields
