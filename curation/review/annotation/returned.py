"""Find the answers in what raters send back, and the columns that say whose they are and what they are about."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from curation.agreement.ballots import VoteReader
from curation.agreement.tool_exports import PERSON_NAMES, RATER_NAMES
from curation.core.errors import InputError, counted, some, suggest
from curation.core.io.user_files import column_name
from curation.core.progress import say
from curation.core.tables import Row
from curation.review.annotation.forms import Form
from curation.review.annotation.locator import Locator
from curation.review.annotation.returned_files import open_sheets
from curation.review.annotation.sheets import CLIP_COLUMNS, FILE_COLUMNS, Sheet, subject_of

_ALSO_CALLED = {
    "rater": RATER_NAMES,
    # The last two of each are from ELAN's export as text.
    "start": "start_time start_s begin begin_time onset from begin_time_ss_msec begin_time_hh_mm_ss_ms".split(),
    "end": "end_time end_s stop offset to end_time_ss_msec end_time_hh_mm_ss_ms".split(),
}
_ANY_QUESTION = [["label", "answer", "rating"], ["response", "vote", "value"]]  # where only one is asked
_UNREMARKED = ["play", "comment", "comments", "note", "notes", "source", "modality", "rater_kind"]
_SURVEYS = ("a form", "Qualtrics")


@dataclass(frozen=True)
class Columns:
    """What the user said about the files' columns."""

    renamed: Mapping[str, str] = field(default_factory=dict)
    where: Mapping[str, str] = field(default_factory=dict)
    missing: Sequence[str] = ()


def read_files(files: Iterable[Path], forms: Iterable[Form], said: Columns, locator: Locator) -> list[list[Sheet]]:
    """For each file, the sheets that hold answers."""
    fields = [field for form in forms for field in form]
    listed = {
        f.question: [label for own in fields if own.question == f.question for label in own.accepted] for f in fields
    }
    readers = {question: VoteReader(listed=labels, missing=said.missing) for question, labels in listed.items()}
    renamed = {column_name(old): column_name(new) for old, new in said.renamed.items()}
    where = {column_name(column): wanted.lower() for column, wanted in said.where.items()}
    numeric = {field.question for field in fields if field.scale}

    def coded(title: str) -> bool:
        name = renamed.get(column_name(title), column_name(title))
        return name in numeric or (
            numeric == readers.keys() and name not in [*RATER_NAMES, *CLIP_COLUMNS, *FILE_COLUMNS]
        )

    opened = {path: open_sheets(path, readers, renamed, coded, locator) for path in files}
    found = {column for sheets in opened.values() for sheet in sheets for column in sheet.columns}
    for option, names in (("--column", renamed), ("--where", where)):
        if unknown := sorted(names.keys() - found):
            raise InputError(f"{option}: these files have no column '{unknown[0]}'. {suggest(unknown[0], found)}")
    for path, sheets in opened.items():
        for sheet in sheets:
            _narrow(sheet, where, renamed)
            if sheet.rows and not _naming_columns(sheet):
                _unfold_survey(sheet, readers, locator)
        _find_answers(path, sheets, readers)
    return [[sheet for sheet in sheets if sheet.rows] for sheets in opened.values()]


def _narrow(sheet: Sheet, where: Mapping[str, str], renamed: Mapping[str, str]) -> None:
    for column in where.keys() & set(sheet.columns):
        sheet.rows = [(place, row) for place, row in sheet.rows if (row.get(column) or "").lower() == where[column]]
    if moved := {old: renamed[old] for old in sheet.columns if old in renamed}:
        for _, row in sheet.rows:
            row.update({new: row.pop(old, None) for old, new in moved.items()})
        sheet.own -= set(moved.values())


def _naming_columns(sheet: Sheet) -> set[str]:
    """Those that name a row's clip. A survey's `id` is its respondent's."""
    return {*CLIP_COLUMNS, *FILE_COLUMNS}.intersection(sheet.columns) - (sheet.own if sheet.tool in _SURVEYS else set())


def _unfold_survey(sheet: Sheet, questions: Collection[str], locator: Locator) -> None:
    """From a row for each rater and a column for each clip, make a row for each answer."""
    asked = {}
    for column in set(sheet.columns) & sheet.titles.keys() - sheet.own - {*RATER_NAMES, *PERSON_NAMES}:
        title = sheet.titles[column]
        # An ordinary word of the question is no clip, even if some clip has that id.
        words = [word.strip("?.,") for word in title.split() if not word.strip("?.,").isalpha()]
        pieces = {piece.strip() for piece in [*re.split(r"[][():]| - ", title), *words]} - {""}
        if len(clips := [piece for piece in pieces if locator.knows(piece)]) != 1:
            continue
        named = [name for name in questions if f"_{name}_" in f"_{column_name(title)}_"]
        if len(named or questions) > 1:
            raise InputError(f"{sheet.path}: the column '{column}' must name one question ({some(sorted(questions))}).")
        asked[column] = (clips[0], next(iter(named or questions)))
    if not asked:
        raise InputError(
            f"{sheet.path} needs a column `clip` or `file`, or for each clip a column with its code or id in the "
            f"title. Found: {some(sheet.columns, 12)}. Another column can stand in, as with --column NAME=clip."
        )
    rows = []
    for place, row in sheet.rows:
        about = {name: cell for name, cell in row.items() if name not in asked and name not in CLIP_COLUMNS}
        for column, (clip, question) in sorted(asked.items()):
            rows.append((f"{place}, {column}", {**about, "clip": clip, question: row[column]}))
    sheet.rows = rows


def _find_answers(path: Path, sheets: list[Sheet], readers: Mapping[str, VoteReader]) -> None:
    asked = [_question_columns([c for c in sheet.columns if c not in sheet.own], readers) for sheet in sheets]
    if any(sheet.rows for sheet in sheets) and not any(asked):
        found = some(dict.fromkeys(column for sheet in sheets for column in sheet.columns), 12)
        raise InputError(
            f"{path} needs a column named after a question ({some(sorted(readers))}). Found: {found}. "
            f"Another column or tier can stand in, as with --column NAME={min(readers)}."
        )
    for sheet, own in zip(sheets, asked, strict=True):
        _read_rows(sheet, own, readers)
    if not any(sheet.rows for sheet in sheets):
        say(f"{path} holds no answers.")


def _read_rows(sheet: Sheet, asked: Mapping[str, str], readers: Mapping[str, VoteReader]) -> None:
    columns = sheet.columns
    usable = [
        column for column in columns if column not in asked and (column not in sheet.own or column in RATER_NAMES)
    ]
    aliases = {new: next((old for old in [new, *others] if old in usable), new) for new, others in _ALSO_CALLED.items()}
    for _, row in sheet.rows:
        answers: dict[str, list[str]] = {}
        for column, question in asked.items():
            if row.get(column) and readers[question](row[column]):
                answers.setdefault(question, []).append(row[column])
        row.update({new: row.get(old) for new, old in aliases.items()}, answers=answers)
        if sheet.tool in _SURVEYS and "id" in sheet.own:
            row.pop("id", None)
    sheet.rows = [(place, row) for place, row in sheet.rows if row["answers"]]
    if sheet.tool in ("jsPsych", "PsychoPy"):
        trials = [(place, row) for place, row in sheet.rows if subject_of(row)]
        if unasked := len(sheet.rows) - len(trials):
            say(f"{sheet.path}: left out, as at an instruction: {counted(unasked, 'response')} to no clip.")
        sheet.rows = trials
    people = [*PERSON_NAMES, *(["name"] if sheet.tool in _SURVEYS else [])]
    sheet.people = next((name for name in people if name in columns and _names_people(sheet.rows, name)), None)
    known = {*CLIP_COLUMNS, *FILE_COLUMNS, *_UNREMARKED, *aliases.values(), *asked, sheet.people}
    sheet.unread = [column for column in columns if column not in known]
    if remarkable := [column for column in sheet.unread if column not in sheet.own]:
        say(f"{sheet.path}: not read, as no task asks for it: {some(remarkable)}.")


def _names_people(rows: list[tuple[str, Row]], column: str) -> bool:
    return any((row.get(column) or "anonymous").lower() != "anonymous" for _, row in rows)


def _question_columns(columns: list[str], questions: Collection[str]) -> dict[str, str]:
    """The question of each column. Several labels for one question can stand in numbered columns."""
    # jsPsych keeps a survey's answers inside `response`.
    stems = {c: c if c in questions else re.sub(r"^response_|_?\d+$", "", c) for c in columns}
    named = {column: stem for column, stem in stems.items() if stem in questions}
    if named or len(questions) > 1:
        return named
    general = next(filter(None, ([column for column in columns if column in names] for names in _ANY_QUESTION)), [])
    return {column: question for column in general for question in questions}
