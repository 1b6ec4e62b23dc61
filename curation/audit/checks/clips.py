"""The clip gates: which released clips trip them, and which clips they dropped."""

import polars as pl

from curation.audit.evidence import Evidence
from curation.audit.finding import Fault, Finding, noted
from curation.core import tables
from curation.screening.gates import GATED, GATES, tripped_gates
from curation.workspace.gates import ClipGates

_REMEDY = "Play them. Mark the ones that you judge otherwise, or change the gate in quality/gates.yaml."


def clip_findings(evidence: Evidence, gates: ClipGates) -> list[Finding]:
    released = evidence.items.select(*tables.CLIP, "has_video", "has_audio", *GATED).drop_nulls("duration")
    released = released.sort("has_video", "has_audio").unique(tables.CLIP, keep="last").sort(tables.CLIP)
    tripped = tripped_gates(released, gates)
    findings = []
    for name, gate in gates:
        trouble = f"Clips that are {GATES[name].fault if name in GATES else 'copies of others'}"
        shown = noted(tripped.filter(reason=name), pl.col("detail"))
        dropped = (
            noted(evidence.build.ledger.filter(reason=name), pl.col("detail")) if evidence.build else shown.clear()
        )
        faults = [
            Fault(f"{len(part):,} {text}.", part)
            for part, text in ((shown, "in the release"), (dropped, "dropped"))
            if len(part)
        ]
        if gate.action == "off":
            findings.append(Finding(name, "off", trouble))
        elif faults:
            findings.append(Finding(name, "warn" if len(shown) else "note", trouble, _REMEDY, faults))
        elif name in GATES:  # the release gate `duplicates` speaks for copies where none was dropped
            measured = released.select(GATES[name].measure.is_not_null().any()).item()
            findings.append(
                Finding(
                    name, "pass" if measured else "skipped", trouble, why_skipped="" if measured else "not measured"
                )
            )
    return findings
