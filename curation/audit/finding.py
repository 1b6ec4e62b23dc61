"""What a check reports."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import polars as pl

from curation.audit.evidence import Evidence
from curation.core import tables
from curation.core.errors import counted
from curation.core.io.yaml_files import from_options
from curation.core.registry import Function, Registry, audible, registry
from curation.core.workspace.gates import ReleaseGate

_NO_CLIPS = pl.DataFrame(schema=dict.fromkeys([*tables.CLIP, "note"], pl.String))
Edit = dict[str, dict[str, Any]]  # for each task, the keys to set in the manifest
Harm = Literal["people", "scores", "certainty"]


@dataclass(frozen=True)
class Fault:
    """One thing that a check found."""

    text: str
    clips: pl.DataFrame = field(default_factory=lambda: _NO_CLIPS)  # source, clip_id and perhaps a note on each
    minor: bool = False  # warns at most, whatever the gate's action
    touches: pl.Series | None = None  # the ids of the items that it bears on; by default, those of its clips
    edits: Sequence[Edit] = ()  # each may cure it, and the first that does is offered
    level: float = 0  # how grave it is, from 0 to 1, for its gate's `fail_at`
    share: float = 0  # of the release's items; the audit fills this in


@dataclass(frozen=True)
class Skipped:
    """A check that could not be made, or not everywhere. That is not a pass."""

    why: str
    where: str = ""  # the task or source, if it is not the whole release
    is_minor: bool = False  # enough was looked at for a pass, which then says what was not


NO_BUILD = Skipped("this needs the workspace that built the release")
Outcome = Sequence[Fault | Skipped] | Skipped


@dataclass(frozen=True)
class Check:
    title: str
    advice: str
    default: ReleaseGate
    test: Callable[..., Iterable[Fault | Skipped] | Skipped | None]
    harms: Harm

    def look(self, evidence: Evidence, limit: float, **further_limits: float) -> list[Fault | Skipped]:
        outcome = self.test(evidence, limit, **further_limits)
        found = [outcome] if isinstance(outcome, Skipped) else outcome or []
        return [_with_notes(one) if isinstance(one, Fault) else one for one in found]


def _with_notes(fault: Fault) -> Fault:
    note = pl.col("note") if "note" in fault.clips.columns else pl.lit(fault.text)
    return replace(fault, clips=noted(fault.clips, note))


CHECKS: Registry[Check] = registry("check")


def check(
    *,
    title: str,
    advice: str = "",
    action: Literal["fail", "warn", "off"] = "warn",
    limit: float = 0,
    harms: Harm = "scores",
    name: str | None = None,
    max_lead: float | None = None,
    fail_at: float | None = None,
) -> Callable[[Function], Function]:
    """Register a function of the audit's `Evidence` and a limit, which returns or yields a `Fault` for each finding.

    Args:
        title: The heading of its row in the audit.
        advice: What the audit tells the curator to do.
        action: The default, as is `limit`. quality/gates.yaml may change both. A failure stops `publish`.
        harms: The "people" in the clips, the "scores", or only their "certainty". Findings are ordered by this.
        name: By default the function's name.
        max_lead: A second limit, which the function gets under this name.
        fail_at: A `Fault` of this `level` fails the gate, though its action is to warn.
    """
    settings = {"action": action, "limit": limit, "max_lead": max_lead, "fail_at": fail_at}
    default = from_options(ReleaseGate, settings, f"the check '{title}'")

    def register(test: Function) -> Function:
        CHECKS.add(name or test.__name__, Check(title, advice, default, audible(test), harms), test.__module__)
        return test

    return register


@dataclass(frozen=True)
class Cure:
    """What to add to the manifest so that a finding goes."""

    lines: str  # YAML
    cost: int | None = None  # the items lost, or gained if negative; None where only the workspace can tell
    whole: bool = True  # it covers all of the finding's faults

    @property
    def summary(self) -> str:
        opening = f"To cure {'this' if self.whole else 'part of this'}, set these keys in the manifest."
        if self.cost is None:
            return f"{opening} The audit of a build gives their cost."
        if self.cost < 0:
            return f"{opening} They add {counted(-self.cost, 'item')}."
        return f"{opening} They cost {counted(self.cost, 'item') if self.cost else 'no items'}."


@dataclass(frozen=True)
class Finding:
    gate: str
    status: str  # fail, warn, note, pass, skipped or off
    trouble: str
    remedy: str = ""
    faults: list[Fault] = field(default_factory=list)
    why_skipped: str = ""  # under another status, what the check did not cover
    share: float = 0  # of the release's items, that any of its faults touches
    cure: Cure | None = None


def noted(rows: pl.DataFrame, note: pl.Expr) -> pl.DataFrame:
    return rows.select(*tables.CLIP, note=note).unique(tables.CLIP, keep="first", maintain_order=True)
