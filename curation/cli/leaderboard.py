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
@options.force_option
@options.as_json_option
def leaderboard(results: tuple[str, ...], out: Path, tasks: tuple[str, ...], force: bool, as_json: bool) -> None:
    """Rank models, and test which differences are real.

    RESULTS are files from `score --out` or `judge --out`. Write NAME=FILE to name a model yourself.
    """
    from curation.core.progress import say
    from curation.evaluation.leaderboard.rank import rank_models

    board = rank_models(results, tasks=tasks, out=out, force=force)
    options.echo_json(board) if as_json else click.echo(board["markdown"], nl=False)
    say(f"Wrote {out} and {out.with_suffix('.md')}")
