"""Download linked videos with yt-dlp: one at a time, each once, and whole, as its section downloads start early."""

import errno
import re
import time
from collections.abc import Collection
from http.cookiejar import LoadError
from pathlib import Path
from typing import Any
from urllib.parse import urldefrag, urlsplit

from filelock import FileLock
from yt_dlp import YoutubeDL
from yt_dlp.utils import YoutubeDLError

from curation.core.digests import digest
from curation.core.errors import InputError, MachineError
from curation.core.files import keep_out_of_git
from curation.core.progress import bar, say
from curation.core.terminal import printable
from curation.corpora.folder import File
from curation.corpora.links import FAILED, PRIVATE, REMOVED, UNFETCHED, UNSUPPORTED, Downloads, Fetched, slug
from curation.media.programs import ffmpeg_version

# Sites word a rate limit like a removed or private video, so this is looked for first.
_THROTTLED = re.compile(r"(?i)HTTP Error 429|rate.?limit|try again later|not a bot|captcha|content isn.t available")
_PASSING = re.compile(rf"{_THROTTLED.pattern}|Cloudflare|video data|fragment|\[download\]")
_STATUSES = {"401": PRIVATE, "403": PRIVATE, "451": PRIVATE, "404": REMOVED, "410": REMOVED}
_WORDS = {
    FAILED: r"unable to download",  # the network's own complaints can hold any word
    UNSUPPORTED: r"unsupported url|\bdrm\b",
    PRIVATE: r"private|members.only|sign in|\blog.?in|password|registered users|in your country|from your location",
    REMOVED: r"removed|deleted|terminated|no longer available|copyright|video (is )?unavailable\.?$",
}
_ROUTINE = re.compile(r"(?i)generic information extractor|Retrying")
_UNSOLVED = re.compile(r"(?i)(challenge|signature) solving failed")
_NEEDS_JAVASCRIPT = (
    "YouTube's challenge was not solved. That needs a JavaScript runtime, and always with --cookies: "
    "pip install --upgrade 'yt-dlp[default,deno]'"
)
# YouTube offers larger copies of some videos, in which a model has redrawn the picture, faces and all.
_ORIGINAL = "[format_note!*=?AI-upscaled]"
_DISK_FAULTS = re.compile(rf"\[Errno ({errno.ENOSPC}|{errno.EDQUOT}|{errno.EROFS})\]|No space left|unable to open for")


class _Log:
    """yt-dlp's log. An error also comes back as an exception, but its cause is often in a warning before it."""

    def __init__(self) -> None:
        self.warnings: list[str] = []  # about the link in hand
        self._said: set[str] = set()

    def debug(self, message: str) -> None: ...

    error = debug

    def warning(self, message: str) -> None:
        warning = re.sub(r"^\[[^\]]+\] (\S+: )?", "", printable(message))  # without the video's id, to say it once
        if not _ROUTINE.search(warning):
            self.warnings.append(warning)
            if warning not in self._said:
                self._said.add(warning)
                say(f"yt-dlp: {warning}")


def fetch_links(
    urls: Collection[str], folder: Path, pause: float, cookies: Path | None = None, again: bool = False
) -> dict[str, Fetched]:
    """What became of each link. Removed and private ones are asked for only once, unless `again`."""
    downloads, log, throttling = Downloads(folder), _Log(), set()
    for name in ("media", ".partial"):
        if not (folder / name).exists():
            keep_out_of_git(folder / name)
    ffmpeg_version()  # without it, yt-dlp would settle for other formats than those that others get
    with FileLock(folder / ".fetch.lock"), YoutubeDL(_options(folder, pause, log)) as client:
        if cookies:
            _log_in(client, cookies)
        outcomes = {url: downloads.get(url) for url in urls}
        wanted = [url for url, o in outcomes.items() if o.reason in (UNFETCHED, FAILED) or (again and o.reason)]
        with bar("fetch", len(wanted), "link") as progress:
            for number, url in enumerate(wanted):
                if (host := urlsplit(url).hostname) not in throttling:
                    time.sleep(pause if number else 0)
                    log.warnings.clear()
                    outcomes[url] = _fetch(client, url, folder, log)
                    downloads.put(url, outcomes[url])
                    if _THROTTLED.search(outcomes[url].detail):
                        throttling.add(host)
                progress.update()
    return outcomes


def _options(folder: Path, pause: float, log: _Log) -> dict[str, Any]:
    return {
        "paths": {"home": str(folder.absolute() / "media"), "temp": str(folder.absolute() / ".partial")},
        "outtmpl": "%(our_name)s.%(ext)s",
        # A reader's download must have the curator's bytes: so one fixed choice, and no encoder's name or date.
        "format": f"bestvideo*{_ORIGINAL}+bestaudio/best{_ORIGINAL}",
        "format_sort": ["res:1080", "vcodec:h264", "acodec:aac"],
        "postprocessor_args": {"default": ["-fflags", "+bitexact"]},
        "skip_unavailable_fragments": False,
        "noplaylist": True,
        "extract_flat": "in_playlist",
        "playlist_items": "1:2",  # enough to know a list from a video
        "sleep_interval_requests": pause / 4,
        **dict.fromkeys(["retries", "fragment_retries", "extractor_retries"], 3),
        "retry_sleep_functions": dict.fromkeys(["http", "fragment", "extractor"], lambda n: pause * 2**n),
        "cachedir": False,
        "color": "never",
        "logger": log,
    }


def _log_in(client: YoutubeDL, cookies: Path) -> None:
    """Given as an option, the file would be written to as well."""
    try:
        client.cookiejar.load(str(cookies))
    except (LoadError, UnicodeError) as error:
        raise InputError(f"{cookies} is not a cookies.txt in the Netscape format. Export it again.") from error


def _fetch(client: YoutubeDL, url: str, folder: Path, log: _Log) -> Fetched:
    try:
        video = client.extract_info(url, download=False)
        if len(video.get("entries", [])) == 1:  # a page that holds one video
            video = client.process_ie_result(video["entries"][0], download=False)
        if "entries" in video:
            return Fetched(None, UNSUPPORTED, "a playlist or a channel; list each of its videos")
        if video.get("is_live") or video.get("live_status") == "post_live":  # readers would get other bytes
            return Fetched(None, FAILED, "a live stream whose recording is not ready")
        # By the site's own address for it, so that two links to one video share a file, which yt-dlp then skips.
        identity = digest(urldefrag(video["webpage_url"]).url, video["id"])
        done = client.process_ie_result({**video, "our_name": f"{slug(video['id'])}-{identity[:12]}"})
        return Fetched(File("media", Path(done["requested_downloads"][0]["filepath"]).name))
    except Exception as error:  # where a site has changed, yt-dlp passes on whatever its extractor raises
        if _DISK_FAULTS.search(str(error)):
            raise MachineError(f"Could not write to {folder} ({error}). Fix that and run again.") from error
        if isinstance(error, OSError) and error.filename:  # this machine's fault, not the link's
            raise
        if isinstance(error, YoutubeDLError):
            if any(map(_UNSOLVED.search, log.warnings)):  # whatever the error says, the video is not lost
                return Fetched(None, FAILED, _NEEDS_JAVASCRIPT)
            return failure(str(error))
        return Fetched(None, FAILED, f"yt-dlp failed ({type(error).__name__}); a newer version may fix that")


def failure(message: str) -> Fetched:
    """Tell from yt-dlp's message whether a link is lost. What is not known to last is tried again."""
    # A video's id or address can hold any of the words looked for.
    detail = re.sub(
        r"^ERROR: +(\[(?!download)[^\]]+\] .*?: )?| \(caused by .*|:? ?https?://\S+", "", printable(message)
    )
    if _PASSING.search(detail):
        reason = FAILED
    elif status := re.search(r"HTTP Error (\d+)", detail):
        reason = _STATUSES.get(status[1], FAILED)
    else:
        reason = next((reason for reason, words in _WORDS.items() if re.search(words, detail.lower())), FAILED)
    return Fetched(None, reason, detail.strip()[:300])
