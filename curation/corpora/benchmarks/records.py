"""What the authors' question files have in common."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from curation.core.errors import InputError, some
from curation.core.io.records import read_records
from curation.corpora.annotation_files import UNEDITED


def records_in(path: Path, required: Sequence[str], damaged_utf8: bool = False) -> list[dict[str, Any]]:
    """The objects of a file, each of which must have the `required` keys."""
    return [_complete(place, fields, required) for place, fields in read_records(path, damaged_utf8=damaged_utf8)]


def records(path: Path, content: Any, required: Sequence[str]) -> list[dict[str, Any]]:
    """The same, of an array within one of them."""
    if not isinstance(content, list):
        raise InputError(f"{path} should hold a JSON array. {UNEDITED}")
    return [_complete(f"{path}, entry {number}", record, required) for number, record in enumerate(content, start=1)]


def _complete(place: str, record: Any, required: Sequence[str]) -> dict[str, Any]:
    if missing := [key for key in required if not isinstance(record, dict) or record.get(key) is None]:
        raise InputError(f"{place}: {some(missing)} missing. {UNEDITED}")
    return dict(record)


class Occurrences:
    """Names the second question about one video `<video>#2`, so that a repeated question is kept too."""

    def __init__(self) -> None:
        self._seen: Counter[str] = Counter()

    def name(self, video: str) -> str:
        self._seen[video] += 1
        return video if self._seen[video] == 1 else f"{video}#{self._seen[video]}"
