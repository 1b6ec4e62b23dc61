"""The files that predictions name in `audio` and `video`, and which of them play."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from curation.core.digests import file_digest
from curation.core.errors import ClipError
from curation.tasks.kinds.responses import read_text_answer

if TYPE_CHECKING:
    from curation.evaluation.scores import Submission

KINDS = ("audio", "video")
OUTSIDE, MISSING = "outside_folder", "missing_media"


@dataclass
class Reply:
    id: str
    text: str
    language: str | None
    files: dict[str, Path] = field(default_factory=dict)  # by kind, without those that are known to be at fault
    faults: dict[str, ClipError] = field(default_factory=dict)
    digests: dict[str, str] = field(default_factory=dict)
    video_has_sound: bool = False

    def names(self, kind: str) -> bool:
        return kind in self.files or kind in self.faults

    @property
    def speech(self) -> str | None:
        """The kind of file that holds the speech, if it plays."""
        kind = "video" if self.video_has_sound and not self.names("audio") else "audio"
        return kind if kind in self.files else None


def find_replies(submission: "Submission", items: pl.DataFrame, kinds: Sequence[str] = KINDS) -> list[Reply]:
    """One for each item. A path starts at its predictions file's folder, and stays inside: it may be a stranger's."""
    replies = []
    digest_of: Callable[[Path], str] = cache(file_digest)
    for id_, response, language in items.select("id", "response", "language").iter_rows():
        reply = Reply(id_, (read_text_answer(response or "") or [""])[0], language)
        replies.append(reply)
        record = submission.responses.records.get(id_, {})
        # The benchmark authors' files have no id of ours, and their `video` is the question's.
        for kind in kinds if str(record.get("id")).strip() == id_ else ():
            if isinstance(name := record.get(kind), str | Path) and (name := str(name).strip()):
                try:
                    reply.files[kind] = _find(name, record["file"].parent if record["file"] else Path())
                    reply.digests[kind] = digest_of(reply.files[kind])
                except ClipError as fault:
                    reply.faults[kind] = fault
    return replies


def _find(name: str, folder: Path) -> Path:
    try:
        file = (folder / name.replace("\\", "/")).resolve()
        if not file.is_relative_to(folder.resolve()):
            raise ClipError(OUTSIDE, f"{name!a} lies outside the predictions' folder")
        if file.is_file():
            return file
    except (ValueError, OSError, RuntimeError) as error:  # a null character, a name too long, a loop of links
        raise ClipError(MISSING, "no file can have this name") from error
    raise ClipError(MISSING, "the file does not exist")
