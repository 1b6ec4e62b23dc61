"""One rater's or one tool's answers, whatever file they came in."""

from dataclasses import dataclass, field
from pathlib import Path

from curation.core.tables import Row

LABELS_SHEET = "Labels"  # of our workbooks; it holds no answers
CLIP_COLUMNS = ["clip", "clip_id", "id"]
FILE_COLUMNS = "file filename file_name recording video audio url stimulus sound audio_url video_url".split()


@dataclass
class Sheet:
    path: Path
    name: str  # "" where the file has no sheets
    rows: list[tuple[str, Row]]  # each with its place; once read, with the cells of its `answers` by question
    stem: str | None  # what the file's name says of its rater
    tool: str | None = None  # the program that wrote it, where that is known
    titles: dict[str, str] = field(default_factory=dict)  # the words at the top of each column
    own: set[str] = field(default_factory=set)  # the tool's columns, which hold no answers
    people: str | None = None  # a column such as `participant`
    unread: list[str] = field(default_factory=list)

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(key for _, row in self.rows for key in row if not key.startswith("_")))

    @property
    def raters(self) -> set[str]:
        return {row["rater"] for _, row in self.rows if row.get("rater")}


def subject_of(row: Row) -> str | None:
    return next(filter(None, map(row.get, [*FILE_COLUMNS, *CLIP_COLUMNS])), None)
