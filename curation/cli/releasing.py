"""The commands for published versions."""

import tempfile
from pathlib import Path
from typing import Any

import click

from curation.cli.options import as_json_option, echo_json, link_options

_SHOWN = 10


@click.command()
@click.argument("old")
@click.argument("new")
@click.option(
    "--all", "everything", is_flag=True, help=f"List every changed item, not the first {_SHOWN} of each kind."
)
@as_json_option
def diff(old: str, new: str, everything: bool, as_json: bool) -> None:
    """List what changed between two versions of a benchmark.

    It also says whether scores on them still compare, and which version number the change needs.

    OLD and NEW are each a release's folder, a lock (manifests/BENCHMARK/VERSION.json), or ORG/NAME@VERSION.
    """
    from curation.release.diff import compare, format_diff
    from curation.release.lock import Lock

    result = compare(Lock.open(old), Lock.open(new))
    echo_json(result) if as_json else click.echo(format_diff(result, None if everything else _SHOWN))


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
    from curation.engine.cache import Cache
    from curation.release import hydrating
    from curation.release.reading import Release
    from curation.text_tables import printable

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
        folders = hydrating.fetch_linked(edition, folders, downloads, **asking)
    with tempfile.TemporaryDirectory(dir=target.absolute().parent, prefix=".hydrating-") as scratch:
        result = hydrating.hydrate(edition, folders, target, Cache(Path(scratch)), workers)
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
            linked = hydrating.has_links(edition, source)
            click.echo(f"{count:,} items still need {'--fetch' if linked else f'--source {source}=PATH'}")
        ending = (
            f"It is complete, with the curator's fingerprint {result['fingerprint']}."
            if result["complete"]
            else "It is not complete."
        )
        click.echo(f"Restored {result['restored']:,} items; {target} has {result['items']:,}. {ending}")
    click.get_current_context().exit(not result["complete"])


COMMANDS = [diff, hydrate]
