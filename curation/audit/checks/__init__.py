"""The audit's checks. Each is named after its gate in quality/gates.yaml."""

from curation.audit.checks import clips, integrity, labels, links, shortcuts  # noqa: F401  (each registers its own)
from curation.audit.evidence import Evidence
from curation.audit.finding import Finding, Skipped
from curation.core.registry import CHECKS, GATES
from curation.workspace.gates import Gates

_WORST_FIRST = ["fail", "warn", "note", "pass", "skipped", "off"]


def run_checks(evidence: Evidence, gates: Gates) -> list[Finding]:
    findings = []
    for name, gate in gates.release.items():
        check = CHECKS[name]
        outcome = [] if gate.action == "off" else check.look(evidence, gate.limit)
        if isinstance(outcome, Skipped):
            findings.append(Finding(name, "skipped", check.title, why_skipped=outcome.why))
        elif outcome:
            status = "warn" if all(fault.minor for fault in outcome) else gate.action
            findings.append(Finding(name, status, check.title, check.advice, outcome))
        else:
            findings.append(Finding(name, "off" if gate.action == "off" else "pass", check.title))
    findings += clips.clip_findings(evidence, gates.clip)
    for registry in (GATES, CHECKS):
        lacking = evidence.release.info.lacking(registry)
        findings += [Finding(name, "skipped", name, why_skipped=why) for name, why in lacking.items()]
    return sorted(findings, key=lambda finding: _WORST_FIRST.index(finding.status))


def overall_status(findings: list[Finding]) -> str:
    return findings[0].status if findings[0].status in ("fail", "warn") else "pass"
