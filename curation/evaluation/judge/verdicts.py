"""Get a verdict out of a judge: say what form it takes, read it, and ask again where it cannot be read."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import json_repair

from curation.core.digests import digest
from curation.core.errors import counted
from curation.measures.clients.exchange import Request
from curation.measures.clients.session import Session
from curation.tasks.kinds.turns import without_reasoning

ATTEMPTS = 3
_MOST_STEPS = 40


class VerdictError(Exception):
    def __init__(self, status: str, detail: str) -> None:
        super().__init__(detail)
        self.status = status  # unreadable or wrong_count


@dataclass(frozen=True)
class Form:
    description: str
    schema: dict[str, Any]
    check: Callable[[Any], Any]  # gives the value, or raises VerdictError


def steps_form() -> Form:
    def check(steps: Any) -> list[str]:
        if not isinstance(steps, list) or not all(isinstance(step, str) and step.strip() for step in steps):
            raise VerdictError("unreadable", "the steps are no list of strings")
        if len(steps) > _MOST_STEPS:
            raise VerdictError("wrong_count", f"it has more than {_MOST_STEPS} steps")
        return [step.strip().encode(errors="replace").decode() for step in steps]

    schema = {"type": "array", "items": {"type": "string"}, "maxItems": _MOST_STEPS}
    return Form("a list of strings, one for each step", schema, check)


def step_ratings_form(count: int, most_for_last: int) -> Form:
    def check(ratings: Any) -> list[int]:
        if not isinstance(ratings, list):
            raise VerdictError("unreadable", "the ratings are no list")
        if len(ratings) != count:
            raise VerdictError("wrong_count", f"it has {len(ratings)} ratings for {count} steps")
        return [*(_rating(value, 0, 1) for value in ratings[:-1]), _rating(ratings[-1], 0, most_for_last)]

    schema = {"type": "array", "items": _scale(0, most_for_last), "minItems": count, "maxItems": count}
    return Form(f"a list of exactly {counted(count, 'whole number')}, one for each step", schema, check)


def rating_form(lowest: int, highest: int) -> Form:
    description = f"one whole number from {lowest} to {highest}"
    return Form(description, _scale(lowest, highest), lambda value: _rating(value, lowest, highest))


def _scale(lowest: int, highest: int) -> dict[str, Any]:
    return {"type": "integer", "enum": list(range(lowest, highest + 1))}


def _rating(value: Any, lowest: int, highest: int) -> int:
    if not re.fullmatch(r"\d{1,3}(\.0)?", str(value)) or not lowest <= float(value) <= highest:
        raise VerdictError("unreadable", f"a rating is no whole number from {lowest} to {highest}")
    return int(float(value))


def ask_verdict(session: Session, request: Request, form: Form, hold_to_schema: bool) -> Any:
    """The verdict's key is a hash of a prompt that quotes the response.

    No response can contain that key, so a verdict written into one is never read, even where the judge repeats it.
    """
    key = f"verdict_{digest(request.text)[:12]}"
    text = f'{request.text}\n\nEnd your reply with a JSON object with the one key "{key}", holding {form.description}.'
    schema = {"type": "object", "properties": {key: form.schema}, "required": [key], "additionalProperties": False}
    for attempt in range(1, ATTEMPTS + 1):
        reply = session.ask(replace(request, text=text, schema=schema if hold_to_schema else None))
        try:
            return form.check(_value(reply.text, key, reply.cut_off))
        except VerdictError as error:
            fault = error
            # The same prompt would get the same reply, from the cache or at temperature 0.
            text += f"\n\nAttempt {attempt} could not be used: {error}. Keep to the form."
    raise fault


def _value(reply: str, key: str, cut_off: bool) -> Any:
    if cut_off:  # mending its JSON would pass off the first steps as all of them
        raise VerdictError("unreadable", "it was too long, and was cut off")
    found = list(re.finditer(rf"{key}[\"'*]*\s*:", text := without_reasoning(reply)))
    if not found:
        raise VerdictError("unreadable", "it has no JSON object with the key asked for")
    value, closed, _ = text[found[-1].end() :].lstrip().partition("}")
    # A step's own words may hold a brace, so a list is left to the JSON reader to close.
    parsed: Any = json_repair.loads('{"value": ' + (text[found[-1].end() :] if value[:1] == "[" else value + closed))
    first = parsed[0] if isinstance(parsed, list) and parsed else parsed
    return first.get("value") if isinstance(first, dict) else None
