"""`mme-emotion leaderboard`."""

from pathlib import Path

import click

from curation.cli import options
from curation.cli.options import task_option


@click.command()
@click.argument("results", nargs=-1, required=True)
@click.option(
    "--out",
    type=options.FILE,
    default="leaderboard.html",
    show_default=True,
    help="The page. The Markdown is written beside it, and printed.",
)
@task_option
def leaderboard(results: tuple[str, ...], out: Path, tasks: tuple[str, ...]) -> None:
    """Rank models, and test which differences are real.

    RESULTS are files from `score --out` or `judge --out`. Write NAME=FILE to name a model yourself.
    """
    if out.suffix.lower() not in (".html", ".htm"):
        raise click.UsageError(f"--out names the page, such as {out.stem}.html.")
    from curation.core.files import write_text
    from curation.core.progress import say
    from curation.evaluation.leaderboard.board import make_board
    from curation.evaluation.leaderboard.entries import read_entries
    from curation.evaluation.leaderboard.page import as_markdown, as_page

    board = make_board(read_entries(results), tasks)
    write_text(out, as_page(board))
    write_text(out.with_suffix(".md"), markdown := as_markdown(board))
    click.echo(markdown, nl=False)
    say(f"Wrote {out} and {out.with_suffix('.md')}")
