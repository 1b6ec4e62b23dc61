"""Read the files that rating pages save."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import AwareDatetime, BaseModel, Field, ValidationError

from curation.core.errors import InputError, counted, some
from curation.core.io.text_files import read_json_file
from curation.core.progress import say

TOOL = "mme-emotion rating page"
FORMAT = 1


class _Answer(BaseModel):
    clip: str
    at: AwareDatetime
    played: bool
    values: dict[str, list[str]]


class _Saved(BaseModel):
    rater: str = Field(pattern=r"\S")
    answers: list[_Answer]
    unplayable: list[str] = []


@dataclass(frozen=True)
class PageAnswer:
    path: Path
    number: int  # its place in that file, from 1
    rater: str
    code: str
    at: float  # when it was last changed, in seconds since 1970
    values: dict[str, list[str]]  # by question

    @property
    def place(self) -> str:
        return f"{self.path}, answer {self.number}"


def is_page_file(content: Any) -> bool:
    return isinstance(content, dict) and content.get("tool") == TOOL


def read_page_answers(paths: Iterable[Path]) -> list[PageAnswer]:
    """Each rater's latest answer on each clip that they played. People save halfway too, and send both files."""
    latest: dict[tuple[str, str], PageAnswer] = {}
    for path in paths:
        saved = _read(path)
        if saved.unplayable:
            say(f"{path}: the rater's browser did not play {some(saved.unplayable)}.")
        if unplayed := sum(not answer.played for answer in saved.answers):
            say(f"{path}: left out, as the clip was not played: {counted(unplayed, 'answer')}.")
        for number, given in enumerate(saved.answers, start=1):
            answer = PageAnswer(path, number, saved.rater.strip(), given.clip, given.at.timestamp(), given.values)
            key = (answer.rater.lower(), answer.code)
            if given.played and (key not in latest or answer.at > latest[key].at):
                latest[key] = answer
    return list(latest.values())


def _read(path: Path) -> _Saved:
    content = read_json_file(path)
    if not is_page_file(content):
        raise InputError(f"{path} was not saved by a rating page. Ask for the file that 'Save my answers' gives.")
    if content.get("format") != FORMAT:
        raise InputError(f"{path} is from a page that a later mme-emotion wrote. Upgrade this one.")
    try:
        return _Saved.model_validate(content)
    except ValidationError as error:
        place = ".".join(map(str, error.errors()[0]["loc"]))
        raise InputError(f"{path} was changed after it was saved ({place}). Ask the rater to save it again.") from error
