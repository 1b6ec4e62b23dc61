"""`mme-emotion export`."""

from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from curation.cli import options
from curation.cli.options import task_option


@click.command(epilog=options.RELEASE_HELP)
@click.argument("release")
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path, file_okay=False))
@click.option(
    "--format",
    type=click.Choice(["chat", "preferences", "lmms-eval"]),
    default="chat",
    show_default=True,
    help="Conversations, pairs of a chosen and a rejected response, or tasks for lmms-eval.",
)
@click.option("--split", help="train, validation or test.  [default: train, or test for lmms-eval]")
@task_option
@click.option("--fold", type=int, help="Only this fold.  [default: a train and a test file for each]")
@click.option("--text-only", is_flag=True, help="For a text model: the prompt and the spoken words, and no media.")
@options.showing_options
@options.force_option
@options.as_json_option
def export(release: str, folder: Path, as_json: bool, **chosen: Any) -> None:
    """Write a split for fine-tuning, or tasks for lmms-eval.

    DIR receives JSON Lines with the media beside them. --modalities, --prompting and --instruction are for lmms-eval.
    """
    for name in ("modalities", "prompting", "instruction"):
        given = click.get_current_context().get_parameter_source(name) is not ParameterSource.DEFAULT
        if given and chosen["format"] != "lmms-eval":
            raise click.UsageError(f"--{name} is for --format lmms-eval.")
    if chosen["text_only"] and chosen["format"] == "lmms-eval":
        raise click.UsageError("For lmms-eval, write --modalities transcript in place of --text-only.")
    from curation.evaluation.export import export_release, format_export

    result = export_release(release, folder, **chosen)
    options.echo_json(result) if as_json else click.echo(format_export(result))
