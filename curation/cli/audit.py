"""`mme-emotion audit`."""

from pathlib import Path

import click

from curation.cli.options import FILE, RELEASE_HELP, as_json_option, echo_json, force_option


@click.command(epilog=RELEASE_HELP)
@click.argument("release")
@click.option("--out", type=FILE, default="audit.html", show_default=True, help="Where to write the report.")
@click.option("--gates", type=FILE, help="A gates.yaml to judge by.  [default: the toolkit's own gates]")
@force_option
@as_json_option
def audit(release: str, out: Path, gates: Path | None, force: bool, as_json: bool) -> None:
    """Audit a built release for leaks, duplicates and shortcuts.

    The exit status is 1 if a gate fails.
    """
    from curation.audit.benchmark import audit_benchmark, findings_of
    from curation.audit.text import format_findings
    from curation.core.progress import say

    result = audit_benchmark(release, out=out, gates=gates, force=force)
    echo_json(result) if as_json else click.echo(format_findings(findings_of(result)))
    say(f"The report is in {out}")
    click.get_current_context().exit(result["verdict"] == "fail")
