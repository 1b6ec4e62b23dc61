"""`mme-emotion stress`."""

from typing import Any

import click

from curation.cli import options
from curation.evaluation.options import ShowingOptions, TaskOptions
from curation.evaluation.stress.options import StressOptions
from curation.measures.clients.options import ModelOptions


@click.command(epilog=options.RELEASE_HELP)
@click.argument("release")
@click.option("--out", type=options.FILE, help="Write the result here as JSON, and its page beside it.")
@options.flags(StressOptions, TaskOptions, ModelOptions, ShowingOptions)
@options.force_option
@options.as_json_option
def stress(release: str, as_json: bool, **given: Any) -> None:
    """Find out whether a model listens, looks or reads.

    It also finds what shakes the model, and whom it fails. Name the model with --endpoint, --local or --function, or
    a probe with --encoder or --cue. By default a model gets the picture, the sound and the transcript. Run the command
    again to resume.
    """
    from curation.evaluation.stress.stress import stress_model
    from curation.evaluation.stress.text import format_result

    result = stress_model(release, **given)
    if as_json:
        options.echo_json(result)
    else:
        click.echo(format_result(result))
