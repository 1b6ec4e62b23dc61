"""The audit's checks. Each is named after its gate in quality/gates.yaml."""

from dataclasses import replace

import polars as pl

from curation.audit.checks import clips, guessers, integrity, labels, leaks, links, tells  # noqa: F401  (they register)
from curation.audit.evidence import Evidence
from curation.audit.finding import CHECKS, Fault, Finding, Skipped
from curation.core import tables
from curation.core.errors import InputError
from curation.core.workspace.gates import Gates, ReleaseGate
from curation.tasks.screening.gates import GATES

_WORST_FIRST = ["fail", "warn", "note", "pass", "skipped", "off"]
_UNCERTAINTY = 0.25  # the weight of an item whose score is uncertain, beside one whose score is wrong


def run_checks(evidence: Evidence, gates: Gates) -> list[Finding]:
    """A finding for every gate, the most harmful first."""
    findings = [run_check(name, gate, evidence) for name, gate in gates.release.items()]
    findings += clips.clip_findings(evidence, gates.clip)
    for registry in (GATES, CHECKS):
        lacking = evidence.release.info.lacking(registry)
        findings += [Finding(name, "skipped", name, why_skipped=why) for name, why in lacking.items()]
    return sorted((_with_shares(finding, evidence.items) for finding in findings), key=_place)


def run_check(name: str, gate: ReleaseGate, evidence: Evidence) -> Finding:
    check, further = CHECKS[name], gate.model_dump(include={"max_lead"}, exclude_none=True)
    if further and name != "constant_answer":
        raise InputError(f"gates.yaml, release.{name}: only `constant_answer` has a `max_lead`. Set `limit` here.")
    outcome = [] if gate.action == "off" else check.look(evidence, gate.limit, **further)
    if isinstance(outcome, Skipped):
        return Finding(name, "skipped", check.title, why_skipped=outcome.why)
    if not outcome:
        return Finding(name, "off" if gate.action == "off" else "pass", check.title)
    status = "warn" if all(fault.minor for fault in outcome) else gate.action
    return Finding(name, status, check.title, check.advice, outcome)


def touched_items(fault: Fault, items: pl.DataFrame) -> pl.Series:
    if fault.touches is not None:
        return fault.touches
    return items.select("id", *tables.CLIP).join(fault.clips, on=tables.CLIP, how="semi")["id"]


def _with_shares(finding: Finding, items: pl.DataFrame) -> Finding:
    if not finding.faults:
        return finding
    touched = [touched_items(fault, items) for fault in finding.faults]
    faults = [replace(f, share=ids.n_unique() / len(items)) for f, ids in zip(finding.faults, touched, strict=True)]
    return replace(finding, faults=faults, share=pl.concat(touched).n_unique() / len(items))


def _place(finding: Finding) -> tuple[int, bool, float]:
    harms = CHECKS[finding.gate].harms if finding.faults and finding.gate in CHECKS else "certainty"
    weight = _UNCERTAINTY if harms == "certainty" else 1
    return _WORST_FIRST.index(finding.status), harms != "people", -weight * finding.share


def overall_status(findings: list[Finding]) -> str:
    return findings[0].status if findings[0].status in ("fail", "warn") else "pass"
