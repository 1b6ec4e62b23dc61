"""An audit as text for a terminal."""

from curation.audit.checks import overall_status
from curation.audit.finding import Finding
from curation.core.terminal import printable

_HEADLINES = {"fail": "Failed", "warn": "Passed, with warnings", "pass": "Passed"}


def format_findings(findings: list[Finding]) -> str:
    lines = [f"{_HEADLINES[overall_status(findings)]}."]
    for finding in findings:
        if finding.faults:
            lines += ["", f"{finding.status.upper()} {finding.gate}: {finding.trouble}"]
            lines += [f"  {printable(fault.text)}" for fault in finding.faults]
    for status, title in (("pass", "Not found"), ("skipped", "Not checked"), ("off", "Turned off")):
        if gates := [finding.gate for finding in findings if finding.status == status]:
            lines += ["", f"{title}: {', '.join(gates)}."]
    return "\n".join(lines)
