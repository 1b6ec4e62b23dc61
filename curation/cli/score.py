"""`mme-emotion score`."""

from pathlib import Path
from typing import Any

import click

from curation.cli import options
from curation.evaluation.options import MatchOptions, ReplyMediaOptions
from curation.measures.clients.options import EndpointOptions


@click.command(epilog=options.RELEASE_HELP)
@click.argument("release")
@click.argument("predictions", nargs=-1, type=click.Path(path_type=Path))
@click.option(
    "--column", metavar="NAME", help="The column with the responses: in PREDICTIONS, or in an imported table."
)
@options.flags(MatchOptions)
@click.option(
    "--wheels", type=click.Path(path_type=Path), metavar="FOLDER", help="Emotion wheels, for open vocabularies."
)
@options.result_option
@click.option("--eval-results", type=options.FILE, help="Also write the scores here, as the Hub's .eval_results YAML.")
@options.force_option
@click.option("--details", is_flag=True, help="Add each class, and results by source, fold, sex, age and speaker.")
@click.option(
    "--bertscore/--no-bertscore",
    default=True,
    help="BERTScore, for tasks of free text, loads a large model and downloads it once.  [default: on]",
)
@options.flags(EndpointOptions, ReplyMediaOptions)
@options.as_json_option
def score(release: str, predictions: tuple[Path, ...], details: bool, as_json: bool, **chosen: Any) -> None:
    """Score a model's raw answers against a release.

    PREDICTIONS are JSON Lines of {"id": ..., "response": "the model's raw text"}, or of {"id": ...,
    "probabilities": {"angry": 0.7, "sad": 0.3}}, response files in the benchmark authors' own formats, or logs of
    inspect-ai. For an imported table they may also have one answer on each line. A missing or unreadable answer is
    wrong. With --endpoint and --model, a model reads the responses that the rules cannot. It never sees the gold.
    """
    from curation.evaluation import scores
    from curation.evaluation.score_text import format_scores

    result = scores.score(release, predictions, **chosen)
    options.echo_json(result) if as_json else click.echo(format_scores(result, details))
    options.require_replies(list(result.get("no_reply", {}).values()), "stay unreadable")
