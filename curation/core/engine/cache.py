"""Results of work on one clip, stored under a digest of all that they depend on."""

import json
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from curation.core.files import write_text


@dataclass(frozen=True)
class Cache:
    folder: Path

    def path(self, step: str, key: str, suffix: str = ".json") -> Path:
        return self.folder / step / key[:2] / f"{key}{suffix}"

    def get(self, step: str, key: str) -> Any:
        """The stored result, or None where it is absent or damaged."""
        try:
            entry = json.loads(self.path(step, key).read_bytes())
            return entry["value"] if entry["sum"] == _checksum(key, entry["value"]) else None
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            return None

    def put(self, step: str, key: str, result: object) -> None:
        write_text(self.path(step, key), json.dumps({"sum": _checksum(key, result), "value": result}))


def _checksum(key: str, value: object) -> int:
    """A changed digit leaves an entry valid JSON, so parsing alone would not show the damage."""
    return zlib.crc32((key + json.dumps(value, allow_nan=False)).encode())
