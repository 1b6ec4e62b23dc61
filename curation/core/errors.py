"""The three ways in which work can fail, told apart by who can mend them."""

from collections.abc import Iterable
from difflib import get_close_matches

UPGRADE = "Run `mme-emotion upgrade`, then `dvc repro`."


class InputError(Exception):
    """A mistake in a file, setting or argument. The message names the place and the remedy."""


class MachineError(Exception):
    """Memory, disk, network or a missing program or model. It stops the run and says nothing about any clip."""


class ClipError(Exception):
    """One clip cannot be used. It goes to the ledger and the run goes on."""

    def __init__(self, reason: str, detail: str) -> None:
        super().__init__(reason, detail)
        self.reason = reason
        self.detail = detail

    def __str__(self) -> str:
        return f"{self.reason}: {self.detail}"


def suggest(wrong: str, valid: Iterable[str]) -> str:
    """A sentence that names the nearest valid word, or some valid words when none is near."""
    options = sorted(valid)
    spelling = {option.lower(): option for option in options}
    # Words that begin differently must be closer: otherwise 'train' passes for a misspelling of 'stratify'.
    begin_alike = [option for option in spelling if option[:1] == wrong[:1].lower()]
    close = get_close_matches(wrong.lower(), spelling, n=1, cutoff=0.66)
    if nearest := close or get_close_matches(wrong.lower(), begin_alike, n=1, cutoff=0.6):
        return f"Did you mean '{spelling[nearest[0]]}'?"
    return f"Choose from: {some(options, 15)}." if options else "There are none."


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def some(names: Iterable[str], most: int = 5) -> str:
    """The first few of many names, for a message."""
    listed = list(names)
    return ", ".join(listed[:most]) + (f" and {len(listed) - most:,} more" if len(listed) > most else "")
