"""`mme-emotion browse`."""

from pathlib import Path

import click

from curation.cli.options import FILE, RELEASE_HELP


@click.command(epilog=f"{RELEASE_HELP} Without it, the workspace that you are in is opened.")
@click.argument("release", required=False)
@click.argument("results", nargs=-1, type=FILE)
@click.option("--port", type=click.IntRange(0, 65535), help="The port on 127.0.0.1.  [default: 8765, if it is free]")
@click.option("--no-open", is_flag=True, help="Only print the address, and start no browser.")
def browse(release: str | None, results: tuple[Path, ...], port: int | None, no_open: bool) -> None:
    """Watch, search and decide on clips in your browser.

    RESULTS are files that `score` or `judge` wrote, or predictions.
    """
    from curation.review.browser import server

    server.browse(release, results, port=port, open_page=not no_open, announce=click.echo)
