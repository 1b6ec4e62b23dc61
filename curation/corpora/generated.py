"""The record that `generate` leaves in a source: which models made what, and what was left out."""

import json
from collections.abc import Iterable
from typing import Any

from pydantic import BaseModel, ValidationError

from curation.core.errors import InputError
from curation.core.io.text_files import read_json_file
from curation.corpora.corpus import Corpus

FILE = "generation.json"
FORMAT = 1
_NOTE = "generated"  # a key of each label's `extra`


class LeftOut(BaseModel):
    clip_id: str
    reason: str
    detail: str


class Record(BaseModel):
    format: int = FORMAT
    made_by: dict[str, str]  # for each part of the corpus, such as "speech", its maker in a few words
    models: dict[str, dict[str, Any]]  # their revisions and settings
    prompts: dict[str, str]
    left_out: list[LeftOut]


def mark_generated(corpus: Corpus) -> None:
    """Where models made the corpus, each label says so, and what they failed at goes to the ledger."""
    if not (path := corpus.folder.find(FILE)):
        return
    try:
        record = Record.model_validate(read_json_file(path))
    except ValidationError as error:
        raise InputError(f"{path} is no record of `mme-emotion generate`. Run that again, or move the file.") from error
    if record.format > FORMAT:
        raise InputError(f"{path} was written by a later mme-emotion. Upgrade this one.")
    for label in corpus.labels:
        extra = json.loads(label["extra"] or "{}") | {_NOTE: record.made_by}
        label.update(origin="model", extra=json.dumps(extra, ensure_ascii=False))
    for lost in record.left_out:
        corpus.leave_out(lost.clip_id, lost.reason, lost.detail)


def makers(extras: Iterable[tuple[str, str | None]]) -> dict[str, dict[str, str]]:
    """By source, what models made of it, from the `source` and `extra` of items."""
    notes = ((source, json.loads(extra).get(_NOTE)) for source, extra in extras if extra and f'"{_NOTE}"' in extra)
    return {source: note for source, note in notes if isinstance(note, dict)}
