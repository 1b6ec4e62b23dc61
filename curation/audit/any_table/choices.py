"""An item's choices in the many ways that benchmarks write them, and the same cell with them in another order."""

import ast
import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from string import ascii_lowercase
from typing import Any

from curation.audit.any_table.columns import is_mark
from curation.core.io.frames import as_cell

SEPARATORS = ["\n", "|", ";", ","]
LETTERED = re.compile(r"(\(?([A-Za-z])[.):、．]\s*)(.+)", re.DOTALL)  # "B. calm" or "(b) calm"
_IN_PROMPT = re.compile(r"(?<!\S)\(?([A-Za-z])[.):]\s+")
_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")
_LONGEST_LIST = 100_000  # characters of a cell that Python's own parser is given
_TEXT_KEYS = ("text", "choices", "choice", "content", "option")
Order = Sequence[int]  # for each new place, the choice's old one


@dataclass(frozen=True)
class Offer:
    """One item's choices."""

    texts: list[str]
    keys: list[str]  # the letter or other name by which an answer may call each
    rewrite: Callable[[Order], Any]  # the value that they came from, in that order
    marked: Sequence[str] = ()  # those that the value itself says are right


def parsed(value: Any) -> Any:
    """A list or mapping, also where a cell holds it as JSON, Python or NumPy writes it. Else None."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if not isinstance(value, str):
        return value if isinstance(value, list | dict) else None
    if not (cell := value.strip()) or cell[0] not in "[{" or cell[-1] not in "]}":
        return None
    try:
        return json.loads(cell)
    except (ValueError, RecursionError):
        pass
    try:
        if not _QUOTED.sub("", cell).strip("[], \n"):  # NumPy writes no commas, so Python would join its texts
            return [ast.literal_eval(text) for text in _QUOTED.findall(cell)]
        found = ast.literal_eval(cell[:_LONGEST_LIST])
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None
    return found if isinstance(found, list | dict) else None


def written_like(original: Any, value: Any) -> Any:
    """A list or mapping in the form that `parsed` found it in."""
    if not isinstance(original, str):
        return value
    return repr(value) if re.match(r"\s*[\[{]\s*'", original) else json.dumps(value, ensure_ascii=False)


def of_values(values: Sequence[Any], keys: Sequence[Any] | None = None) -> Offer:
    """A blank value is no choice, and keeps its place. So does a letter before a choice's words."""
    cells = {slot: cell for slot, value in enumerate(values) if (cell := as_cell(value).strip())}
    letters = [ascii_lowercase[slot] if slot < len(ascii_lowercase) else f"#{slot}" for slot in cells]
    matches = [LETTERED.fullmatch(cell) for cell in cells.values()]
    lettered = [match for match, letter in zip(matches, letters, strict=True) if match and match[2].lower() == letter]
    slots, has_letters = list(cells), len(lettered) == len(cells)

    def rewrite(order: Order) -> list[Any]:
        moved = list(values)
        for new, old in enumerate(order):
            moved[slots[new]] = lettered[new][1] + lettered[old][3] if has_letters else values[slots[old]]
        return moved

    names = [as_cell(keys[slot]).lower() for slot in slots] if keys and len(keys) == len(values) else letters
    return Offer([match[3] for match in lettered] if has_letters else list(cells.values()), names, rewrite)


def of_cell(value: Any, separator: str) -> Offer:
    if (held := parsed(value)) is None:
        offer = of_values(as_cell(value).split(separator))
        return replace(offer, rewrite=lambda order: separator.join(offer.rewrite(order)))
    offer = _of_mapping(held) if isinstance(held, dict) else _of_list(held)
    return replace(offer, rewrite=lambda order: written_like(value, offer.rewrite(order)))


def _of_list(listed: list[Any]) -> Offer:
    key = next((key for key in _TEXT_KEYS if all(isinstance(one, dict) and key in one for one in listed)), None)
    if not key or not listed:
        return of_values(listed)
    offer = of_values([one[key] for one in listed], [one["label"] for one in listed if "label" in one])
    filled = [slot for slot, one in enumerate(listed) if as_cell(one[key]).strip()]

    def rewrite(order: Order) -> list[Any]:
        moved, texts = list(listed), offer.rewrite(order)
        for slot, old in zip(filled, order, strict=True):
            label = {"label": listed[slot]["label"]} if "label" in listed[slot] else {}
            moved[slot] = listed[filled[old]] | {key: texts[slot]} | label
        return moved

    return replace(offer, rewrite=rewrite)


def _of_mapping(held: dict[Any, Any]) -> Offer:
    if key := next((key for key in _TEXT_KEYS if isinstance(held.get(key), list)), None):
        offer, marks = of_values(held[key], held.get("label")), held.get("labels")
        if not are_marks(marks, len(offer.texts)):
            return replace(offer, rewrite=lambda order: held | {key: offer.rewrite(order)})
        return replace(
            offer,
            rewrite=lambda order: held | {key: offer.rewrite(order), "labels": [held["labels"][old] for old in order]},
            marked=marked(offer.texts, held["labels"]),
        )
    if are_marks(list(held.values()), len(held)) and not any(isinstance(mark, str) for mark in held.values()):
        pairs, texts = list(held.items()), [as_cell(text).strip() for text in held]
        letters = [*ascii_lowercase, *map(str, range(len(held)))][: len(held)]
        return Offer(texts, letters, lambda order: dict(pairs[old] for old in order), marked(texts, [*held.values()]))
    offer = of_values(list(held.values()), list(held))
    return replace(offer, rewrite=lambda order: dict(zip(held, offer.rewrite(order), strict=True)))


def are_marks(values: Any, choices: int) -> bool:
    """A 0 or 1 for each choice."""
    return isinstance(values, list) and len(values) == choices > 1 and all(map(is_mark, values))


def marked(texts: Sequence[str], marks: Sequence[Any]) -> list[str]:
    return [text for text, mark in zip(texts, marks, strict=True) if as_cell(mark).strip().lower()[:1] in ("1", "t")]


def of_prompt(prompt: str) -> tuple[str, Offer] | None:
    """The question, and the choices that it lists as `(A) calm (B) sad`."""
    run: list[re.Match[str]] = []
    longest: list[re.Match[str]] = []
    for match in _IN_PROMPT.finditer(prompt):
        if match[1].lower() == "a":
            run = [match]
        elif run and ord(match[1]) == ord(run[-1][1]) + 1:
            run.append(match)
            longest = run
    if not longest:
        return None
    last = prompt.find("\n", longest[-1].end())
    ends = [*(match.start() for match in longest[1:]), len(prompt) if last < 0 else last]
    texts = [prompt[match.end() : end].rstrip(" \t\r\n,;") for match, end in zip(longest, ends, strict=True)]

    def rewrite(order: Order) -> str:
        moved = prompt
        for new in reversed(range(len(order))):
            start = longest[new].end()
            moved = moved[:start] + texts[order[new]] + moved[start + len(texts[new]) :]
        return moved

    question = f"{prompt[: longest[0].start()].rstrip()}{prompt[ends[-1] :]}"
    return question, Offer(texts, [match[1].lower() for match in longest], rewrite)
