"""`mme-emotion score`."""

from pathlib import Path
from typing import Any

import click

from curation.cli import options
from curation.cli.model_options import endpoint_options, require_replies
from curation.cli.options import as_json_option, echo_json
from curation.cli.reply_options import reply_options


@click.command(epilog=options.RELEASE_HELP)
@click.argument("release")
@options.predictions_options
@options.force_option
@click.option("--details", is_flag=True, help="Add each class, and results by source, fold, sex, age and speaker.")
@click.option(
    "--bertscore/--no-bertscore",
    default=True,
    help="BERTScore, for tasks of free text, loads a large model and downloads it once.  [default: on]",
)
@click.option("--endpoint", metavar="URL", help="An OpenAI-compatible server, to read the answers that rules cannot.")
@click.option("--model", metavar="NAME", help="The model there. It sees a response and its choices, never the gold.")
@endpoint_options
@reply_options
@as_json_option
def score(release: str, predictions: tuple[Path, ...], details: bool, as_json: bool, **chosen: Any) -> None:
    """Score a model's raw answers against a release.

    PREDICTIONS are JSON Lines of {"id": ..., "response": "the model's raw text"}, or of {"id": ...,
    "probabilities": {"angry": 0.7, "sad": 0.3}}, or response files in the benchmark authors' own formats. A missing or
    unreadable answer is wrong.
    """
    from curation.evaluation import scores
    from curation.evaluation.score_text import format_scores

    result = scores.score(release, predictions, **chosen)
    echo_json(result) if as_json else click.echo(format_scores(result, details))
    require_replies(list(result.get("no_reply", {}).values()), "stay unreadable")
