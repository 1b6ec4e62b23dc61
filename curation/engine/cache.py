"""Results of work on one clip, stored under a digest of all that they depend on."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from curation.files import read_json, write_text


@dataclass(frozen=True)
class Cache:
    folder: Path

    def path(self, step: str, key: str, suffix: str = ".json") -> Path:
        return self.folder / step / key[:2] / f"{key}{suffix}"

    def get(self, step: str, key: str) -> Any:
        """The stored result, or None where it is absent or damaged."""
        try:
            return read_json(self.path(step, key))
        except (FileNotFoundError, ValueError):
            return None

    def put(self, step: str, key: str, result: object) -> None:
        write_text(self.path(step, key), json.dumps(result, allow_nan=False))
