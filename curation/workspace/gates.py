"""quality/gates.yaml: what a clip and a release must pass. Its keys and defaults come from the registry."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import Field, ValidationInfo, field_validator

from curation.core.registry import CHECKS, GATES
from curation.io.yaml_files import Section, require_known_keys


class ClipGate(Section):
    action: Literal["drop", "warn", "off"]
    limit: float = 0


class ReleaseGate(Section):
    action: Literal["fail", "warn", "off"]
    limit: float = 0


class Gates(Section):
    clip: dict[str, ClipGate] = Field(default_factory=dict, validate_default=True)
    release: dict[str, ReleaseGate] = Field(default_factory=dict, validate_default=True)

    @field_validator("clip", "release", mode="before")
    @classmethod
    def _over_defaults(cls, given: Any, info: ValidationInfo) -> Any:
        if not isinstance(given := given or {}, dict):
            return given
        declared: Mapping[str, Any] = GATES if info.field_name == "clip" else CHECKS
        require_known_keys(given, list(declared))
        return {name: _over_default(given.get(name, {}), gate.default) for name, gate in declared.items()}


def _over_default(value: Any, default: Section) -> Any:
    """`silent: warn` and `silent: {limit: -50}` each change one part of the default."""
    value = {"action": value or "off"} if isinstance(value, str | bool) else value
    return {**default.model_dump(), **value} if isinstance(value, dict) else value
