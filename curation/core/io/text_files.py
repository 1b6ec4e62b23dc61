"""A person's file as bytes, text or JSON."""

import json
import re
from pathlib import Path
from typing import Any

from curation.core.errors import InputError, some
from curation.core.progress import say

MAX_BYTES = 2 * 1024**3
_LFS_POINTER = b"version https://git-lfs"
_NOT_ASCII = re.compile(rb'(?<![^,;\t\r\n"])[^,;\t\r\n"\x80-\xff]*+[\x80-\xff][^,;\t\r\n"]*')
# What Excel writes as CSV in Western Europe, China, Japan, Korea and Taiwan. Other one-byte pages are too alike.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1252", "gb18030", "cp932", "cp949", "big5hkscs"]


def is_lfs_pointer(path: Path) -> bool:
    return 0 < path.stat().st_size < 1024 and path.read_bytes().startswith(_LFS_POINTER)


def require_file(path: Path, limit: int = MAX_BYTES) -> None:
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    if path.is_dir():
        raise InputError(f"{path} is a folder, not a file.")
    if not path.is_file():
        raise InputError(f"{path} is a pipe or a device, not a file. Save its content in a file first.")
    _require_within(path, path.stat().st_size, limit)
    if is_lfs_pointer(path):
        raise InputError(f"{path} is a Git LFS pointer, not the file itself. Run `git lfs pull`.")


def _require_within(path: Path, size: int, limit: int) -> None:
    if size > limit:
        raise InputError(f"{path} is larger than the limit of {limit // 1024**2:,} MiB. Split it.")


def read_bytes(path: Path, limit: int = MAX_BYTES) -> bytes:
    """Of a file, or of a pipe such as /dev/stdin, which gives them only once."""
    if not (path.is_fifo() or path.is_char_device()):
        require_file(path, limit)
        return path.read_bytes()
    with path.open("rb") as pipe:
        content = pipe.read(limit + 1)
    _require_within(path, len(content), limit)
    return content


def read_text(path: Path, limit: int = MAX_BYTES) -> str:
    return as_text(path, read_bytes(path, limit))


def as_text(path: Path, content: bytes) -> str:
    import chardet  # slow to load, and every stage loads this module

    # Among ASCII ids and numbers, chardet takes Chinese labels for Western ones, so it gets only the other cells.
    cells = [] if content.isascii() else _NOT_ASCII.findall(content)
    sample = b" ".join(dict.fromkeys(cells))
    found = chardet.detect(sample, max_bytes=len(sample) + 1, include_encodings=_ENCODINGS, compat_names=False)
    encoding = found["encoding"]
    if not encoding or "\0" in (text := content.decode(encoding, "replace")):
        raise InputError(f"{path} is not a text file that can be read. Save it as UTF-8.")
    if not encoding.startswith("utf"):
        shown = some((cell.decode(encoding, "replace")[:40] for cell in dict.fromkeys(cells)), 3)
        say(f"{path} is not UTF-8. Read as {encoding}, it says: {shown}. If that is wrong, save it as UTF-8.")
    fenced = re.fullmatch(r"```\w*([\r\n].*[\r\n])```\s*", text, re.DOTALL)  # as copied from a chat or a README
    return fenced[1] if fenced else text


def shortened(text: str, most: int = 80) -> str:
    """For a message that quotes a file, where one cell can fill the screen."""
    return text if len(text) <= most else f"{text[:most]}…"


def read_json_file(path: Path, damaged_utf8: bool = False) -> Any:
    content = read_bytes(path)
    text = content.decode("utf-8-sig", "replace") if damaged_utf8 else as_text(path, content)
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}: not valid JSON ({error.msg}).") from error
    except (RecursionError, ValueError) as error:
        raise InputError(f"{path} holds JSON that is nested too deeply, or a number that is too long.") from error
