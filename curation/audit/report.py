"""audit.html."""

from html import escape

from curation.audit.evidence import Evidence
from curation.audit.findings import Finding


def render_report(evidence: Evidence, findings: list[Finding]) -> str:
    return "".join(f"<p>{finding.status}: {escape(finding.text)}</p>" for finding in findings)
