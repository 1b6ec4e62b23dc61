"""Bring a source's media to this machine."""

from pathlib import Path
from typing import TypedDict

from curation.core.errors import InputError, suggest
from curation.core.workspace.layout import Workspace
from curation.corpora import downloads, links
from curation.corpora.folder import Folder


class LinkReport(TypedDict):
    url: str
    file: str | None
    reason: str  # empty where the link has its video
    detail: str


class FetchReport(TypedDict):
    folder: str
    links: list[LinkReport] | None  # None for an open corpus


def fetch_source(
    workspace: Workspace,
    source: str,
    *,
    sound_only: bool = False,
    pause: float = 5,
    cookies: Path | None = None,
    again: bool = False,
) -> FetchReport:
    """Download an open corpus, a dataset from the Hub, or the videos of a table of links, into the source's folder."""
    if source not in workspace.sources:
        raise InputError(
            f"params.yaml does not enable the source '{source}'. Add a line `{source}: FOLDER` under `sources`. "
            + suggest(source, workspace.sources)
        )
    about = workspace.sources[source]
    folder = workspace.resolve(workspace.settings.sources[source])
    if about.dataset:
        downloads.fetch_dataset(about.dataset, folder)
        return {"folder": str(folder), "links": None}
    if corpus := next((name for name in (about.reader, source) if name in downloads.OPEN_CORPORA), None):
        downloads.fetch_corpus(corpus, folder, sound_only)
        return {"folder": str(folder), "links": None}
    if about.reader != links.READER:
        raise InputError(
            f"{source} cannot be fetched: only {', '.join(downloads.OPEN_CORPORA)}, a `dataset` and links can. "
            f"Get it from {about.url or 'its publishers'}, and point params.yaml at your copy."
        )
    if sound_only:
        raise InputError("--sound-only is for open corpora. A link's video is fetched whole.")
    from curation.corpora.link_downloads import fetch_links  # yt-dlp is slow to import

    folder = workspace.source_folder(source)
    outcomes = fetch_links(links.urls_in(Folder(folder)), folder, pause, cookies, again)
    return {
        "folder": str(folder),
        "links": [
            {"url": url, "file": str(fate.file) if fate.file else None, "reason": fate.reason, "detail": fate.detail}
            for url, fate in outcomes.items()
        ],
    }
