"""The audit's checks. Each is named after its gate in quality/gates.yaml."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace

import polars as pl

from curation.audit.checks import balance, clips, guessers, integrity, leaks, links, people, raters, tells  # noqa: F401
from curation.audit.evidence import Evidence
from curation.audit.finding import CHECKS, Fault, Finding, Skipped
from curation.core import tables
from curation.core.errors import InputError, counted, some
from curation.core.workspace.gates import Gates, ReleaseGate
from curation.tasks.screening.gates import GATES

_WORST_FIRST = ["fail", "warn", "note", "pass", "skipped", "off"]
_CAUSES = ("leakage", "official_leakage", "answer_in_prompt")  # what fails these makes the guessers fail too
_UNCERTAINTY = 0.25  # the weight of an item whose score is uncertain, beside one whose score is wrong


def run_checks(evidence: Evidence, gates: Gates, only: Collection[str] | None = None) -> list[Finding]:
    """A finding for every gate, or `only` for some release gates, the most harmful first."""
    findings = [run_check(name, gate, evidence) for name, gate in gates.release.items() if only is None or name in only]
    if only is None:
        findings += clips.clip_findings(evidence, gates.clip)
    for registry in (GATES, CHECKS):
        lacking = evidence.release.info.lacking(registry)
        findings += [Finding(name, "skipped", name, why_skipped=why) for name, why in lacking.items()]
    return sorted((_with_shares(finding, evidence.items) for finding in findings), key=_place)


def run_check(name: str, gate: ReleaseGate, evidence: Evidence) -> Finding:
    check, further = CHECKS[name], gate.model_dump(include={"max_lead"}, exclude_none=True)
    if further and check.default.max_lead is None:
        raise InputError(f"gates.yaml, release.{name}: only `constant_answer` has a `max_lead`. Set `limit` here.")
    if gate.action == "off":
        return Finding(name, "off", check.title)
    outcome = check.look(evidence, gate.limit, **further)
    faults, gaps = (
        [one for one in outcome if isinstance(one, Fault)],
        [one for one in outcome if isinstance(one, Skipped)],
    )
    if not faults:
        status = "pass" if all(gap.is_minor for gap in gaps) else "skipped"
    elif gate.fail_at is not None and any(fault.level >= gate.fail_at for fault in faults):
        status = "fail"
    else:
        status = "warn" if all(fault.minor for fault in faults) else gate.action
    return Finding(name, status, check.title, check.advice if faults else "", faults, _in_words(gaps, evidence))


def _in_words(gaps: list[Skipped], evidence: Evidence) -> str:
    """Each reason once, with the tasks or sources that it holds for, unless it holds for all."""
    places: dict[str, dict[str, None]] = defaultdict(dict)
    for gap in gaps:
        places[gap.why][gap.where] = None
    everywhere = [{""}, set(evidence.release.info.tasks), set(evidence.release.info.sources)]
    return "; ".join(why if set(own) in everywhere else f"{some(own)}: {why}" for why, own in places.items())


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


def _place(finding: Finding) -> tuple[int, bool, bool, float]:
    harms = CHECKS[finding.gate].harms if finding.faults and finding.gate in CHECKS else "certainty"
    weight = _UNCERTAINTY if harms == "certainty" else 1
    is_cause = finding.status == "fail" and finding.gate in _CAUSES
    return _WORST_FIRST.index(finding.status), harms != "people", not is_cause, -weight * finding.share


def overall_status(findings: list[Finding]) -> str:
    return findings[0].status if findings[0].status in ("fail", "warn") else "pass"


def verdict_line(statuses: Iterable[str]) -> str:
    """The verdict in words that can be quoted: it says how many checks did not run."""
    counts = Counter(statuses)
    checks, idle = counted(counts.total(), "check"), counts["skipped"] + counts["off"]
    if counts["fail"]:
        said = f"Failed {counts['fail']} of {checks}"
    elif counts["warn"]:
        said = f"Passed, with warnings from {counts['warn']} of {checks}"
    else:
        said = f"Passed {counts.total() - idle} of {checks}"
    return f"{said}; {idle} did not run." if idle else f"{said}; all ran."
