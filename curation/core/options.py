"""A group of options, declared once. It gives a command its flags, and a function its keywords."""

import inspect
from collections.abc import Callable, Mapping
from functools import wraps
from pathlib import Path
from typing import Any, Self, TypeVar, get_args, get_origin

from pydantic import BaseModel, ConfigDict, Field, ValidationError, ValidationInfo, field_validator

from curation.core.errors import InputError, suggest

Result = TypeVar("Result")


def option(default: Any, meaning: str, *, flag: str | None = None, metavar: str | None = None, **limits: Any) -> Any:
    """A field of `Options`. Its flag is its name with dashes, unless `flag` says otherwise."""
    return Field(default, description=meaning, json_schema_extra={"flag": flag, "metavar": metavar}, **limits)


class Options(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    @field_validator("*", mode="before")
    @classmethod
    def _one_or_none_for_several(cls, value: Any, about: ValidationInfo) -> Any:
        field = cls.model_fields[str(about.field_name)]
        if get_origin(field.annotation) in (tuple, Mapping) and value is None:
            return field.default
        return [value] if get_origin(field.annotation) is tuple and isinstance(value, str | Path) else value

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Self:
        """From those of the keywords that belong to this group."""
        try:
            return cls.model_validate({name: value for name, value in given.items() if name in cls.model_fields})
        except ValidationError as error:
            fault = error.errors()[0]
            name, value = str(fault["loc"][0]), fault["input"]
            if fault["type"] == "literal_error":
                advice = suggest(str(value), get_args(cls.model_fields[name].annotation))
            else:
                advice = fault["msg"].replace("Input should", "It must").replace("greater than or equal to", "at least")
                advice += "."
            raise InputError(f"{name} is {value!r}. {advice}") from error


def with_keywords(function: Callable[..., Result]) -> Callable[..., Result]:
    """In place of each parameter that is a group of `Options`, the function takes that group's fields as keywords."""
    signature = inspect.signature(function)
    groups: dict[str, type[Options]] = {
        name: parameter.annotation
        for name, parameter in signature.parameters.items()
        if isinstance(parameter.annotation, type(Options)) and issubclass(parameter.annotation, Options)
    }
    fields = {name: field for group in groups.values() for name, field in group.model_fields.items()}

    @wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Result:
        others = {name: value for name, value in keywords.items() if name not in fields}
        return function(*arguments, **others, **{name: group.of(keywords) for name, group in groups.items()})

    own = [parameter for name, parameter in signature.parameters.items() if name not in groups]
    added = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=field.default, annotation=field.annotation)
        for name, field in fields.items()
    ]
    vars(call)["__signature__"] = signature.replace(parameters=[*own, *added])
    meanings = "".join(f"\n    {name}: {field.description}" for name, field in fields.items())
    call.__doc__ = f"{inspect.getdoc(function)}\n\nKeyword Args:{meanings}"
    return call
