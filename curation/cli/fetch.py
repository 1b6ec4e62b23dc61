"""The one command that writes into a source."""

from pathlib import Path
from typing import Any

import click

from curation.cli.options import link_options
from curation.core.errors import counted

_SHOWN = 10


@click.command()
@click.argument("source")
@click.option("--sound-only", is_flag=True, help="Leave out the video of an open corpus (CREMA-D, RAVDESS).")
@link_options
def fetch(source: str, sound_only: bool, **asking: Any) -> None:
    """Download an open corpus, a Hub dataset, or linked videos.

    SOURCE is a name under `sources` in params.yaml, and its folder there receives the files.
    Run the command again to resume. The exit status is 1 while links remain that may yet work.
    """
    from curation.core.terminal import printable
    from curation.core.workspace.layout import Workspace
    from curation.corpora.fetch import fetch_source
    from curation.corpora.links import FAILED, LOSSES, UNFETCHED

    report = fetch_source(Workspace.around(Path()), source, sound_only=sound_only, **asking)
    if (links := report["links"]) is None:
        click.echo(f"{source} is in {report['folder']}. Next: dvc repro")
        return
    files, media = [link["file"] for link in links if link["file"]], Path(report["folder"], "media")
    click.echo(f"{len(files):,} of {len(links):,} links have their video; {len(set(files)):,} files in {media}")
    for reason in LOSSES:
        if lost := [link for link in links if link["reason"] == reason]:
            click.echo(f"{len(lost):,} {reason}")
            for link in lost[:_SHOWN]:
                click.echo(printable(f"  {link['url']}: {link['detail']}"))
    if left := sum(link["reason"] in (FAILED, UNFETCHED) for link in links):
        raise click.ClickException(
            f"{counted(left, 'link')} may yet work: fetch again later. If a site limits your rate, raise --pause."
        )
    click.echo("Next: dvc repro")
