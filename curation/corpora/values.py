"""The one place where a corpus's values are cleaned, whichever reader found them."""

from collections.abc import Iterable, Mapping
from functools import lru_cache

import polars as pl

from curation.agreement.ballots import JOINER
from curation.agreement.ticks import TICKS
from curation.core import tables
from curation.core.errors import InputError, suggest
from curation.core.io.numbers import NO_NUMBER, read_number
from curation.core.io.user_files import column_name
from curation.core.spelling import fold_label
from curation.core.tables import Row
from curation.corpora.languages import language_code

SPLIT_NAMES = {"train": "train", "training": "train", "test": "test", "testing": "test"} | dict.fromkeys(
    ["validation", "valid", "val", "dev"], "validation"
)
ALSO_CALLED = {"group": "dialogue", "participant": "speaker", "gender": "sex"}
_SEXES = dict.fromkeys("f female woman women w feminine weiblich 女".split(), "female") | dict.fromkeys(
    "m male man men masculine männlich 男".split(), "male"
)
_NAMES = ["speaker", "dialogue", "episode", "corpus", "race", "ethnicity"]
_GAPS = {*NO_NUMBER, "-", "?", "unknown"}
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\ufeff"))


def official_split(name: str | None, place: str) -> str | None:
    if name is not None and name.lower() not in SPLIT_NAMES:
        raise InputError(f"{place}: '{name}' is not a split. {suggest(name, tables.SPLITS)}")
    return name and SPLIT_NAMES[name.lower()]


class Values:
    """Applies a source's `values`, and then gives each sex, language and split one spelling."""

    def __init__(self, maps: Mapping[str, Mapping[str, str | None]]) -> None:
        self._maps = {_column(name): {_key(old): new for old, new in own.items()} for name, own in maps.items()}
        self._seen: set[str] = set()

    def mapped(self, name: str, value: str) -> str | None:
        self._seen.add(name)
        own = self._maps.get(ALSO_CALLED.get(name, name))
        return own.get(_key(value), value) if own else value

    def details(self, fields: Row, place: str) -> Row:
        """Columns of the spans table or of the recordings table."""
        cleaned: Row = {
            name: self._detail(name, value, place) if isinstance(value, str) else value
            for name, value in fields.items()
        }
        if "speaker" in self._maps and cleaned.get("context"):
            cleaned["context"] = [
                {**turn, "speaker": turn["speaker"] and self.mapped("speaker", turn["speaker"])}
                for turn in cleaned["context"]
            ]
        return cleaned

    def _detail(self, name: str, written: str, place: str) -> str | float | None:
        value = self.mapped(name, written)
        if value is None or name not in (*_NAMES, "sex", "language", "split", "age"):
            return value
        value = " ".join(value.translate(_INVISIBLE).split())
        if not value or (name not in _NAMES and value.lower() in _GAPS):
            return None
        if name == "sex":
            return _SEXES.get(value.lower(), value.lower())
        if name == "language":
            return language_code(value)
        if name == "split":
            return official_split(value, place)
        if name == "age":
            return _age(value, place)
        return value

    def labels(self, question: str, answer: Iterable[str]) -> list[str]:
        labels = (self.mapped(question, label) for label in answer)
        return [label for label in labels if label is not None]

    def votes(self, votes: pl.DataFrame) -> pl.DataFrame:
        """A vote whose labels all stand for `null` is no vote."""
        for question in votes["question"].unique():
            self._seen.add(question)
            if question in self._maps:
                own, value = pl.col("question") == question, pl.col("value")
                cast = votes.filter(own)["value"].drop_nulls().unique()
                meanings = {vote: self._vote(question, vote) for vote in cast}
                blanks = [vote for vote, meaning in meanings.items() if not meaning]
                votes = votes.remove(own & value.is_in(blanks))
                votes = votes.with_columns(value=pl.when(own).then(value.replace(meanings)).otherwise(value))
        return votes

    def _vote(self, question: str, vote: str) -> str:
        joiner = TICKS if TICKS in vote else JOINER
        return joiner.join(sorted(set(map(fold_label, self.labels(question, vote.split(joiner))))))

    def require_known_names(self, place: str) -> None:
        """A misspelt name would leave its values as they are. One that a partial download lacks is no mistake."""
        seen = set(map(_column, self._seen))
        for name in self._maps.keys() - seen:
            if (hint := suggest(name, seen - self._maps.keys())).endswith("?"):
                raise InputError(f"{place}, values: the corpus has no column '{name}'. {hint}")


def unify_speakers(rows: Iterable[Row]) -> None:
    """Ann and ann as two people would let one into both train and test."""
    named = [row for row in rows if row.get("speaker")]
    spellings = {name.lower(): name for name in sorted({row["speaker"] for row in named}, reverse=True)}
    for row in named:
        row["speaker"] = spellings[row["speaker"].lower()]


def _column(name: str) -> str:
    return ALSO_CALLED.get(column_name(name), column_name(name))


@lru_cache(maxsize=4096)
def _key(value: str) -> str | float:
    """YAML and spreadsheets drop the zeros of 01 and of 1.0."""
    number = read_number(value)
    return fold_label(value) if number is None or abs(number) >= 1e15 else number


def _age(value: str, place: str) -> float:
    if (number := read_number(value)) is None:
        raise InputError(f"{place}, age: '{value}' is not a plain number, such as 12. Give it one under `values`.")
    return number
