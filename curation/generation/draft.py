"""A generated corpus before it is written."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from curation.core.errors import ClipError
from curation.corpora.generated import LeftOut


@dataclass
class Draft:
    entries: dict[str, list[dict[str, Any]]] = field(default_factory=dict)  # by the name of their JSON file
    media: dict[str, Path] = field(default_factory=dict)  # by name, each file's place in the cache
    left_out: list[LeftOut] = field(default_factory=list)

    def add(self, file: str, entry: dict[str, Any]) -> None:
        self.entries.setdefault(file, []).append(entry)

    def leave_out(self, clip_id: str, error: ClipError) -> None:
        self.left_out.append(LeftOut(clip_id=clip_id, reason=error.reason, detail=error.detail))
