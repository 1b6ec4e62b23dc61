"""Whether a file has lost its end, in the formats where ffmpeg takes what is left for the whole."""

import os
from pathlib import Path

_SLACK = 64  # bytes by which writers miscount their own header
_MOST_CHUNKS = 64  # before the samples
_LARGEST_OGG_PAGE = 65_307
_TRANSPORT_PACKETS = (188, 192, 204)


def is_open_ended(path: Path) -> bool:
    """A WAV or AVI file whose writer never came back to fill in its length."""
    sizes = (size for size in (_riff_size(path), _samples_size(path)) if size is not None)
    return any(size == 0 or size >= 0x7FFF0000 > path.stat().st_size for size in sizes)


def is_cut_short(path: Path, container: str) -> bool:
    size = path.stat().st_size
    if container == "mpegts":
        return all(size % packet for packet in _TRANSPORT_PACKETS)
    if container == "ogg":
        with path.open("rb") as file:
            file.seek(max(0, size - _LARGEST_OGG_PAGE))
            page = file.read().rpartition(b"OggS\0")[2]
        # A page lists the sizes of its parts. Not every recorder marks the last page as the last.
        return len(page) < 22 or len(page) < 22 + page[21] + sum(page[22 : 22 + page[21]])
    return (_riff_size(path) or 0) > size + _SLACK and not is_open_ended(path)


def _samples_size(path: Path) -> int | None:
    """How many bytes of samples a WAV file says that it holds."""
    with path.open("rb") as file:
        if file.read(12)[8:] != b"WAVE":
            return None
        for _ in range(_MOST_CHUNKS):
            head = file.read(8)
            size = int.from_bytes(head[4:], "little")
            if head.startswith(b"data"):
                return size
            if head.startswith(b"ds64"):  # RF64, for files past 4 GB, has the size here
                return int.from_bytes(file.read(16)[8:], "little")
            file.seek(size + size % 2, os.SEEK_CUR)
    return None


def _riff_size(path: Path) -> int | None:
    with path.open("rb") as file:
        head = file.read(8)
    return int.from_bytes(head[4:], "little") if head.startswith(b"RIFF") else None
