"""What the authors' question files have in common."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from curation.core.errors import InputError, some
from curation.corpora.annotation_files import UNEDITED


def records(path: Path, content: Any, required: Sequence[str]) -> Iterator[dict[str, Any]]:
    """The objects of a JSON array, each of which must have the `required` keys."""
    if not isinstance(content, list):
        raise InputError(f"{path} should hold a JSON array. {UNEDITED}")
    for number, record in enumerate(content, start=1):
        if missing := [key for key in required if not isinstance(record, dict) or record.get(key) is None]:
            raise InputError(f"{path}, entry {number}: {some(missing)} missing. {UNEDITED}")
        yield record


class Occurrences:
    """Names the second question about one video `<video>#2`, so that a repeated question is kept too."""

    def __init__(self) -> None:
        self._seen: Counter[str] = Counter()

    def name(self, video: str) -> str:
        self._seen[video] += 1
        return video if self._seen[video] == 1 else f"{video}#{self._seen[video]}"
