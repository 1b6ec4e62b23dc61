"""`mme-emotion audit`."""

from pathlib import Path
from typing import Any

import click

from curation.cli.options import FILE, RELEASE_HELP, as_json_option, echo_json, force_option


@click.command(epilog=f"{RELEASE_HELP} With --answer it is any benchmark: a table, a folder of tables, or ORG/NAME.")
@click.argument("release")
@click.option("--answer", metavar="COLUMN", help="Each item's answer: a label, several, or a choice's letter or place.")
@click.option("--prompt", metavar="COLUMN", help="Each item's question.")
@click.option(
    "--choices", metavar="COLUMN", multiple=True, help="Each item's list of choices; or a column for each, as A,B,C,D."
)
@click.option("--text", metavar="COLUMN", help="The words that are spoken.")
@click.option("--speaker", metavar="COLUMN", help="Who speaks.")
@click.option("--split", metavar="COLUMN", help="Each item's split.  [default: by the files' names]")
@click.option("--media", metavar="COLUMN", help="Each item's sound or video, or its path from the table's folder.")
@click.option("--out", type=FILE, default="audit.html", show_default=True, help="Where to write the report.")
@click.option("--gates", type=FILE, help="A gates.yaml to judge by.  [default: the toolkit's own gates]")
@force_option
@as_json_option
def audit(release: str, out: Path, as_json: bool, **options: Any) -> None:
    """Audit a benchmark for leaks, duplicates and shortcuts.

    It may be a release, or anybody's CSV, JSON Lines, Parquet, workbook or Hub dataset:

    \b
      mme-emotion audit questions.jsonl --answer label --choices options

    The exit status is 1 if a gate fails.
    """
    from curation.audit.benchmark import audit_benchmark
    from curation.audit.text import format_audit
    from curation.core.progress import say

    result = audit_benchmark(release, out=out, **options)
    echo_json(result) if as_json else click.echo(format_audit(result))
    say(f"The report is in {out}")
    click.get_current_context().exit(result["verdict"] == "fail")
