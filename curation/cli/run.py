"""`mme-emotion run`."""

from typing import Any

import click
from click.core import ParameterSource

from curation.cli import options
from curation.cli.model_options import fresh_option, request_options, require_replies
from curation.cli.options import FILE

model_options = options.together(
    click.option("--model", metavar="NAME", help="The model's name at the endpoint, or on the Hub, or its folder."),
    click.option("--endpoint", metavar="URL", help="An OpenAI-compatible server, such as http://localhost:8000/v1."),
    click.option("--local", is_flag=True, help="Load the model here, with Transformers."),
    click.option("--function", metavar="FILE.py:NAME", help="Call this function in place of a model."),
)
avatar_options = options.together(
    click.option(
        "--voice",
        default="piper",
        show_default=True,
        help="piper, the address of an OpenAI-compatible speech server, or FILE.py:NAME.",
    ),
    click.option("--voice-model", metavar="NAME", help="The model's name at that server."),
    click.option(
        "--face",
        default="drawn",
        show_default=True,
        help="drawn, none, FILE.py:NAME, or a command with {portrait}, {audio}, {emotion}, and {out} or {folder}.",
    ),
)


@click.command(epilog=options.RELEASE_HELP)
@click.argument("release")
@model_options
@click.option(
    "--out", type=FILE, default="predictions.jsonl", show_default=True, help="Where to write the predictions."
)
@options.split_option
@options.task_option
@options.showing_options
@click.option(
    "--frames",
    type=click.IntRange(1, 64),
    default=8,
    show_default=True,
    help="How many frames to show, spread over the clip.",
)
@click.option("--video-file", is_flag=True, help="Send the video as a file, without its sound, in place of frames.")
@click.option(
    "--reply", default="text", show_default=True, help="speech or speech,video also has each reply performed."
)
@avatar_options
@click.option("--people", type=FILE, help="A table that gives listeners a voice or a portrait.")
@click.option("--consent", metavar="TEXT", help="Who agreed to the use of those portraits and voices.")
@request_options
@fresh_option
@options.force_option
@options.as_json_option
def run(release: str, as_json: bool, **given: Any) -> None:
    """Ask a model a release's items, and write its predictions.

    Say where the model runs with one of --endpoint, --local and --function. Run the command again to resume.
    """
    from curation.evaluation.run.run import run_model
    from curation.measures.clients.session import usage_text

    if click.get_current_context().get_parameter_source("modalities") is ParameterSource.DEFAULT:
        del given["modalities"]  # a function's own parameters then decide
    result = run_model(release, **given)
    if as_json:
        options.echo_json(result)
    else:
        written = f"Wrote {len(result['predictions']):,} predictions to {result['out']}"
        click.echo(f"{written}: {usage_text(result['usage'])}.")
        for remark in result["remarks"]:
            click.echo(remark)
    require_replies(list(result["errors"].values()), "would be scored as wrong")
