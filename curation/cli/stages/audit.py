"""Write the ledger, the metrics and the report. A failed gate is recorded here and enforced by `publish`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import polars as pl

from curation.audit.cures import Trials, cured_findings
from curation.audit.evidence import Evidence
from curation.audit.metrics import FORMAT, bare_plot_tables, metrics, plot_tables
from curation.audit.page import render_page
from curation.audit.page.clip_data import media_from_cache
from curation.audit.summary import headline_figures
from curation.audit.sweep import forecasts, threshold_sweep
from curation.core import tables
from curation.core.files import write_json, write_text
from curation.core.io.guarded_csv import write_csv
from curation.core.io.outputs import OutputFolder
from curation.core.workspace.layout import Workspace
from curation.evaluation.verify.check import check_release
from curation.media.clips import ClipStore
from curation.release.reader import Release
from curation.review.annotation.unrated import next_steps, nothing_built, waiting_page
from curation.tasks.funnel import ledger_with_decisions


def run(workspace: Workspace) -> None:
    if nothing_built(workspace):
        _report_waiting(workspace)
        return
    check(workspace)
    evidence = Evidence.of_build(workspace)
    trials = Trials(evidence, workspace)
    evidence = replace(evidence, forecasts=forecasts(evidence, trials))
    findings, sweep = cured_findings(workspace, evidence, trials), threshold_sweep(evidence)
    ledger = ledger_with_decisions(
        tables.LEDGER.read(workspace.build), tables.OUTCOMES.read(workspace.build), evidence.items
    )
    _write_tables(workspace, ledger, plot_tables(evidence, sweep))
    _write_metrics(workspace, metrics(evidence, findings))
    media, megabytes = media_from_cache(ClipStore.of(workspace)), workspace.settings.audit.media_megabytes
    write_text(workspace.quality / "audit.html", render_page(evidence, findings, sweep, media, megabytes))


def check(workspace: Workspace) -> None:
    """Load the release as an outsider would, and score the baselines. A broken release fails here."""
    decoded = dict(tables.DECODED.read(workspace.build).rows())
    result = check_release(
        Release.open(workspace.release), workspace.cache, workspace.settings.workers, decoded=decoded
    )
    write_json(workspace.check_file, result)


def _write_tables(workspace: Workspace, ledger: pl.DataFrame, plots: Mapping[str, pl.DataFrame]) -> None:
    # People type notes into the ledger, so a changed one is kept.
    with OutputFolder(workspace.quality, "ledger").replacing() as new:
        write_csv(new / "ledger.csv", ledger)
    for name, rows in plots.items():
        write_csv(workspace.quality / name, rows)


def _write_metrics(workspace: Workspace, figures: Mapping[str, Any]) -> None:
    write_json(workspace.quality / "metrics.json", figures)
    write_json(workspace.quality / "summary.json", headline_figures(figures))


def _report_waiting(workspace: Workspace) -> None:
    """Every file that dvc.yaml expects. `publish` runs again when the metrics change, so they hold what it will say."""
    ledger = tables.LEDGER.read(workspace.build).with_columns(outcome=pl.lit("left_out"))
    _write_tables(workspace, ledger, bare_plot_tables(0))
    write_json(workspace.check_file, {"tasks": {}})
    _write_metrics(workspace, {"format": FORMAT, "verdict": "waiting", "items": 0, "next": next_steps(workspace)})
    write_text(workspace.quality / "audit.html", waiting_page(workspace))
