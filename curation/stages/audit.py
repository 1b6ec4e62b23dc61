"""Write the ledger, the metrics and the report. A failed gate is recorded here and enforced by `publish`."""

from curation import tables
from curation.audit.checks import run_checks
from curation.audit.evidence import Evidence
from curation.audit.funnel import ledger_with_decisions
from curation.audit.metrics import metrics, plot_tables
from curation.audit.page import render_page
from curation.audit.page.clip_data import media_from_cache
from curation.audit.sweep import threshold_sweep
from curation.files import write_json, write_text
from curation.stages.shared import clip_store
from curation.workspace.layout import Workspace
from curation.workspace.user_files import write_csv


def run(workspace: Workspace) -> None:
    evidence = Evidence.of_build(workspace)
    findings, sweep = run_checks(evidence, workspace.gates), threshold_sweep(evidence)
    ledger = ledger_with_decisions(
        tables.LEDGER.read(workspace.build), tables.VERDICTS.read(workspace.build), evidence.items
    )
    for name, rows in {"ledger.csv": ledger, **plot_tables(evidence, sweep)}.items():
        write_csv(workspace.quality / name, rows)
    write_json(workspace.quality / "metrics.json", metrics(evidence, findings))
    media, megabytes = media_from_cache(clip_store(workspace)), workspace.settings.audit.media_megabytes
    write_text(workspace.quality / "audit.html", render_page(evidence, findings, sweep, media, megabytes))
