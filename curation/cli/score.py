"""`mme-emotion score`."""

from pathlib import Path
from typing import Any

import click

from curation.cli import options
from curation.cli.options import as_json_option, echo_json


@click.command(epilog=options.RELEASE_HELP)
@click.argument("release")
@options.predictions_options
@click.option("--details", is_flag=True, help="Add confusion matrices, and results by source, language and difficulty.")
@click.option(
    "--bertscore/--no-bertscore",
    default=True,
    help="BERTScore, for tasks of free text, loads a large model and downloads it once.  [default: on]",
)
@as_json_option
def score(
    release: str, predictions: tuple[Path, ...], out: Path | None, details: bool, as_json: bool, **chosen: Any
) -> None:
    """Score a model's raw answers against a release.

    PREDICTIONS are JSON Lines of {"id": ..., "response": "the model's raw text"}, or response files in the
    benchmark authors' own formats. A missing or unreadable answer is wrong.
    """
    options.require_result_file(out, predictions)
    from curation.core.files import write_json
    from curation.evaluation import scores
    from curation.evaluation.score_text import format_scores

    result = scores.score(release, predictions, **chosen)
    if out:
        write_json(out, result)
    echo_json(result) if as_json else click.echo(format_scores(result, details))
