"""A question as raters meet it: what they are offered, and which of their answers are votes."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from curation.agreement.ballots import JOINER, NO_OPINION, PERHAPS_NO_VOTE, VoteReader
from curation.core.errors import InputError, some, suggest
from curation.core.io.numbers import read_number
from curation.core.io.rating_page.page import CANT_TELL


@dataclass(frozen=True)
class Field:
    question: str
    choices: tuple[str, ...] = ()  # none where the answer is any number on the scale, or is typed
    accepted: frozenset[str] = frozenset()  # in lower case: the choices, and what every task maps onto them
    multi: bool = False
    scale: tuple[float, float] | None = None
    ends: tuple[str, str] | None = None  # what those of the scale mean
    dropped: frozenset[str] = frozenset()  # the choices that every task maps to null
    typed: bool = False  # the answer is any words

    @property
    def offered(self) -> list[str]:
        return [*self.choices, *([] if CANT_TELL in self.accepted else [CANT_TELL])]

    @property
    def instruction(self) -> str:
        if self.scale:
            low, high = (f" ({meaning})" for meaning in self.ends) if self.ends else ("", "")
            return f"A number from {self.scale[0]:g}{low} to {self.scale[1]:g}{high}."
        if self.typed:
            return "Type the words that fit, with commas between them."
        return "Pick all that fit." if self.multi else "Pick one."

    def labels(self, cells: Iterable[str], missing: Sequence[str] = ()) -> list[str]:
        """Those in the cells of one answer. There are none in a gap."""
        reader = _reader(self, tuple(missing))
        return sorted({label for cell in cells for label in reader.labels(cell)})

    def vote(self, labels: Sequence[str], where: str) -> str | None:
        """The labels as the table of votes spells them, or None for an abstention."""
        strays = [label for label in labels if label not in self.accepted]
        # Among typed words, "unsure" describes the person in the clip.
        abstains = re.compile(NO_OPINION if self.typed else f"{NO_OPINION}|unsure|not sure").fullmatch
        if strays and all(map(abstains, labels)):
            return None
        if any(map(abstains, strays)):
            raise InputError(f"{where}: {some(labels)} for {self.question}. An abstention cannot go with an answer.")
        if len(labels) > 1 and not self.multi:
            raise InputError(f"{where}: {some(labels)} are several answers for {self.question}. Keep one.")
        gap = next((label.capitalize() for label in strays if label in PERHAPS_NO_VOTE), None)
        remedy = f"If it means no answer, add --missing {gap}." if gap else "Correct it."
        if self.scale:
            number, (low, high) = read_number(labels[0]), self.scale
            if number is None or not low <= number <= high:
                raise InputError(f"{where}, {self.question}: {labels[0]} is not from {low:g} to {high:g}. {remedy}")
            return f"{number + 0.0:g}"
        if strays and not self.typed:
            hint = remedy if gap else suggest(strays[0], self.offered)
            raise InputError(f"{where}: '{strays[0]}' is not a label of {self.question}. {hint}")
        return JOINER.join(labels)


@lru_cache
def _reader(field: Field, missing: tuple[str, ...]) -> VoteReader:
    return VoteReader(field.multi, bool(field.scale), field.accepted, missing)
