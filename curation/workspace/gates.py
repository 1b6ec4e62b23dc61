"""quality/gates.yaml: what a clip and a release must pass."""

from typing import Any, Literal

from pydantic import ValidationInfo, field_validator

from curation.io.yaml_files import Section


class ClipGate(Section):
    action: Literal["drop", "warn", "off"]
    limit: float = 0


class ReleaseGate(Section):
    action: Literal["fail", "warn", "off"]
    limit: float = 0


class _GateSet(Section):
    @field_validator("*", mode="before")
    @classmethod
    def _over_default(cls, value: Any, info: ValidationInfo) -> Any:
        """`silent: warn` and `silent: {limit: -50}` each change one part of the default."""
        default = cls.model_fields[str(info.field_name)].default.model_dump()
        value = {"action": value or "off"} if isinstance(value, str | bool) else value
        return {**default, **value} if isinstance(value, dict) else value


class ClipGates(_GateSet):
    too_short: ClipGate = ClipGate(action="drop", limit=0.5)
    too_long: ClipGate = ClipGate(action="drop", limit=60)
    silent: ClipGate = ClipGate(action="drop", limit=-60)
    clipped: ClipGate = ClipGate(action="warn", limit=0.01)
    black: ClipGate = ClipGate(action="drop", limit=0.9)
    frozen: ClipGate = ClipGate(action="warn", limit=0.95)
    duplicate: ClipGate = ClipGate(action="drop")
    no_face: ClipGate = ClipGate(action="warn", limit=0.1)
    transcript_mismatch: ClipGate = ClipGate(action="warn", limit=0.4)


class ReleaseGates(_GateSet):
    accounting: ReleaseGate = ReleaseGate(action="fail")
    leakage: ReleaseGate = ReleaseGate(action="fail")
    official_leakage: ReleaseGate = ReleaseGate(action="warn")
    overlap: ReleaseGate = ReleaseGate(action="warn")
    unknown_speakers: ReleaseGate = ReleaseGate(action="warn")
    duplicates: ReleaseGate = ReleaseGate(action="warn")
    conflicting_duplicates: ReleaseGate = ReleaseGate(action="warn")
    answer_in_prompt: ReleaseGate = ReleaseGate(action="fail", limit=0.2)
    answer_in_evidence: ReleaseGate = ReleaseGate(action="warn", limit=0.2)
    constant_answer: ReleaseGate = ReleaseGate(action="warn", limit=0.6)
    text_shortcut: ReleaseGate = ReleaseGate(action="warn", limit=0.15)
    metadata_shortcut: ReleaseGate = ReleaseGate(action="warn", limit=0.15)
    low_agreement: ReleaseGate = ReleaseGate(action="warn", limit=0.4)
    doubtful_raters: ReleaseGate = ReleaseGate(action="warn")
    small_panel: ReleaseGate = ReleaseGate(action="warn")
    few_items: ReleaseGate = ReleaseGate(action="warn", limit=30)
    imbalance: ReleaseGate = ReleaseGate(action="warn", limit=10)
    lost_links: ReleaseGate = ReleaseGate(action="warn")
    still_published: ReleaseGate = ReleaseGate(action="warn")
    unmatched_decisions: ReleaseGate = ReleaseGate(action="warn")


class Gates(Section):
    clip: ClipGates = ClipGates()
    release: ReleaseGates = ReleaseGates()
