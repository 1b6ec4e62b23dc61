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


def seeded_rank(*parts: object) -> float:
    """A number in [0, 1) fixed by its arguments alone, so that no draw depends on any other."""
    return int(digest(*parts)[:13], 16) / 16**13
