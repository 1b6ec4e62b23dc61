"""Write the ledger, the metrics and the report. A failed gate is recorded here and enforced by `publish`."""

from curation import tables
from curation.audit.evidence import Evidence
from curation.audit.findings import find_all
from curation.audit.metrics import metrics
from curation.audit.report import render_report
from curation.files import replacing, write_json, write_text
from curation.workspace.layout import Workspace
from curation.workspace.user_files import write_csv


def run(workspace: Workspace) -> None:
    evidence = Evidence.of_build(workspace)
    findings = find_all(evidence, workspace.gates.release)
    with replacing(workspace.quality / "ledger.csv") as scratch:
        write_csv(scratch, tables.LEDGER.read(workspace.build))
    write_json(workspace.quality / "metrics.json", metrics(evidence, findings))
    write_text(workspace.quality / "audit.html", render_report(evidence, findings))
