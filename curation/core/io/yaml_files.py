"""Read a YAML file into a model, with errors that name the line and the remedy."""

import re
import unicodedata
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    StringConstraints,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)
from pydantic_core import ErrorDetails, PydanticCustomError
from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.scalarint import ScalarInt

from curation.core.errors import InputError, suggest
from curation.core.io.text_files import read_text, shortened

MAX_BYTES = 4 * 1024**2


def _as_text(value: object) -> object:
    # YAML reads the labels `true` and `007` as a boolean and a number.
    if isinstance(value, ScalarInt):
        return str(value).zfill(vars(value).get("_width") or 0)
    return str(value).lower() if isinstance(value, bool | int | float) else value


def _keywords(annotation: Any) -> set[Any]:
    parts = get_args(annotation)
    return set(parts) if get_origin(annotation) is Literal else {word for part in parts for word in _keywords(part)}


Label = Annotated[str, BeforeValidator(_as_text), StringConstraints(strip_whitespace=True, min_length=1)]
# Names become folders, DVC stages and dataset configs.
Name = Annotated[str, BeforeValidator(_as_text), StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$")]


def require_known_keys(mapping: dict[Any, Any], known: list[str]) -> None:
    if unknown := [key for key in mapping if key not in known]:
        context = {"key": unknown[0], "hint": suggest(str(unknown[0]), known)}
        raise PydanticCustomError("unknown_key", "there is no such setting. {hint}", context)


class Section(BaseModel):
    """A mapping in a YAML file. A key that it does not know is a mistake."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    @classmethod
    def _own_keys(cls) -> list[str]:
        return [field.alias or name for name, field in cls.model_fields.items()]

    @classmethod
    def further_keys(cls) -> list[str]:
        """Keys that are no mistake, though the section has no field for them."""
        return []

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, value: Any) -> Any:
        if value is None:  # a section whose lines are all commented out
            return {}
        if isinstance(value, dict) and not value.keys() <= set(cls._own_keys()):
            require_known_keys(value, [*cls._own_keys(), *cls.further_keys()])
        return value

    @field_validator("*", mode="before")
    @classmethod
    def _keyword_in_any_case(cls, value: Any, info: ValidationInfo) -> Any:
        field = cls.model_fields.get(str(info.field_name))
        annotation = field and field.annotation
        return value.lower() if isinstance(value, str) and value.lower() in _keywords(annotation) else value


SectionT = TypeVar("SectionT", bound=Section)


@lru_cache(maxsize=64)
def parsed(text: str) -> Any:
    """Shared by all who read this text, so never change it. Parsing takes a third of a short stage."""
    return YAML().load(text)


def read_yaml(path: Path, model: type[SectionT]) -> SectionT:
    text = read_text(path, MAX_BYTES)
    try:
        document = parsed(text)
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        where = f"{path}, line {mark.line + 1}" if mark else str(path)
        problem = getattr(error, "problem", None) or str(error).splitlines()[0]
        remedy = "Indent with spaces; quote text with ':' or '{'."
        if odd := re.search(r"^[^#\n:]*?:?([\xa0\u3000：])", text, re.MULTILINE):
            line = text.count("\n", 0, odd.start()) + 1
            remedy = f"Line {line} has a {unicodedata.name(odd[1]).lower()}: type a plain one. {remedy}"
        raise InputError(f"{where}: not valid YAML ({problem}). {remedy}") from error
    except RecursionError as error:
        raise InputError(f"{path} is nested too deeply. Write its settings as plain `name: value` lines.") from error
    try:
        return model.model_validate(document)
    except ValidationError as error:
        raise InputError(_explain(path, document, error.errors()[0])) from error


def _explain(path: Path | str, document: Any, error: ErrorDetails) -> str:
    steps = [*error["loc"], *([error["ctx"]["key"]] if error["type"] == "unknown_key" else [])]
    keys, line = [], None
    for step in steps:
        if isinstance(document, dict) and step in document:
            position = (document.lc.data or {}).get(step) if hasattr(document, "lc") else None
            line = position[0] + 1 if position else line
            document = document[step]
            keys.append(str(step))
    message = error["msg"].removeprefix("Value error, ")
    if error["type"] == "missing":
        keys.append(str(steps[-1]))
        message = "this setting is required"
    elif error["type"] == "string_pattern_mismatch":
        message = f"'{error['input']}' must be a name of letters, digits, '-', '_' and '.'"
    elif error["type"] == "literal_error" and isinstance(error["input"], str):
        keywords = re.findall(r"'([^']+)'", error["ctx"]["expected"])
        hint = suggest(error["input"], keywords)
        message += f", not {error['input']!r}" + (f". {hint}" if hint.endswith("?") else "")
    elif error["type"] in ("dict_type", "model_type"):
        message = f"write indented lines of `name: value` here, with a space after the colon, not {error['input']!r}"
    elif error["type"] not in ("unknown_key", "value_error"):
        message += f", not {error['input']!r}"
    message = shortened(message, 500)
    where = ", ".join(filter(None, [str(path), line and f"line {line}", ".".join(keys)]))
    return f"{where}: {message}{'' if message[-1] in '.?' else '.'}"


def from_options(model: type[SectionT], options: dict[str, Any], where: str = "the options") -> SectionT:
    """The same settings, given on the command line or within another file."""
    try:
        return model.model_validate(options)
    except ValidationError as error:
        raise InputError(_explain(where, options, error.errors()[0])) from error
