"""Read what raters send back: our workbooks, sheets of their own, and Label Studio's export."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from curation.agreement.votes import JOINER
from curation.annotation.label_studio import read_export
from curation.core.digests import file_digest
from curation.core.errors import InputError, some
from curation.core.progress import say
from curation.core.tables import Row
from curation.corpora.folder import Folder
from curation.io.user_files import LINE, TABLE_SUFFIXES, Header, column_name, read_sheets

CLIP_COLUMNS = ["clip", "clip_id", "id"]
FILE_COLUMNS = ["file", "filename", "file_name", "recording", "video", "audio", "url"]
_ALSO_CALLED = {
    "rater": ["annotator", "coder", "rater_id", "rater_name"],
    "start": ["start_time", "start_s", "begin", "begin_time", "onset", "from"],
    "end": ["end_time", "end_s", "stop", "offset", "to"],
}
_ANY_QUESTION = ["label", "answer", "rating"]  # where only one is asked
_UNREMARKED = ["play", "comment", "comments", "note", "notes", "source", "modality", "rater_kind"]
_BLANKS = {"-", "na", "n/a"}
# What mail programs, browsers and people add to the name of a file that they send again.
_AFFIXES = re.compile(r"(?i)^copy of |([ _-]*\(\d+\)|[ _-]+(copy|corrected|fixed|final|done|v\d+))+$")


@dataclass
class Sheet:
    path: Path
    name: str  # "" where the file has no sheets
    rows: list[tuple[str, Row]]  # each with its place, and its `answers` by question
    digest: str = field(init=False)

    def __post_init__(self) -> None:
        self.digest = file_digest(self.path)

    @property
    def raters(self) -> set[str]:
        return {row["rater"] for _, row in self.rows if row.get("rater")}


def read_files(paths: Iterable[Path], questions: Collection[str]) -> list[list[Sheet]]:
    """For each file, the sheets that hold answers. A folder stands for the tables and exports in it."""
    files: list[Path] = []
    for path in paths:
        inside = [path / file for file in Folder(path).files] if path.is_dir() else None
        files += [path] if inside is None else [f for f in inside if f.suffix.lower() in (*TABLE_SUFFIXES, ".json")]
    return [[sheet for sheet in _sheets(path, questions) if sheet.rows] for path in dict.fromkeys(files)]


def _sheets(path: Path, questions: Collection[str]) -> Iterator[Sheet]:
    if path.suffix.lower() == ".json":
        tables = {"": [(place, {column_name(k): v for k, v in row.items()}) for place, row in read_export(path)]}
    else:
        hint = " A row names its clip in a column `clip`, or in `file`, `start` and `end`."
        frames = {
            n: t.rows for n, t in read_sheets(path, [Header(any_of=[*CLIP_COLUMNS, *FILE_COLUMNS])], hint).items()
        }
        if any({"annotation_id", "lead_time"} <= set(frame.columns) for frame in frames.values()):
            raise InputError(f"{path} is Label Studio's CSV, which names raters otherwise. Export as JSON there.")
        tables = {
            name: [
                (f"{path}{f', sheet {name}' * (len(frames) > 1)}, line {row[LINE]}", row) for row in frame.to_dicts()
            ]
            for name, frame in frames.items()
        }
    columns = {name: list(dict.fromkeys(key for _, row in rows for key in row)) for name, rows in tables.items()}
    asked = {name: _question_columns(own, questions) for name, own in columns.items()}
    if any(tables.values()) and not any(asked.values()):
        found = some(dict.fromkeys(c for own in columns.values() for c in own if not c.startswith("_")), 12)
        raise InputError(f"{path} needs a column named after a question ({some(sorted(questions))}). Found: {found}.")
    for name, rows in tables.items():
        aliases = {
            new: next((old for old in [new, *others] if old in columns[name]), new)
            for new, others in _ALSO_CALLED.items()
        }
        known = {*CLIP_COLUMNS, *FILE_COLUMNS, *_UNREMARKED, *aliases.values(), *asked[name]}
        if unused := [column for column in columns[name] if column not in known and not column.startswith("_")]:
            say(f"{path}: not read, as no task asks for it: {some(unused)}.")
        for _, row in rows:
            row.update({new: row.get(old) for new, old in aliases.items()}, answers=_answers(row, asked[name]))
        yield Sheet(path, name, [(place, row) for place, row in rows if row["answers"]])


def _question_columns(columns: list[str], questions: Collection[str]) -> dict[str, str]:
    """The question of each column. Several labels for one question can stand in numbered columns."""
    stems = {column: column if column in questions else re.sub(r"_?\d+$", "", column) for column in columns}
    named = {column: stem for column, stem in stems.items() if stem in questions}
    if named or len(questions) > 1:
        return named
    return {column: question for column in columns if column in _ANY_QUESTION for question in questions}


def _answers(row: Row, asked: dict[str, str]) -> dict[str, str]:
    cells: dict[str, list[str]] = {}
    for column, question in asked.items():
        if row.get(column) and row[column].lower() not in _BLANKS:
            cells.setdefault(question, []).append(row[column])
    return {question: JOINER.join(labels) for question, labels in cells.items()}


def name_raters(files: list[list[Sheet]], known: Collection[str], rater: str | None, rater_from: str | None) -> None:
    """Give every row its `rater`. One person counted under two names would outvote the others."""
    names = {name.lower() for name in known} | {n.lower() for sheets in files for s in sheets for n in s.raters}
    for sheets in files:
        for sheet in sheets:
            chosen = rater or _rater_of(sheet, sheets, names, rater_from)
            for place, row in sheet.rows:
                row["rater"] = chosen or row["rater"]
                if not row["rater"]:
                    raise InputError(f"{place}: the rater is blank. Fill it in.")


def _rater_of(sheet: Sheet, siblings: list[Sheet], known: set[str], rater_from: str | None) -> str | None:
    """None where each row names its own."""
    path, from_file = sheet.path, _AFFIXES.sub("", sheet.path.stem).strip() or sheet.path.stem
    if rater_from:
        if rater_from == "sheet" and not sheet.name:
            raise InputError(f"{path} has no sheets to name a rater. Leave out --rater-from.")
        return {"file": from_file, "sheet": sheet.name.strip(), "column": None}[rater_from]
    choose = "Say whose it is with --rater NAME, or use --rater-from."
    if sheet.raters:
        (first, *others) = sheet.raters
        if not others and from_file.lower() in known - {first.lower()}:
            raise InputError(f"{path} is named after {from_file}, but its rows say {first}. {choose}")
        return None if others else first
    if len(siblings) > 1:
        # One rater may keep a sheet for each recording. Only several raters would rate the same thing twice.
        rated = [{_subject(row) for _, row in other.rows} for other in siblings]
        shared = len(set().union(*rated)) < sum(map(len, rated))
        if not shared and sheet.name.strip().lower() not in known:
            raise InputError(f"{path}: are its sheets several raters' or one's? Add --rater-from sheet, or file.")
        return sheet.name.strip()
    if from_file.lower() in known:
        return from_file
    if sheet.name.strip().lower() in known:
        return sheet.name.strip()
    for name in sorted(known):
        if f"_{column_name(name)}_" in f"_{column_name(from_file)}_":
            raise InputError(f"{path} could be {name}'s, or from a new rater '{from_file}'. {choose}")
    return from_file


def _subject(row: Row) -> str | None:
    return next(filter(None, map(row.get, [*FILE_COLUMNS, *CLIP_COLUMNS])), None)
