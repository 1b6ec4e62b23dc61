"""The audit's figures as data: metrics.json for `dvc metrics`, and the tables behind `dvc plots`."""

from dataclasses import asdict
from typing import Any

import polars as pl

from curation.audit.checks import overall_status
from curation.audit.evidence import Evidence
from curation.audit.finding import Finding
from curation.audit.sweep import release_sweep
from curation.release.audited import release_digest
from curation.release.card import label_counts

FORMAT = 1


def metrics(evidence: Evidence, findings: list[Finding]) -> dict[str, Any]:
    info = evidence.release.info
    tasks: dict[str, Any] = {name: {"items": len(evidence.of_task(name))} for name in info.tasks}
    for name, scores in evidence.scores.items():
        tasks[name] |= {
            baseline: round(values[scores["main_metric"]], 6) for baseline, values in scores["baselines"].items()
        }
        tasks[name]["chance"] = tasks[name]["random"]
        if human := {
            f"{part['source']}/{part['question']}": part["human"]["score"]
            for part in info.tasks[name].agreement
            if part["human"]
        }:
            tasks[name]["human"] = human
    return {
        "format": FORMAT,
        "verdict": overall_status(findings),
        "fingerprint": info.fingerprint,
        "release": release_digest(evidence.release.folder) if info.files else None,
        "items": len(evidence.items),
        "sources": evidence.build.counts if evidence.build else {},
        "tasks": tasks,
        "agreement": {
            "/".join(panel[key] for key in ("source", "question", "modality", "origin")): {
                "alpha": panel["alpha"],
                "alpha_kept": panel["kept"]["alpha"],
                "clips": panel["clips"],
                "clips_kept": panel["kept"]["clips"],
            }
            for panel in evidence.panels
        },
        "gates": {finding.gate: finding.status for finding in sorted(findings, key=lambda finding: finding.gate)},
        "sweep": release_sweep(evidence),
        "forecast": evidence.forecasts is not None,
        "cures": cures_of(findings),
    }


def cures_of(findings: list[Finding]) -> dict[str, dict[str, Any]]:
    return {finding.gate: asdict(finding.cure) for finding in findings if finding.cure}


def plot_tables(evidence: Evidence, sweep: pl.DataFrame) -> dict[str, pl.DataFrame]:
    kept = sweep.filter(aspect="all").group_by("min_agreement").agg(pl.sum("clips")).sort("min_agreement")
    labels = [
        (f"{name}: {label}", count) for name, items in evidence.labelled.items() for label, count in label_counts(items)
    ]
    found = {"thresholds.csv": kept, "labels.csv": pl.DataFrame(labels, ["label", "items"], orient="row")}
    return bare_plot_tables(len(evidence.items)) | {name: rows for name, rows in found.items() if len(rows)}


def bare_plot_tables(items: int) -> dict[str, pl.DataFrame]:
    """Where there is nothing to plot: `dvc plots` cannot draw a table with no rows."""
    return {
        "thresholds.csv": pl.DataFrame({"min_agreement": [0.0], "clips": [0]}),
        "labels.csv": pl.DataFrame({"label": ["all items"], "items": [items]}),
    }
