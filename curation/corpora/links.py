"""A table of links. `mme-emotion fetch` brings the videos; reading never touches the network."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from urllib.parse import parse_qs, urlsplit

import polars as pl

from curation.core import tables
from curation.core.digests import digest
from curation.core.engine.cache import Cache
from curation.core.errors import InputError
from curation.core.io.user_files import place, read_table, require_filled
from curation.corpora.corpus import Corpus
from curation.corpora.folder import File, Folder
from curation.corpora.rated_spans import add_own_votes, span_name
from curation.corpora.rows import clip_rows, times_of
from curation.corpora.table import own_votes

FORMAT = 1
READER = "links"
UNFETCHED, FAILED = "link_unfetched", "link_failed"  # the next fetch tries these
REMOVED, PRIVATE, UNSUPPORTED = "link_removed", "link_private", "link_unsupported"
LOSSES = [UNFETCHED, FAILED, REMOVED, PRIVATE, UNSUPPORTED]
_URL_COLUMNS = ["url", "link", "video_url"]


@dataclass(frozen=True)
class Fetched:
    """What became of a link: its file, or the ledger's reason why there is none."""

    file: File | None = None
    reason: str = ""
    detail: str = ""


@dataclass(frozen=True)
class Downloads:
    """A folder of videos, with a small record for each link, so that an interrupted fetch loses nothing."""

    folder: Path

    def get(self, url: str) -> Fetched:
        record = Cache(self.folder).get("fetched", digest(url)) or {}
        if record.get("format", FORMAT) > FORMAT:
            raise InputError(f"{self.folder / 'fetched'} was written by a later mme-emotion. Upgrade this one.")
        if record.get("reason"):
            return Fetched(None, record["reason"], record["detail"])
        if record.get("file") and (self.folder / record["file"]).is_file():
            return Fetched(File(record["file"]))
        return Fetched(None, UNFETCHED, "not fetched yet; run `mme-emotion fetch`")

    def put(self, url: str, outcome: Fetched) -> None:
        if outcome != self.get(url):  # a record written anew would make DVC ingest the source again
            file = outcome.file and str(outcome.file)
            record = {"format": FORMAT, "url": url, "file": file, "reason": outcome.reason, "detail": outcome.detail}
            Cache(self.folder).put("fetched", digest(url), record)


def read(corpus: Corpus) -> None:
    path, table = read_links(corpus.folder)
    votes_file = corpus.folder.find_table("votes")
    votes = own_votes(corpus, votes_file) if votes_file else pl.DataFrame({"clip_id": []})
    rated, asked = set(votes["clip_id"]), {spec.of or name for name, spec in corpus.source.questions.items()}
    downloads = Downloads(corpus.folder.root)
    videos = {url: downloads.get(url) for url in table["url"].unique(maintain_order=True)}
    footage = []
    for row in clip_rows(corpus, path, table, ["url"]):
        name, url, fields = str(row.cells["id"]), str(row.cells["url"]), row.fields(corpus)
        video = videos[url]
        if "start" in fields or "end" in fields or name in rated or asked & row.labels.keys():
            row.add_to(corpus, name, [video.file] if video.file else [], f"{url}: {video.detail}", video.reason)
        else:
            # An answer holds for the video under every link to it, and for the clips of one that is gone.
            about = corpus.described(fields, row.place, name, str(video.file or name))
            footage.append((name, url, {column: about.get(column) for column in tables.PARTICIPANT}))
    used = {File(recording["path"]) for recording in corpus.recordings.values()}
    for name, url, participant in footage:
        video = videos[url]
        if video.file is None:
            corpus.leave_out(name, video.reason, f"{url}: {video.detail}")
        elif video.file in used:
            corpus.leave_out(name, "other_copy", f"another row of {path.name} has the same video")
        else:
            used.add(video.file)
            corpus.add_recording([video.file], uncut_name=name, **participant)
    if votes_file:
        add_own_votes(corpus, votes, votes_file)


def add_urls(corpus: Corpus) -> None:
    """Note on each recording where it came from: of several links to one video, the first in the alphabet."""
    downloads = Downloads(corpus.folder.root)
    urls = {str(downloads.get(url).file): url for url in sorted(urls_in(corpus.folder), reverse=True)}
    for recording in corpus.recordings.values():
        recording["url"] = urls.get(recording["path"])


def urls_in(folder: Folder) -> Collection[str]:
    return read_links(folder)[1]["url"].unique(maintain_order=True).to_list()


def read_links(folder: Folder) -> tuple[Path, pl.DataFrame]:
    """The table, with a `url` and an `id` in every row."""
    path = folder.find_table("links")
    table = read_table(path, [], _URL_COLUMNS) if path else pl.DataFrame()
    if path is None or table.is_empty():
        raise folder.mismatch("links.csv with at least one row")
    table = table.rename({next(name for name in _URL_COLUMNS if name in table.columns): "url"})
    require_filled(path, table, ["url"])
    ids = []
    for row in table.iter_rows(named=True):
        require_web_address(row["url"], place(path, row))
        start, end = times_of(row, place(path, row))
        name = f"{slug(_last_part(row['url']))}-{digest(row['url'])[:6]}"
        ids.append(row.get("id") or (name if start is None and end is None else span_name(name, start or 0, end)))
    return path, table.with_columns(id=pl.Series(ids))


def require_web_address(url: str, where: str) -> None:
    if not re.fullmatch(r"(?i)https?://(\[[\da-f:]+\]|[^\s/?#\[\]]+)(:\d+)?([/?#].*)?", url):
        raise InputError(f"{where}: '{url}' is not a web address. Write the whole link, from http:// or https:// on.")
    if "@" in urlsplit(url).netloc:
        raise InputError(f"{where}: the link holds a login, and links are published. Remove it, and use --cookies.")


def slug(text: str) -> str:
    """Text as part of a file's name. Many ids start with a dash, which programs take for an option."""
    return re.sub(r"[^A-Za-z0-9_-]+", "-", text)[:40].strip("-") or "video"


def _last_part(url: str) -> str:
    parts = urlsplit(url)
    return parse_qs(parts.query).get("v", [PurePosixPath(parts.path).stem])[0]
