"""Emotion wheels, which sort the words of an open vocabulary into a few classes. The user supplies them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TypedDict

import polars as pl

from curation.core.digests import digest
from curation.core.errors import InputError
from curation.core.io.table_formats import TABLE_SUFFIXES
from curation.core.io.user_files import LINE, read_table
from curation.tasks.kinds.base import Answer
from curation.tasks.kinds.open_words import word_family

_LAYOUT = "It needs wheel1.xlsx and any further wheels, and may have format.csv and synonym.xlsx."


class WheelsUsed(TypedDict):
    count: int  # 0 where words are matched by their forms alone
    digest: str | None
    gold_words: int  # counted once for each item that has them
    unknown: dict[str, int]  # the gold words that are on no wheel, each with its number of items


@dataclass(frozen=True)
class Wheels:
    """With no wheels, each family of word forms is a class."""

    classes: Sequence[dict[str, str]] = ()  # for each wheel: the top class of every word that leads to it

    @classmethod
    def read(cls, folder: str | Path) -> "Wheels":
        """From a folder in the form of the MER challenges."""
        if not Path(folder).is_dir():
            raise InputError(f"--wheels: there is no folder {folder}. {_LAYOUT}")
        tables = {path.stem.lower(): path for path in Path(folder).iterdir() if path.suffix.lower() in TABLE_SUFFIXES}
        wheels = [_top_classes(path) for name, path in sorted(tables.items()) if name.startswith("wheel")]
        if not wheels:
            raise InputError(f"--wheels: {folder} has no wheel. {_LAYOUT}")
        synonyms = _synonyms(tables.get("synonym"))
        known = [*(word for wheel in wheels for word in wheel), *synonyms]
        forms = _forms(tables.get("format")) or {word: {word} for word in known}
        meanings = {
            word: sorted({meaning for form in own for meaning in synonyms.get(form, {form})})
            for word, own in forms.items()
        }
        return cls([_first_on(wheel, meanings) for wheel in wheels])

    def classes_of(self, words: Answer) -> list[set[str]]:
        """On each wheel. A word that a wheel does not know is left out."""
        if not self.classes:
            return [set(map(word_family, words))]
        known = [word.lower().strip() for word in words]
        return [{wheel[word] for word in known if word in wheel} for wheel in self.classes]

    @cached_property
    def digest(self) -> str | None:
        return digest([sorted(wheel.items()) for wheel in self.classes])[:16] if self.classes else None

    def used_on(self, gold: Sequence[Answer]) -> WheelsUsed:
        words = pl.Series("word", [word for answer in gold for word in answer], pl.String)
        counts = words.value_counts().sort("count", "word", descending=[True, False]).rows()
        unknown = {word: count for word, count in counts if not any(self.classes_of([word]))}
        return {"count": len(self.classes), "digest": self.digest, "gold_words": len(words), "unknown": unknown}


_IN_USE: ContextVar[Wheels | None] = ContextVar("wheels", default=None)


@contextmanager
def using(wheels: Wheels | None) -> Iterator[None]:
    """Whatever is scored within, baselines too, is scored by these wheels."""
    token = _IN_USE.set(wheels)
    try:
        yield
    finally:
        _IN_USE.reset(token)


def wheels_in_use() -> Wheels:
    return _IN_USE.get() or Wheels()


def _lower(table: pl.DataFrame) -> pl.DataFrame:
    return table.drop(LINE).select(pl.all().str.to_lowercase())


def _listed(cell: str | None) -> list[str]:
    return [word.strip(" []'\"") for word in (cell or "").split(",") if word.strip()]


def _top_classes(path: Path) -> dict[str, str]:
    """A blank cell repeats the one above it. Of a word that stands twice, the later place counts."""
    table = _lower(read_table(path, ["level1", "level2"]))
    levels = table.select(pl.col(r"^level\d$").forward_fill())
    return {word: row[0] for row in levels.rows() for word in row if word and row[0]}


def _synonyms(path: Path | None) -> dict[str, set[str]]:
    """For each word, the wheels' words that it may mean."""
    found: dict[str, set[str]] = defaultdict(set)
    for row in _lower(read_table(path, ["word_run1", "synonym_run1"])).to_dicts() if path else ():
        for column, word in row.items():
            if column.startswith("word") and word:
                for synonym in [word, *_listed(row.get(column.replace("word", "synonym")))]:
                    found[synonym].add(word)
    return found


def _forms(path: Path | None) -> dict[str, set[str]]:
    """For each form, the words that it is a form of."""
    found: dict[str, set[str]] = defaultdict(set)
    for word, forms in _lower(read_table(path, ["name", "format"]))["name", "format"].rows() if path else ():
        for form in [word, *_listed(forms)] if word else ():
            found[form].add(word)
    return found


def _first_on(wheel: dict[str, str], meanings: dict[str, list[str]]) -> dict[str, str]:
    known = {word: [meaning for meaning in own if meaning in wheel] for word, own in meanings.items()}
    return {word: wheel[own[0]] for word, own in known.items() if own}
