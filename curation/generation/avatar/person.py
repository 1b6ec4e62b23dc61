"""Who speaks. The same profile and name always give the same voice and face."""

import random
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, get_args

from curation.core.digests import file_digest
from curation.core.errors import InputError, suggest
from curation.core.io.user_files import place, read_table, require_filled

Age = Literal["child", "young", "middle-aged", "elderly"]
Gender = Literal["female", "male"]
Timbre = Literal["low", "mid", "high"]
_TRAITS = {"age": get_args(Age), "gender": get_args(Gender), "timbre": get_args(Timbre)}
Cast = Mapping[str, Mapping[str, Any]]  # by name: the fields of a Person that the user has fixed


@dataclass(frozen=True)
class Person:
    name: str
    age: Age = "young"
    gender: Gender = "female"
    timbre: Timbre = "mid"
    voice: str | Path | None = None  # its name at the back end, or a Piper model's file
    portrait: Path | None = None
    recording: Path | None = None  # of their voice, for a function that imitates it

    @classmethod
    def of(cls, name: str, profile: Mapping[str, Any], cast: Cast) -> "Person":
        """From a profile in AvaMERG's form. What the cast fixes comes first."""
        traits = {trait: profile[trait] for trait, values in _TRAITS.items() if profile.get(trait) in values}
        return replace(cls(name, **traits), **cast.get(name, {}))

    @property
    def profile(self) -> dict[str, str]:
        return {"age": self.age, "gender": self.gender, "timbre": self.timbre, "ID": self.name}

    @property
    def identity(self) -> list[object]:
        return [file_digest(value) if isinstance(value, Path) else value for value in vars(self).values()]

    def chance(self, purpose: str) -> random.Random:
        """For what tells two people of one profile apart."""
        return random.Random(f"{purpose} {self.name}")


def read_cast(path: Path, consent: str | None, where_to_consent: str) -> Cast:
    """A table with `person`, and any of the other fields of a Person. Files are named relative to it."""
    table, cast = read_table(path, ["person"]), dict[str, dict[str, Any]]()
    require_filled(path, table, ["person"])
    for row in table.iter_rows(named=True):
        if row["person"] in cast:
            raise InputError(f"{place(path, row)}: {row['person']} is listed twice. Keep one row.")
        fixed: dict[str, Any] = {trait: row[trait].lower() for trait in _TRAITS if row.get(trait)}
        for trait, value in fixed.items():
            if value not in _TRAITS[trait]:
                raise InputError(f"{place(path, row)}: '{value}' is no {trait}. {suggest(value, _TRAITS[trait])}")
        for column in filter(row.get, ("voice", "portrait", "recording")):
            if column == "voice" and not row[column].endswith(".onnx"):
                fixed[column] = row[column]
                continue
            fixed[column] = (path.parent / row[column].replace("\\", "/")).absolute()
            if not fixed[column].is_file():
                raise InputError(f"{place(path, row)}: there is no file {row[column]}. Name it relative to the table.")
            if not (consent or "").strip():
                raise InputError(
                    f"{place(path, row)}: a {column} may be a real person's, and needs their consent. Say who agreed "
                    f"to what, or that it is nobody's, {where_to_consent}."
                )
        cast[row["person"]] = fixed
    return cast
