"""Download the openly licensed corpora. A run that is stopped goes on where it was.

pooch would not do: it discards a broken download, and RAVDESS's archives are half a gigabyte each.
"""

import filecmp
import re
import shutil
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path, PurePosixPath
from urllib.parse import quote

import requests
import tenacity

from curation.core.digests import file_digest
from curation.core.errors import InputError, MachineError
from curation.core.files import read_json, replacing, write_json
from curation.core.io.outputs import clear_scratch
from curation.core.io.text_files import is_lfs_pointer
from curation.core.progress import bar, say

_STATE = ".downloads"  # hidden, so that no reader takes an unfinished file for a part of the corpus
_SHOW_BYTES_FROM = 20 * 1024**2


@dataclass(frozen=True)
class OpenCorpus:
    """Zip archives to unpack. Git LFS pointers in them are then replaced with the files that they stand for."""

    archives: list[str]
    video_archives: tuple[str, ...] = ()
    strip: int = 0  # folders that wrap an archive's files
    lfs: str = ""  # where the files behind the pointers are
    video_folders: tuple[str, ...] = ()
    unused_folders: tuple[str, ...] = ()


_CREMA_D, _CREMA_D_COMMIT = "CheyneyComputerScience/CREMA-D", "1658cd342dff90010aa843eaeebd53610a08b1dc"
_RAVDESS = "https://zenodo.org/record/1188976/files"
OPEN_CORPORA: Mapping[str, OpenCorpus] = {
    "crema-d": OpenCorpus(
        [f"https://github.com/{_CREMA_D}/archive/{_CREMA_D_COMMIT}.zip"],
        strip=1,
        lfs=f"https://media.githubusercontent.com/media/{_CREMA_D}/{_CREMA_D_COMMIT}",
        video_folders=("VideoFlash",),
        unused_folders=("AudioMP3", "docs"),
    ),
    "ravdess": OpenCorpus(
        [f"{_RAVDESS}/Audio_{channel}_Actors_01-24.zip" for channel in ("Speech", "Song")],
        video_archives=tuple(
            f"{_RAVDESS}/Video_{channel}_Actor_{actor:02}.zip"
            for channel in ("Speech", "Song")
            for actor in range(1, 25)
            if (channel, actor) != ("Song", 18)  # that actor's songs were never issued
        ),
    ),
}


def fetch_dataset(name: str, folder: Path) -> None:
    """The Parquet files of `org/name[/folder][@revision]` on the Hub."""
    from curation.core.hub import download

    path, _, revision = name.removeprefix("hf://datasets/").partition("@")
    parts = PurePosixPath(path).parts
    snapshot = download("/".join(parts[:2]), revision=revision or None, only=["/".join([*parts[2:], "*.parquet"])])
    if not (shards := sorted(snapshot.joinpath(*parts[2:]).rglob("*.parquet"))):
        raise InputError(f"'{name}' has no Parquet files. The Hub's own copy may: add `@refs/convert/parquet`.")
    for shard in shards:
        target = folder / shard.relative_to(snapshot)
        if not target.exists():
            with replacing(target) as scratch:
                shutil.copyfile(shard, scratch)
        elif not filecmp.cmp(shard, target, shallow=False):
            raise InputError(f"{target} differs from the Hub's file, and is left as it is. Fetch into an empty folder.")


def fetch_corpus(reader: str, folder: Path, sound_only: bool = False) -> None:
    """Complete the copy in `folder`. Of the files that are there already, only Git LFS pointers are replaced."""
    corpus = OPEN_CORPORA[reader]
    archives = [*corpus.archives, *(() if sound_only else corpus.video_archives)]
    left_out = {*corpus.unused_folders, *(corpus.video_folders if sound_only else ())}
    (folder / _STATE).mkdir(parents=True, exist_ok=True)
    with requests.Session() as session:
        for number, url in enumerate(archives, start=1):
            archive = folder / _STATE / PurePosixPath(url).name
            listing = archive.with_suffix(".json")
            if not listing.exists() or not all((folder / n).exists() for n in _wanted(read_json(listing), left_out)):
                say(f"{reader}: archive {number} of {len(archives)}, {url}")
                _download(session, url, archive)
                write_json(listing, _unpack(archive, folder, corpus.strip, left_out), durable=True)
                archive.unlink()
            if corpus.lfs:
                _replace_pointers(session, corpus.lfs, folder, _wanted(read_json(listing), left_out))


def _wanted(names: list[str], left_out: set[str]) -> list[str]:
    return [name for name in names if name.partition("/")[0] not in left_out]


def _unpack(archive: Path, folder: Path, strip: int, left_out: set[str]) -> list[str]:
    """Give the names of all the archive's files. Their checksums are tested as they are read."""
    try:
        with zipfile.ZipFile(archive) as opened:
            members = {"/".join(m.filename.split("/")[strip:]): m for m in opened.infolist() if not m.is_dir()}
            for name in members:
                if not (folder / name).resolve().is_relative_to(folder.resolve()):
                    raise InputError(f"{archive}: '{name}' leads outside {folder}, so nothing was unpacked.")
            missing = [name for name in _wanted(list(members), left_out) if not (folder / name).exists()]
            if (size := sum(members[name].file_size for name in missing)) > shutil.disk_usage(folder).free:
                raise MachineError(f"{archive.name} needs {size / 1e6:,.0f} MB in {folder}. Make room, and try again.")
            for parent in {(folder / name).parent for name in missing}:
                clear_scratch(parent)  # what a killed run was unpacking
            for name in missing:
                with opened.open(members[name]) as packed, replacing(folder / name) as new, new.open("wb") as file:
                    shutil.copyfileobj(packed, file)
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        archive.unlink()
        raise MachineError(f"{archive.name} arrived damaged ({error}). Run this command again.") from error
    return list(members)


def _replace_pointers(session: requests.Session, base: str, folder: Path, names: list[str]) -> None:
    pointers = sorted(name for name in names if is_lfs_pointer(folder / name))
    with bar("fetch", len(pointers), "file") as progress:
        for file in pointers:
            sha256 = re.search(rb"^oid sha256:([0-9a-f]{64})", (folder / file).read_bytes(), re.MULTILINE)
            if not sha256:
                raise InputError(f"{folder / file} is a damaged Git LFS pointer. Delete it, and try again.")
            part = folder / _STATE / sha256[1].decode()
            _download(session, f"{base}/{quote(file)}", part)
            if file_digest(part) != part.name:
                part.unlink()
                raise MachineError(f"{file} arrived damaged (its SHA-256 differs). Run this command again.")
            part.replace(folder / file)
            progress.update()


def _download(session: requests.Session, url: str, part: Path) -> None:
    try:
        _append(session, url, part)
    except requests.RequestException as error:
        cause = type(error).__name__ if error.response is None else f"HTTP {error.response.status_code}"
        raise MachineError(
            f"{url} could not be had ({cause}). What has arrived is kept: run this command again to go on."
        ) from error


def _may_pass(error: BaseException) -> bool:
    if isinstance(error, requests.HTTPError) and error.response is not None:
        status = error.response.status_code
        return status >= HTTPStatus.INTERNAL_SERVER_ERROR or status == HTTPStatus.TOO_MANY_REQUESTS
    return isinstance(error, requests.RequestException)


@tenacity.retry(
    retry=tenacity.retry_if_exception(_may_pass),
    stop=tenacity.stop_after_attempt(6),
    wait=tenacity.wait_exponential(),
    reraise=True,
)
def _append(session: requests.Session, url: str, part: Path) -> None:
    """Add what `part` still lacks, or start again where the server cannot send a part."""
    have = part.stat().st_size if part.exists() else 0
    headers = {"Accept-Encoding": "identity", **({"Range": f"bytes={have}-"} if have else {})}
    with session.get(url, headers=headers, stream=True, timeout=60) as response:
        if have and response.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            return
        response.raise_for_status()
        resumed = response.status_code == HTTPStatus.PARTIAL_CONTENT
        size = int(response.headers.get("Content-Length", 0))
        with (
            part.open("ab" if resumed else "wb") as file,
            bar(part.name, size if size >= _SHOW_BYTES_FROM else 0, "B") as seen,
        ):
            seen.unit_scale = True
            for chunk in response.iter_content(64 * 1024):
                seen.update(file.write(chunk))
