"""Hashes that are the same on every machine: identities, fingerprints and seeded order."""

import hashlib
import json
from pathlib import Path

_canonical = json.JSONEncoder(sort_keys=True, separators=(",", ":")).encode


def digest(*parts: object) -> str:
    """SHA-256 of values that JSON can hold."""
    return hashlib.sha256(_canonical(parts).encode()).hexdigest()


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def file_state(path: Path) -> list[int]:
    """What changes when a file is written, renamed or replaced by another. It holds on this machine only."""
    status = path.stat()
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino]


def seeded_rank(*parts: object) -> float:
    """A number in [0, 1) fixed by its arguments alone, so that no rank depends on any other."""
    return int(digest(*parts)[:13], 16) / 16**13
