"""`mme-emotion leaderboard`."""

from pathlib import Path
from typing import Any

import click

from curation.cli import options
from curation.cli.options import task_option

ranking_options = options.together(
    click.option(
        "--metric", metavar="NAME", help="Rank by this, such as uar or mae.  [default: each task's main metric]"
    ),
    click.option(
        "--published",
        multiple=True,
        type=options.FILE,
        help="A table of published scores, to show beside ours as untested. Can be repeated.",
    ),
)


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
@ranking_options
@options.force_option
@options.as_json_option
def leaderboard(results: tuple[str, ...], out: Path, as_json: bool, **given: Any) -> None:
    """Rank models, and test which differences are real.

    RESULTS are files from `score --out` or `judge --out`. Write NAME=FILE to name a model yourself.
    """
    from curation.core.progress import say
    from curation.evaluation.leaderboard.rank import rank_models

    board = rank_models(results, out=out, **given)
    options.echo_json(board) if as_json else click.echo(board["markdown"], nl=False)
    say(f"Wrote {out} and {out.with_suffix('.md')}")
