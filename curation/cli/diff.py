"""`mme-emotion diff`."""

import click

from curation.cli.options import as_json_option, echo_json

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
    from curation.release.diff import diff_releases, format_diff

    result = diff_releases(old, new)
    echo_json(result) if as_json else click.echo(format_diff(result, None if everything else _SHOWN))
