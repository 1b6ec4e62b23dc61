"""`mme-emotion judge`."""

from pathlib import Path
from typing import Any

import click

from curation.cli import options
from curation.evaluation.options import JudgeOptions
from curation.measures.clients.options import EndpointOptions


@click.command(epilog=options.RELEASE_HELP)
@click.argument("release")
@options.predictions_argument
@options.result_option
@options.flags(EndpointOptions, JudgeOptions)
@options.force_option
@options.as_json_option
def judge(release: str, predictions: tuple[Path, ...], as_json: bool, **given: Any) -> None:
    """Have a model rate the reasoning or empathy of predictions.

    PREDICTIONS are read as by `score`. An item with no response, or with no verdict that can be read, scores 0 and is
    counted.
    """
    from curation.evaluation.judge.judge import judge_predictions
    from curation.evaluation.judge.text import format_judgement

    result = judge_predictions(release, predictions, **given)
    options.echo_json(result) if as_json else click.echo(format_judgement(result))
    options.require_replies([item["detail"] for item in result["items"] if item["status"] == "no_reply"], "score 0")
