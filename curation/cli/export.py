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
    "form",
    type=click.Choice(["chat", "preferences", "lmms-eval"]),
    default="chat",
    show_default=True,
    help="Conversations, pairs of a chosen and a rejected response, or tasks for lmms-eval.",
)
@click.option("--split", help="train, validation or test.  [default: train, or test for lmms-eval]")
@task_option
@options.showing_options
def export(release: str, folder: Path, form: str, split: str | None, tasks: tuple[str, ...], **showing: Any) -> None:
    """Write a split for fine-tuning, or as tasks for lmms-eval.

    DIR receives JSON Lines with the media beside them. --modalities, --prompting and --instruction are for lmms-eval.
    """
    from curation.release.export import export_split
    from curation.release.reader import Release

    if form == "lmms-eval":
        from curation.evaluation.lmms.tasks import export_tasks

        click.echo(export_tasks(release, folder, split or "test", tasks, options.showing_from(**showing)))
        return
    for name in showing:
        if click.get_current_context().get_parameter_source(name) is not ParameterSource.DEFAULT:
            raise click.UsageError(f"--{name} is for --format lmms-eval.")
    path, count = export_split(Release.open(release), folder, split or "train", tasks, pairs=form == "preferences")
    click.echo(f"Wrote {count:,} examples to {path}")
