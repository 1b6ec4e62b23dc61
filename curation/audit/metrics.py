"""metrics.json, for `dvc metrics`."""

from typing import Any

from curation.audit.evidence import Evidence
from curation.audit.findings import Finding


def metrics(evidence: Evidence, findings: list[Finding]) -> dict[str, Any]:
    return {
        "items": len(evidence.release.items),
        "sources": evidence.counts,
        "gates": {f.gate: f.status for f in findings},
    }
