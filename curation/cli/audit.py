"""`mme-emotion audit`."""

import tempfile
from pathlib import Path

import click

from curation.cli.options import FILE, RELEASE_HELP, as_json_option, echo_json


@click.command(epilog=RELEASE_HELP)
@click.argument("release")
@click.option("--out", type=FILE, default="audit.html", show_default=True, help="Where to write the report.")
@click.option("--gates", "gates_file", type=FILE, help="A gates.yaml to judge by.  [default: the toolkit's own gates]")
@as_json_option
def audit(release: str, out: Path, gates_file: Path | None, as_json: bool) -> None:
    """Audit a built release for leaks, duplicates and shortcuts.

    The exit status is 1 if a gate fails.
    """
    from curation.audit.checks import overall_status, run_checks
    from curation.audit.evidence import Evidence
    from curation.audit.metrics import metrics
    from curation.audit.page import render_page
    from curation.audit.page.clip_data import media_from_release
    from curation.audit.sweep import threshold_sweep
    from curation.audit.text import format_findings
    from curation.core.files import write_text
    from curation.core.progress import say
    from curation.engine.cache import Cache
    from curation.io.yaml_files import read_yaml
    from curation.release.reader import Release
    from curation.verify.playback import embedded_copies
    from curation.workspace.gates import Gates
    from curation.workspace.settings import AuditSettings

    opened, gates = Release.open(release), read_yaml(gates_file, Gates) if gates_file else Gates()
    with tempfile.TemporaryDirectory() as scratch:
        evidence = Evidence.of_release(opened, embedded_copies(opened, Cache(Path(scratch)), workers=2))
    findings = run_checks(evidence, gates)
    megabytes = AuditSettings().media_megabytes
    write_text(out, render_page(evidence, findings, threshold_sweep(evidence), media_from_release(opened), megabytes))
    if as_json:
        faults = {finding.gate: [fault.text for fault in finding.faults] for finding in findings if finding.faults}
        echo_json({**metrics(evidence, findings), "findings": faults})
    else:
        click.echo(format_findings(findings))
    say(f"The report is in {out}")
    click.get_current_context().exit(overall_status(findings) == "fail")
