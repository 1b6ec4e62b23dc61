"""The one command that writes into a source."""

from collections import Counter
from pathlib import Path
from typing import Any

import click

from curation.cli.options import link_options
from curation.core.errors import InputError, counted, suggest

_SHOWN = 10


@click.command()
@click.argument("source")
@click.option("--sound-only", is_flag=True, help="Leave out the video of an open corpus (CREMA-D, RAVDESS).")
@link_options
def fetch(source: str, sound_only: bool, **asking: Any) -> None:
    """Download an open corpus, or the videos of a table of links.

    SOURCE is a name under `sources` in params.yaml, and its folder there receives the files.
    Run the command again to resume. The exit status is 1 while links remain that may yet work.
    """
    from curation.corpora import links
    from curation.corpora.downloads import OPEN_CORPORA, fetch_corpus
    from curation.workspace.layout import Workspace

    workspace = Workspace.around(Path())
    if source not in workspace.sources:
        raise InputError(
            f"params.yaml does not enable the source '{source}'. Add a line `{source}: FOLDER` under `sources`. "
            + suggest(source, workspace.sources)
        )
    about = workspace.sources[source]
    if about.reader in OPEN_CORPORA:
        folder = workspace.resolve(workspace.settings.sources[source])
        fetch_corpus(about.reader, folder, sound_only)
        click.echo(f"{source} is in {folder}. Next: dvc repro")
    elif about.reader != links.READER:
        raise InputError(
            f"{source} cannot be fetched: only {', '.join(OPEN_CORPORA)} and tables of links can. "
            f"Get it from {about.url or 'its publishers'}, and point params.yaml at your copy."
        )
    elif sound_only:
        raise click.UsageError("--sound-only is for open corpora. A link's video is fetched whole.")
    else:
        _fetch_links(workspace.source_folder(source), asking)


def _fetch_links(folder: Path, asking: dict[str, Any]) -> None:
    from curation.core.terminal import printable
    from curation.corpora import links
    from curation.corpora.folder import Folder
    from curation.corpora.link_downloads import fetch_links

    outcomes = fetch_links(links.urls_in(Folder(folder)), folder, **asking)
    videos = {outcome.file for outcome in outcomes.values()} - {None}
    counts = Counter(outcome.reason for outcome in outcomes.values())
    click.echo(
        f"{counts['']:,} of {len(outcomes):,} links have their video; {len(videos):,} files in {folder / 'media'}"
    )
    for reason in filter(counts.get, links.LOSSES):
        click.echo(f"{counts[reason]:,} {reason}")
        for url in [url for url, outcome in outcomes.items() if outcome.reason == reason][:_SHOWN]:
            click.echo(printable(f"  {url}: {outcomes[url].detail}"))
    if left := counts[links.FAILED] + counts[links.UNFETCHED]:
        raise click.ClickException(
            f"{counted(left, 'link')} may yet work: fetch again later. If a site limits your rate, raise --pause."
        )
    click.echo("Next: dvc repro")
