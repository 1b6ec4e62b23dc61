"""The clip gates: which released clips trip them, and which clips they dropped."""

from collections.abc import Mapping

import polars as pl

from curation.audit.evidence import Evidence
from curation.audit.finding import Edit, Fault, Finding, noted
from curation.core import tables
from curation.core.workspace.gates import ClipGate
from curation.core.workspace.where import columns_in
from curation.tasks.screening.clip_rows import clip_rows
from curation.tasks.screening.gates import MEASURED, Gate, flat_measures, gate_of, gate_values, tripped_gates


def clip_findings(evidence: Evidence, gates: Mapping[str, ClipGate]) -> list[Finding]:
    released = _released_clips(evidence, gates)
    measures = flat_measures(released, list(evidence.release.info.cue_columns))
    rows = measures.hstack(released.drop(measures.columns, strict=False).get_columns())
    values = gate_values(measures, {name: gate for name, gate in gates.items() if not gate.where})
    values |= gate_values(rows, {name: gate for name, gate in gates.items() if gate.where})
    tripped = tripped_gates(rows, values, gates)
    kept = [row for row in evidence.release.info.decisions if row["action"] == "keep"]
    kept_clips = pl.DataFrame(kept, dict.fromkeys(tables.CLIP, pl.String))
    checked, tripped = (tripped.join(kept_clips, on=tables.CLIP, how=how) for how in ("semi", "anti"))
    findings, nothing = [], pl.Series(dtype=pl.String)
    for name, setting in gates.items():
        gate, faults = gate_of(name, setting), []
        if len(shown := noted(tripped.filter(reason=name), pl.col("detail"))):
            edits = _without(evidence, shown, _as_rule(gate, setting, measures))
            faults.append(Fault(f"{len(shown):,} in the release.", shown, edits=edits))
        if evidence.build and len(dropped := noted(evidence.build.ledger.filter(reason=name), pl.col("detail"))):
            faults.append(Fault(f"{len(dropped):,} dropped.", dropped, touches=nothing))
        if len(fine := noted(checked.filter(reason=name), pl.col("detail"))):
            faults.append(Fault(f"{len(fine):,} checked and kept by the curator.", fine, touches=nothing))
        if setting.action == "off":
            findings.append(Finding(name, "off", gate.title))
        elif faults:
            findings.append(Finding(name, "warn" if len(shown) else "note", gate.title, gate.advice, faults))
        elif name in values or setting.where:  # the release gate `duplicates` speaks for copies where none was dropped
            measured = values[name].count() if name in values else 0
            why = f"measured on {measured:,} of {len(rows):,} clips" if measured < len(rows) else ""
            findings.append(
                Finding(
                    name, "pass" if measured else "skipped", gate.title, why_skipped=why if measured else "not measured"
                )
            )
    return findings


def _released_clips(evidence: Evidence, gates: Mapping[str, ClipGate]) -> pl.DataFrame:
    """Each clip once, with all that a gate reads. A build knows columns that its release lacks."""
    ruled = {column for gate in gates.values() if gate.where for column in columns_in(gate.where)} - {*tables.CLIP}
    wanted = [*tables.CLIP, *MEASURED, *evidence.release.info.cue_columns]
    read = {*wanted, *ruled, "has_video", "has_audio"}
    clips = evidence.items.select(name for name in evidence.items.columns if name in read)
    clips = clips if ruled else clips.drop_nulls("duration")
    clips = clips.sort("has_video", "has_audio").unique(tables.CLIP, keep="last").sort(tables.CLIP)
    if evidence.build and ruled:
        rows = clip_rows(evidence.build.folder)
        more = rows.select(name for name in rows.collect_schema() if name in {*tables.CLIP, *ruled - {*wanted}})
        return clips.select(wanted).join(more.collect(), on=tables.CLIP, how="left", maintain_order="left")
    return clips


def _as_rule(gate: Gate, setting: ClipGate, measures: pl.DataFrame) -> str | None:
    """What a clip must meet to pass, where a `where` can say it. A null trips no gate."""
    if setting.where:
        return f"coalesce({setting.where}, true)"
    measure = gate.measure(measures)
    if not isinstance(measure, pl.Expr) or not measure.meta.is_column():
        return None
    column = measure.meta.output_name()
    return f"{column} is null or {column} {'>=' if gate.trips == 'below' else '<='} {setting.limit:g}"


def _without(evidence: Evidence, clips: pl.DataFrame, rule: str | None) -> list[Edit]:
    tasks = evidence.items.select("task", *tables.CLIP).join(clips, on=tables.CLIP, how="semi")["task"]
    return [{task: {"where": rule} for task in evidence.release.info.tasks if task in tasks}] if rule else []
