"""`mme-emotion hydrate`."""

import tempfile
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
@as_json_option
def hydrate(
    release: str, sources: tuple[str, ...], fetch: bool, out: Path | None, workers: int, as_json: bool, **asking: Any
) -> None:
    """Complete a published release from your copies of its corpora.

    RELEASE is a published folder, or ORG/NAME@VERSION on the Hugging Face Hub. What it withholds under its corpora's
    licences is restored, and verified against its lock.

    The result is written even where some items are missing or different; the exit status is then 1.
    """
    from curation.core.terminal import printable
    from curation.engine.cache import Cache
    from curation.hydrate import restore
    from curation.release.reader import Release

    if not sources and not fetch:
        raise click.UsageError("Name your copies with --source NAME=PATH, or download linked videos with --fetch.")
    if not all("=" in source for source in sources):
        raise click.BadParameter("write NAME=PATH, such as meld=/data/MELD.Raw", param_hint="--source")
    folders = {name: Path(path).expanduser().absolute() for name, path in (source.split("=", 1) for source in sources)}
    edition = Release.open(release)
    target = out or Path(f"{edition.info.benchmark}-hydrated")
    target.absolute().parent.mkdir(parents=True, exist_ok=True)
    if fetch:
        downloads = target.absolute().parent / f"{edition.info.benchmark}-links"
        folders = restore.fetch_linked(edition, folders, downloads, **asking)
    with tempfile.TemporaryDirectory(dir=target.absolute().parent, prefix=".hydrating-") as scratch:
        result = restore.hydrate(edition, folders, target, Cache(Path(scratch)), workers)
    if as_json:
        echo_json(result)
    else:
        for item in (*result["missing"], *result["different"]):
            click.echo(
                printable(
                    f"{item['fault']}: {item['task']} {item['id']} {item['source']}/{item['clip_id']}: {item['detail']}"
                )
            )
        for source, count in result["sources_not_given"].items():
            linked = restore.has_links(edition, source)
            click.echo(f"{count:,} items still need {'--fetch' if linked else f'--source {source}=PATH'}")
        ending = (
            f"It is complete, with the curator's fingerprint {result['fingerprint']}."
            if result["complete"]
            else "It is not complete."
        )
        click.echo(f"Restored {result['restored']:,} items; {target} has {result['items']:,}. {ending}")
    click.get_current_context().exit(not result["complete"])
