"""Ask a language model to fill in a form, and ask again where its reply does not fit."""

import re
import threading
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Annotated, TypeVar

import json_repair
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, ValidationError
from rapidfuzz import fuzz, utils

from curation.core.characters import whole_characters
from curation.core.errors import ClipError
from curation.core.terminal import printable
from curation.measures.clients.exchange import NoReplyError, Reply, Request
from curation.measures.clients.session import Session
from curation.tasks.kinds.turns import without_reasoning

TRIES = 3
NO_REPLY, UNFIT = "no_reply", "unfit_reply"
AGAIN = "{prompt}\n\nThis is try {number}. Your last reply could not be used: {fault}. Give only the JSON object."
_MOST_WORDS = 80
_ECHO = 90  # of 100, by the letters that a value shares with the prompt's description of it


def _plain_words(text: str) -> str:
    words = whole_characters(text).split()
    if len(words) > _MOST_WORDS or not any(map(str.isalpha, text)):
        raise ValueError(f"write from 1 to {_MOST_WORDS} words")
    if set(text) & set("<>{}"):  # a placeholder, or what a reader would take for an action
        raise ValueError("write plain words, with no brackets")
    return " ".join(words)


Words = Annotated[str, AfterValidator(_plain_words)]
ANY_CASE = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)


class Form(BaseModel):
    """The keys of the JSON object that a prompt asks for."""

    model_config = ConfigDict(json_schema_extra={"additionalProperties": False})


Filled = TypeVar("Filled", bound=Form)
Job = TypeVar("Job")
Done = TypeVar("Done")


class Author:
    def __init__(self, session: Session, json_schema: bool) -> None:
        self.session, self._json_schema = session, json_schema
        self._tally, self._lock = Counter[str](), threading.Lock()

    @property
    def tally(self) -> dict[str, int]:
        """The forms that it was given, and those that it filled in at the first try and at a later one.

        `echoes` are those among them with a value that only repeats its instruction.
        """
        return {name: self._tally[name] for name in ("asked", "at_once", "later", "echoes")}

    def fill(self, form: type[Filled], prompt: str, check: Callable[[Filled], None] = lambda _: None) -> Filled:
        """`check` raises ClipError for what else is wrong. After the last try, so does this."""
        self._count("asked")
        text, schema = prompt, form.model_json_schema() if self._json_schema else None
        for number in range(1, TRIES + 1):
            try:
                check(filled := _read(form, self.session.ask(Request(text, schema=schema))))
            except NoReplyError as error:
                raise ClipError(NO_REPLY, str(error)) from error
            except ClipError as error:
                fault = error
                text = AGAIN.format(prompt=prompt, number=number + 1, fault=error.detail)
            else:
                self._count("at_once" if number == 1 else "later")
                if _echoes(filled, prompt):
                    self._count("echoes")
                return filled
        raise fault

    def for_each(self, title: str, work: Callable[[Job], Done], jobs: Sequence[Job]) -> list[Done | ClipError]:
        """What each job gave or raised, in their order."""

        def attempt(job: Job) -> Done | ClipError:
            try:
                return work(job)
            except ClipError as error:
                return error

        rows = [{"id": str(number), "job": job} for number, job in enumerate(jobs)]
        done = self.session.for_each(title, lambda row: attempt(row["job"]), rows, len(rows))
        return [done[str(number)] for number in range(len(jobs))]

    def _count(self, name: str) -> None:
        with self._lock:
            self._tally[name] += 1


def _echoes(filled: Form, prompt: str) -> bool:
    """A model that is too small, when held to a schema, copies the instruction for a key as its value."""
    described = dict(re.findall(r"(?m)^(\w+): (.+)$", prompt))
    return any(
        fuzz.ratio(value, wanted, processor=utils.default_process) >= _ECHO
        for key, value in filled
        if isinstance(value, str) and key in described
        for wanted in (described[key], described[key].partition(", in ")[0])
    )


def _read(form: type[Filled], reply: Reply) -> Filled:
    if reply.cut_off:
        raise ClipError(UNFIT, "it was too long, and was cut off")
    found = json_repair.loads(without_reasoning(reply.text))
    if not isinstance(found, dict):
        raise ClipError(UNFIT, "it was not one JSON object")
    try:
        return form.model_validate(found)
    except ValidationError as error:
        first = error.errors()[0]
        fault = first["msg"].removeprefix("Value error, ")
        raise ClipError(UNFIT, printable(f"{first['loc'][0]}: {fault}")) from error
