"""Whether a file has lost its end, in the formats where ffmpeg takes what is left for the whole."""

from pathlib import Path

_SLACK = 64  # bytes by which writers miscount their own header
_LARGEST_OGG_PAGE = 65_307
_TRANSPORT_PACKETS = (188, 192, 204)


def is_open_ended(path: Path) -> bool:
    """A WAV or AVI file whose writer never came back to fill in its length."""
    stated = _riff_size(path)
    return stated is not None and (stated == 0 or stated >= 0x7FFF0000 > path.stat().st_size)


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


def _riff_size(path: Path) -> int | None:
    with path.open("rb") as file:
        head = file.read(8)
    return int.from_bytes(head[4:], "little") if head.startswith(b"RIFF") else None
