"""quality/gates.yaml: what a clip and a release must pass. Its keys and defaults come from the registry."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import Field, SerializerFunctionWrapHandler, ValidationInfo, field_validator, model_serializer

from curation.core.io.yaml_files import Name, Section, require_known_keys
from curation.core.registry import registry
from curation.core.workspace.where import Rule


class ClipGate(Section):
    action: Literal["drop", "warn", "off"]
    limit: float = 0
    where: Rule | None = None  # makes a gate of the curator's own, which a clip trips if the rule is false for it

    @model_serializer(mode="wrap")
    def _without_empty_rule(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        return {key: value for key, value in dump(self).items() if value is not None}


class ReleaseGate(Section):
    action: Literal["fail", "warn", "off"]
    limit: float = 0
    max_lead: float | None = Field(default=None, ge=0, le=1)  # over chance; only `constant_answer` has one
    fail_at: float | None = Field(default=None, ge=0)  # a fault of this level fails a gate that otherwise warns


class Gates(Section):
    clip: dict[Name, ClipGate] = Field(default_factory=dict, validate_default=True)
    release: dict[str, ReleaseGate] = Field(default_factory=dict, validate_default=True)

    @field_validator("clip", "release", mode="before")
    @classmethod
    def _over_defaults(cls, given: Any, info: ValidationInfo) -> Any:
        if not isinstance(given := given or {}, dict):
            return given
        declared: Mapping[str, Any] = registry("gate") if info.field_name == "clip" else registry("check")
        own = _own_gates(given) if info.field_name == "clip" else {}
        require_known_keys(given, [*declared, *own])
        return {name: _over_default(given.get(name, {}), gate.default) for name, gate in declared.items()} | own


class ClipGates(Gates):
    """The same file, with `release` left unread. The checks take long to import, and most stages need none."""

    @field_validator("release", mode="wrap")
    @classmethod
    def _unread(cls, _given: Any, _validate: Any) -> dict[str, ReleaseGate]:
        return {}


def _own_gates(given: dict[str, Any]) -> dict[str, Any]:
    """`noisy: {where: RULE}`, or just `where: RULE`."""
    if isinstance(given.get("where"), str):
        given = {**given, "where": {"where": given["where"]}}
    own = {name: value for name, value in given.items() if isinstance(value, dict) and value.get("where")}
    for name, value in own.items():
        if name in registry("gate"):
            raise ValueError(f"there is already a gate '{name}'. Give your `where` another name")
        if value.get("limit"):
            raise ValueError(f"the gate '{name}' has a `where`, so write its limit in the rule")
    return {name: {"action": "drop", **value} for name, value in own.items()}


def _over_default(value: Any, default: Section) -> Any:
    """`silent: warn` and `silent: {limit: -50}` each change one part of the default."""
    value = {"action": value or "off"} if isinstance(value, str | bool) else value
    return {**default.model_dump(), **value} if isinstance(value, dict) else value
