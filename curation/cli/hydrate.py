"""`mme-emotion hydrate`."""

from pathlib import Path
from typing import Any

import click

from curation.cli.options import as_json_option, echo_json, link_options


@click.command()
@click.argument("release")
@click.option("--source", "sources", metavar="NAME=PATH", multiple=True, help="Your copy of a source. Can be repeated.")
@click.option(
    "--fetch",
    is_flag=True,
    help="Download the videos of each source of links, into its --source folder or else BENCHMARK-links/NAME.",
)
@link_options
@click.option("--out", type=click.Path(path_type=Path), help="The folder to write.  [default: BENCHMARK-hydrated]")
@click.option("--workers", type=click.IntRange(min=1), default=2, show_default=True, help="Clips cut at a time.")
@click.option("--force", is_flag=True, help="Replace a complete copy of another version, even by an incomplete one.")
@as_json_option
def hydrate(release: str, sources: tuple[str, ...], as_json: bool, **chosen: Any) -> None:
    """Complete a published release from your copies of its corpora.

    RELEASE is a published folder, or ORG/NAME@VERSION on the Hugging Face Hub. What it withholds under its corpora's
    licences is restored, and verified against its lock. What an earlier run restored in the same folder stays.

    The result is written even where some items are missing or different; the exit status is then 1.
    """
    if not sources and not chosen["fetch"]:
        raise click.UsageError("Name your copies with --source NAME=PATH, or download linked videos with --fetch.")
    if not all("=" in source for source in sources):
        raise click.BadParameter("write NAME=PATH, such as meld=/data/MELD.Raw", param_hint="--source")
    from curation.release.hydrate import restore
    from curation.release.hydrate.text import format_hydration

    result = restore.hydrate(release, dict(source.split("=", 1) for source in sources), **chosen)
    echo_json(result) if as_json else click.echo(format_hydration(result))
    click.get_current_context().exit(not result["complete"])
