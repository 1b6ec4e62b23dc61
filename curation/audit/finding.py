"""What a check reports."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Literal

import polars as pl

from curation.audit.evidence import Evidence
from curation.core import tables
from curation.core.registry import CHECKS, Function, audible
from curation.io.yaml_files import from_options
from curation.workspace.gates import ReleaseGate

_NO_CLIPS = pl.DataFrame(schema=dict.fromkeys([*tables.CLIP, "note"], pl.String))


@dataclass(frozen=True)
class Fault:
    """One thing that a check found."""

    text: str
    clips: pl.DataFrame = field(default_factory=lambda: _NO_CLIPS)  # source, clip_id and perhaps a note on each
    minor: bool = False  # warns at most, whatever the gate's action


@dataclass(frozen=True)
class Skipped:
    """A check that could not be made. That is not a pass."""

    why: str


Outcome = list[Fault] | Skipped


@dataclass(frozen=True)
class Check:
    title: str
    advice: str
    default: ReleaseGate
    test: Callable[[Evidence, float], Iterable[Fault] | Skipped | None]

    def look(self, evidence: Evidence, limit: float) -> Outcome:
        outcome = self.test(evidence, limit)
        return outcome if isinstance(outcome, Skipped) else [_with_notes(fault) for fault in outcome or []]


def _with_notes(fault: Fault) -> Fault:
    note = pl.col("note") if "note" in fault.clips.columns else pl.lit(fault.text)
    return replace(fault, clips=noted(fault.clips, note))


def check(
    *,
    title: str,
    advice: str = "",
    action: Literal["fail", "warn", "off"] = "warn",
    limit: float = 0,
    name: str | None = None,
) -> Callable[[Function], Function]:
    """Register a function of the audit's `Evidence` and a limit, which returns or yields a `Fault` for each finding.

    Args:
        title: The heading of its row in the audit.
        advice: What the audit tells the curator to do.
        action: The default, as is `limit`. quality/gates.yaml may change both. A failure stops `publish`.
        name: By default the function's name.
    """
    default = from_options(ReleaseGate, {"action": action, "limit": limit}, f"the check '{title}'")

    def register(test: Function) -> Function:
        CHECKS.add(name or test.__name__, Check(title, advice, default, audible(test)), test.__module__)
        return test

    return register


@dataclass(frozen=True)
class Finding:
    gate: str
    status: str  # fail, warn, note, pass, skipped or off
    trouble: str
    remedy: str = ""
    faults: list[Fault] = field(default_factory=list)
    why_skipped: str = ""


def noted(rows: pl.DataFrame, note: pl.Expr) -> pl.DataFrame:
    return rows.select(*tables.CLIP, note=note).unique(tables.CLIP, keep="first", maintain_order=True)
