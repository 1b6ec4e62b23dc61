"""`mme-emotion export`."""

from pathlib import Path
from typing import Any

import click

from curation.cli import options
from curation.evaluation.options import ExportOptions


@click.command(epilog=options.RELEASE_HELP)
@click.argument("release")
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path, file_okay=False))
@options.flags(ExportOptions)
@options.force_option
@options.as_json_option
def export(release: str, folder: Path, as_json: bool, **chosen: Any) -> None:
    """Write a split for fine-tuning, or as tasks for a harness.

    DIR receives JSON Lines with the media beside them. It holds the exports of one release at a time.
    """
    from curation.evaluation.export import export_release, format_export

    result = export_release(release, folder, **chosen)
    options.echo_json(result) if as_json else click.echo(format_export(result))
