"""Write the ledger, the metrics and the report. A failed gate is recorded here and enforced by `publish`."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from curation.audit.cures import cured_findings
from curation.audit.evidence import Evidence
from curation.audit.metrics import FORMAT, bare_plot_tables, metrics, plot_tables
from curation.audit.page import render_page
from curation.audit.page.clip_data import media_from_cache
from curation.audit.summary import headline_figures
from curation.audit.sweep import threshold_sweep
from curation.core import tables
from curation.core.files import write_json, write_text
from curation.core.io.guarded_csv import write_csv
from curation.core.workspace.layout import Workspace
from curation.media.clips import ClipStore
from curation.review.annotation.unrated import next_steps, nothing_built, waiting_page
from curation.tasks.funnel import ledger_with_decisions


def run(workspace: Workspace) -> None:
    if nothing_built(workspace):
        _report_waiting(workspace)
        return
    evidence = Evidence.of_build(workspace)
    findings, sweep = cured_findings(workspace, evidence), threshold_sweep(evidence)
    ledger = ledger_with_decisions(
        tables.LEDGER.read(workspace.build), tables.OUTCOMES.read(workspace.build), evidence.items
    )
    for name, rows in {"ledger.csv": ledger, **plot_tables(evidence, sweep)}.items():
        write_csv(workspace.quality / name, rows)
    _write_metrics(workspace, metrics(evidence, findings))
    media, megabytes = media_from_cache(ClipStore.of(workspace)), workspace.settings.audit.media_megabytes
    write_text(workspace.quality / "audit.html", render_page(evidence, findings, sweep, media, megabytes))


def _write_metrics(workspace: Workspace, figures: Mapping[str, Any]) -> None:
    write_json(workspace.quality / "metrics.json", figures)
    write_json(workspace.quality / "summary.json", headline_figures(figures))


def _report_waiting(workspace: Workspace) -> None:
    """Every file that dvc.yaml expects. `publish` runs again when the metrics change, so they hold what it will say."""
    ledger = tables.LEDGER.read(workspace.build).with_columns(outcome=pl.lit("left_out"))
    for name, rows in {"ledger.csv": ledger, **bare_plot_tables(0)}.items():
        write_csv(workspace.quality / name, rows)
    _write_metrics(workspace, {"format": FORMAT, "verdict": "waiting", "items": 0, "next": next_steps(workspace)})
    write_text(workspace.quality / "audit.html", waiting_page(workspace))
