"""The clip gates: which released clips trip them, and which clips they dropped."""

from collections.abc import Mapping

import polars as pl

from curation.audit.evidence import Evidence
from curation.audit.finding import Fault, Finding, noted
from curation.core import tables
from curation.core.registry import GATES
from curation.screening.gates import MEASURED, flat_measures, gate_values, tripped_gates
from curation.workspace.gates import ClipGate


def clip_findings(evidence: Evidence, gates: Mapping[str, ClipGate]) -> list[Finding]:
    cues = list(evidence.release.info.cue_columns)
    released = evidence.items.select(*tables.CLIP, "has_video", "has_audio", *MEASURED, *cues).drop_nulls("duration")
    released = released.sort("has_video", "has_audio").unique(tables.CLIP, keep="last").sort(tables.CLIP)
    values = gate_values(flat_measures(released, cues), gates)
    tripped = tripped_gates(released, values, gates)
    findings = []
    for name, setting in gates.items():
        title = GATES[name].title
        shown = noted(tripped.filter(reason=name), pl.col("detail"))
        dropped = (
            noted(evidence.build.ledger.filter(reason=name), pl.col("detail")) if evidence.build else shown.clear()
        )
        faults = [
            Fault(f"{len(part):,} {text}.", part)
            for part, text in ((shown, "in the release"), (dropped, "dropped"))
            if len(part)
        ]
        if setting.action == "off":
            findings.append(Finding(name, "off", title))
        elif faults:
            findings.append(Finding(name, "warn" if len(shown) else "note", title, GATES[name].advice, faults))
        elif name in values:  # the release gate `duplicates` speaks for copies where none was dropped
            why = "" if values[name].count() else "not measured"
            findings.append(Finding(name, "skipped" if why else "pass", title, why_skipped=why))
    return findings
