"""Read the files that rating pages save."""

import json
from datetime import UTC
from pathlib import Path

from pydantic import AwareDatetime, BaseModel, Field, ValidationError

from curation.core.errors import InputError, counted, some
from curation.core.io.text_files import read_json_file
from curation.core.progress import say
from curation.core.tables import Row

TOOL = "mme-emotion rating page"
FORMAT = 1
ANSWERED_AT = "_answered_at"  # the column that says when an answer was last changed, in UTC


class _Answer(BaseModel):
    clip: str
    at: AwareDatetime
    played: bool
    values: dict[str, list[str]]


class _Saved(BaseModel):
    rater: str = Field(pattern=r"\S")
    answers: list[_Answer]
    unplayable: list[str] = []


def saved_answers(path: Path) -> list[tuple[str, Row]] | None:
    """A row for each clip that was played and answered, with its place. None if no rating page saved this file."""
    content = read_json_file(path) if path.suffix.lower() == ".json" and path.is_file() else None
    if not isinstance(content, dict) or content.get("tool") != TOOL:
        return None
    if content.get("format") != FORMAT:
        raise InputError(f"{path} is from a page that a later mme-emotion wrote. Upgrade this one.")
    try:
        saved = _Saved.model_validate(content)
    except ValidationError as error:
        place = ".".join(map(str, error.errors()[0]["loc"]))
        raise InputError(f"{path} was changed after it was saved ({place}). Ask the rater to save it again.") from error
    if saved.unplayable:
        say(f"{path}: the rater's browser did not play {some(saved.unplayable)}.")
    if unplayed := sum(not answer.played for answer in saved.answers):
        say(f"{path}: left out, as the clip was not played: {counted(unplayed, 'answer')}.")
    rows = []
    for number, answer in enumerate(saved.answers, start=1):
        cells = {question: json.dumps(labels) for question, labels in answer.values.items() if labels}
        at = answer.at.astimezone(UTC).isoformat(timespec="microseconds")
        if answer.played and cells:
            about = {"clip": answer.clip, "rater": saved.rater.strip(), ANSWERED_AT: at}
            rows.append((f"{path}, answer {number}", cells | about))
    return rows
