"""`mme-emotion report`."""

from pathlib import Path
from typing import Any

import click

from curation.cli import options
from curation.cli.leaderboard import ranking_options


@click.command(epilog=options.RELEASE_HELP)
@click.argument("release")
@click.argument("results", nargs=-1)
@click.option(
    "--out", type=click.Path(path_type=Path, file_okay=False), default="report", show_default=True, help="The folder."
)
@click.option("--task", "tasks", multiple=True, metavar="NAME", help="Rank only on this task. Can be repeated.")
@ranking_options
@options.force_option
@options.as_json_option
def report(release: str, results: tuple[str, ...], as_json: bool, **given: Any) -> None:
    """Write a paper's tables, figures, citations and methods.

    RESULTS are files from `score --out`, `judge --out` or `stress --out`. Write NAME=FILE to name a model yourself.
    """
    from curation.core.errors import counted
    from curation.core.terminal import printable
    from curation.evaluation.report.paper import write_report

    made = write_report(release, results, **given)
    if as_json:
        options.echo_json(made)
        return
    counts = [counted(len(made["tables"]), "table"), counted(len(made["figures"]), "figure")]
    click.echo(f"Wrote {', '.join(counts)} and {counted(len(made['references']), 'reference')} to {made['out']}.")
    for remark in made["remarks"]:
        click.echo(printable(remark))
    bibliography = "bibtex main && pdflatex main && " if made["references"] else ""
    click.echo(f"In that folder, run: pdflatex main && {bibliography}pdflatex main")
