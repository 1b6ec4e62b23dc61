"""`mme-emotion judge`."""

from pathlib import Path
from typing import Any

import click

from curation.cli import options
from curation.cli.model_options import fresh_option, request_options, require_replies
from curation.cli.options import FILE


@click.command(epilog=options.RELEASE_HELP)
@click.argument("release")
@options.predictions_options
@click.option("--model", required=True, metavar="NAME", help="The judge's name at the endpoint.")
@click.option("--endpoint", required=True, metavar="URL", help="An OpenAI-compatible server.")
@click.option(
    "--rubric",
    metavar="NAME|FILE",
    help="A built-in rubric, such as mme-emotion, or a YAML file.  [default: each task's own]",
)
@click.option(
    "--alpha",
    type=click.FloatRange(0, 1),
    default=0.5,
    show_default=True,
    help="The weight of the answer (Rec-S) against the reasoning (Rea-S) in CoT-S.",
)
@click.option(
    "--frames",
    type=click.IntRange(0, 64),
    default=10,
    show_default=True,
    help="The most frames that the judge sees, at one a second. 0 suits a judge that reads only text.",
)
@click.option(
    "--audio-model", metavar="NAME", help="A model that describes the sound, in place of the release's audio cues."
)
@click.option("--audio-endpoint", metavar="URL", help="Where that model is, if not at --endpoint.")
@click.option("--audio-key-variable", metavar="NAME", help="The variable with its key, if not --key-variable.")
@click.option("--authors-clues", is_flag=True, help="Use MME-Emotion's own audio clues, most of which name the label.")
@click.option("--json-schema", is_flag=True, help="Have the server hold each verdict to its form; helps small judges.")
@click.option(
    "--speech-model",
    default="openai/whisper-small",
    show_default=True,
    help="The Whisper model that checks spoken replies (a prediction's `audio` file).",
)
@click.option("--ratings", type=FILE, help="A table of people's ratings, to compare the judge with.")
@click.option("--rating-sheet", type=FILE, help="Write a CSV on which people can rate what the judge rated.")
@request_options
@fresh_option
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
    require_replies([item["detail"] for item in result["items"] if item["status"] == "no_reply"], "score 0")
