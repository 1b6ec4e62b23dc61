"""A manifest's `variant`: the conditions under which a task ships its clips."""

import json
from typing import Any, Literal

from pydantic import ConfigDict, FiniteFloat, PositiveFloat, StrictBool, model_validator

from curation.core.io.yaml_files import Section, require_known_keys
from curation.core.registry import registry

_MEDIA = {"sound", "picture"}


class Variant(Section):
    """A change to a clip's media that makes a harder task of it."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, StrictBool | FiniteFloat]  # any other condition, with `true` or its level

    noise_snr_db: float | None = None
    """Adds white noise at this signal-to-noise ratio, in dB."""
    blur: PositiveFloat | None = None
    """Blurs the picture. This is the Gaussian's sigma, in percent of the frame's height."""
    drop: Literal["audio", "video"] | None = None
    """Removes the `audio` or the `video`."""
    seed: int = 0
    """Decides the noise."""

    @classmethod
    def further_keys(cls) -> list[str]:
        """A swap is left out, since the clip would no longer be the one that its label is about."""
        known = registry("condition")
        return [name for name, declared in known.items() if set(declared.changes) <= _MEDIA and not declared.swaps]

    @classmethod
    def stored(cls, text: str) -> "Variant":
        """From a release, which may name the condition of a plug-in that is not loaded."""
        return cls.model_construct(**json.loads(text))

    @model_validator(mode="before")
    @classmethod
    def _levels_fit(cls, value: Any) -> Any:
        value = {value: True} if isinstance(value, str) else value
        if not isinstance(value, dict):
            return value
        if value.get("blur") is True:
            value = value | {"blur": registry("condition")["blur"].levels[0]}
        for name in value.keys() - cls.model_fields.keys():
            require_known_keys({name: True}, [*cls.model_fields, *cls.further_keys()])
            if not isinstance(value[name], bool) and not registry("condition")[name].levels:
                raise ValueError(f"the condition {name} has no level. Write `{name}: true`")
        return value

    @property
    def conditions(self) -> dict[str, float | None]:
        """Each with its level, in the order in which they are applied. None is a condition's usual level."""
        named = {"noise": self.noise_snr_db, "blur": self.blur, **(self.model_extra or {})}
        wanted = {name: level for name, level in named.items() if level is not None and level is not False}
        return {name: None if level is True else level for name, level in wanted.items()}

    @property
    def changes(self) -> set[str]:
        """Which of `sound` and `picture` its conditions change. One that is not loaded may change both."""
        known = registry("condition")
        return {part for name in self.conditions for part in (known[name].changes if name in known else _MEDIA)}

    @property
    def description(self) -> str:
        known = registry("condition")
        said = [known[name].describe(level) if name in known else name for name, level in self.conditions.items()]
        return ", ".join([*said, f"the {self.drop} is removed"] if self.drop else said)
