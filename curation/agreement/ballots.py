"""The one way to read a cell as a vote, whichever command reads it and whichever program wrote it."""

import ast
import json
import re
import unicodedata
import warnings
from collections.abc import Collection
from typing import Any

from curation.core.io.frames import as_cell
from curation.core.io.numbers import NO_NUMBER, read_number
from curation.core.spelling import as_vote, fold_label

JOINER = ";"  # between the labels of one multi-label vote
# What R, pandas, NumPy, JavaScript, spreadsheets, SPSS and people write in a gap.
NO_VOTE = frozenset({*NO_NUMBER, "undefined", "-"})
# Gaps in Python, PsychoPy, SPSS and Qualtrics, but real answers in some studies.
PERHAPS_NO_VOTE = frozenset({"none", "-99", "-999", "999"})
NO_OPINION = r"can ?(no|.)?t (tell|say)|do ?n.?t know|abstain|\?+"  # the ways to write "can't tell"
_ANSWER_KEYS = ("choices", "labels", "rating", "number")  # of Label Studio's results
_LONGEST_LIST = 10_000  # characters


class VoteReader:
    """Spells equal votes alike. `listed` labels stay as they are, and `missing` ones are no votes."""

    def __init__(
        self, multi: bool = False, scale: bool = False, listed: Collection[str] = (), missing: Collection[str] = ()
    ) -> None:
        self.multi, self.scale = multi, scale
        own = sorted(map(as_vote, listed))
        self._listed = {self._plain(label): label for label in own} | {label: label for label in own}
        self._missing = (NO_VOTE - self._listed.keys()) | {self._plain(as_vote(word)) for word in missing} | {""}

    def __call__(self, cell: str) -> str | None:
        return JOINER.join(self.labels(cell)) or None

    def labels(self, cell: str) -> list[str]:
        """In order and in lower case. There are none in a gap."""
        parts = None if as_vote(cell) in self._listed else listed_in(cell)
        if parts is None:
            parts = split_labels(cell) if self.multi else [cell]
        words = {as_vote(part) for part in parts}
        plain = {word if word in self._listed else self._plain(word) for word in words}
        return sorted({self._listed.get(word, word) for word in plain - self._missing})

    def _plain(self, word: str) -> str:
        """1.0 is 1. Off a scale other numbers stay as they are, since 1.1 and 1.10 may be two codes."""
        number = read_number(word)
        if number is None or abs(number) >= 1e15 or not (self.scale or number.is_integer()):
            return word
        return f"{number + 0.0:.15g}"


def kept_as_written(labels: Collection[str]) -> list[str]:
    """Those of a task's labels that a `VoteReader` must be told of: NA, or 01 together with any 1 beside it."""
    reader = VoteReader()
    respelt = {label: reader(label) for label in labels if reader(label) != as_vote(label)}
    return sorted({label for label in labels if label in respelt or as_vote(label) in respelt.values()})


def split_labels(text: str) -> list[str]:
    return sorted(set(map(fold_label, re.split(r"[;,|、\n]", unicodedata.normalize("NFKC", text)))) - {""})


def structure_in(cell: str) -> list[Any] | dict[str, Any] | None:
    """The list or mapping that a program wrote into a cell, as JSON, Python or R spell it."""
    if cell.startswith('c("') and cell.endswith(")"):
        cell = f"[{cell[2:-1]}]"
    if cell == "character(0)":
        return []
    if cell[:1] + cell[-1:] not in ("[]", "{}"):
        return None
    try:
        return json.loads(cell)
    except (ValueError, RecursionError):
        return _python_literal(cell) if len(cell) <= _LONGEST_LIST else None


def _python_literal(cell: str) -> list[Any] | dict[str, Any] | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            # NumPy puts no commas between texts, and Python would join them into one.
            value = ast.literal_eval(re.sub(r"'\s+'", "', '", cell))
        return json.loads(json.dumps(value, default=sorted))  # a set becomes a list
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None


def listed_in(cell: str) -> list[str] | None:
    """The labels in such a list. None for plain text, and for a structure that is more than one answer."""
    structure = structure_in(cell)
    return None if structure is None else labels_of(structure)


def labels_of(answer: Any, depth: int = 5) -> list[str] | None:
    if isinstance(answer, dict):
        if answer and all(isinstance(ticked, bool) for ticked in answer.values()):  # MTurk's boxes
            return [as_cell(label) for label, ticked in answer.items() if ticked]
        keys = [key for key in _ANSWER_KEYS if key in answer] or list(answer)
        if len(keys) > 1 or "start" in answer:
            return None
        answer = [answer[key] for key in keys]
    if not isinstance(answer, list):
        return [as_cell(answer)]
    parts = [labels_of(part, depth - 1) if depth else None for part in answer]
    return None if None in parts else [label for part in parts for label in part or []]
