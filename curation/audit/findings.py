"""The release gates."""

from dataclasses import dataclass

from curation.audit.evidence import Evidence
from curation.workspace.gates import ReleaseGates


@dataclass(frozen=True)
class Finding:
    gate: str
    status: str
    text: str


def find_all(evidence: Evidence, gates: ReleaseGates) -> list[Finding]:
    wrong = [name for name, n in evidence.counts.items() if n["ingested"] != n["released"] + n["left_out"]]
    return [Finding("accounting", "fail" if wrong else "pass", "Every row and file is in the release or the ledger.")]
