"""Read what people send back: the files of rating pages, tables in any layout, and folders of these."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from curation.agreement.ballots import VoteReader
from curation.agreement.fields import Field
from curation.agreement.table_layouts import ABOUT_VOTES, Layout, find_cells, open_sheets
from curation.agreement.vote_sheet import RATER_NAMES, VoteSheet
from curation.core.errors import InputError, some
from curation.core.io.rating_page.answers import ANSWERED_AT, TOOL, saved_answers
from curation.core.io.table_formats import DATA_SUFFIXES, TABLE_SUFFIXES
from curation.core.io.user_files import LINE, column_name
from curation.core.progress import say
from curation.core.tables import Row

SUFFIXES = (*TABLE_SUFFIXES, *DATA_SUFFIXES, ".json", ".jsonl")
LABELS_SHEET = "Labels"  # of our workbooks; it holds no answers
_REMARKS = ["play", "comment", "comments", "note", "notes"]


@dataclass
class Rating:
    """One person's answers about one clip: a row of a table, or a screen of a page."""

    place: str
    item: str | None
    rater: str | None
    answers: dict[str, list[str]]  # the cells of each question
    row: Row  # the cells beside them

    @property
    def at(self) -> datetime | None:
        """Only a rating page knows when an answer was given."""
        return datetime.fromisoformat(self.row[ANSWERED_AT]) if ANSWERED_AT in self.row else None


@dataclass
class RatedSheet:
    path: Path
    table: VoteSheet
    ratings: list[Rating]
    unread: list[str]  # columns


def read_ratings(
    paths: Iterable[Path], fields: Collection[Field], layout: Layout, beside: Collection[str] = ()
) -> list[Rating]:
    """The ratings in these files and folders. `beside` are columns that say more about an item."""
    sheets = [sheet for path in files_in(paths) for sheet in open_file(path, fields, layout)]
    return [rating for sheet in find_ratings(sheets, fields, layout, beside) for rating in sheet.ratings]


def files_in(paths: Iterable[Path], suffixes: Sequence[str] = SUFFIXES) -> list[Path]:
    """A folder stands for the files in it that can hold answers. The others are named."""
    files: list[Path] = []
    for path in paths:
        inside = sorted(file.relative_to(path) for file in path.rglob("*") if not file.is_dir())
        hidden = {file for file in inside if any(part.startswith((".", "~$", "__MACOSX")) for part in file.parts)}
        readable = {file for file in inside if file.suffix.lower() in suffixes} - hidden
        if others := [str(file) for file in inside if file not in readable and file.suffix not in (".mp4", ".wav")]:
            say(
                f"{path}: not read, as hidden or of another kind: {some(others, 50)}. "
                "If one holds answers, unpack it or save it as CSV."
            )
        files += [path / file for file in sorted(readable)] if path.is_dir() else [path]
    return list(dict.fromkeys(files))


def open_file(path: Path, fields: Collection[Field], layout: Layout) -> list[VoteSheet]:
    if (answers := saved_answers(path)) is not None:
        return [VoteSheet.of_rows(path, answers, TOOL)]
    renamed = {column_name(old): column_name(new) for old, new in layout.renamed.items()}
    numeric = {field.question for field in fields if field.scale}

    def coded(title: str) -> bool:
        name = renamed.get(column_name(title), column_name(title))
        only_numbers = all(field.scale for field in fields)
        return name in numeric or (only_numbers and name not in [*RATER_NAMES, *layout.item_names])

    def passed_over(sheet: str) -> None:
        if sheet != LABELS_SHEET:
            say(f"{path}: the sheet {sheet} is not read, as no column there names a clip.")

    sheets = open_sheets(path, replace(layout, questions={field.question for field in fields}), coded, passed_over)
    for sheet in sheets:
        if not sheet.is_survey:
            sheet.require_distinct()
    return sheets


def find_ratings(
    sheets: Sequence[VoteSheet], fields: Collection[Field], layout: Layout, beside: Collection[str] = ()
) -> list[RatedSheet]:
    """The sheets that hold answers. Of one rater's answers on several pages, only the latest are left."""
    listed: dict[str, list[str]] = defaultdict(list)
    for field in fields:
        listed[field.question] += field.accepted
    readers = {question: VoteReader(listed=labels, missing=layout.missing) for question, labels in listed.items()}
    layout = replace(layout, questions=readers.keys())
    files = defaultdict(list)
    for sheet in sheets:
        files[sheet.file].append(sheet)
    rated = []
    for file, own in files.items():
        filled = [sheet for sheet in own if len(sheet.rows)]
        found = [read for sheet in filled if (read := _read_sheet(sheet, layout, readers, beside))]
        if filled and not found:
            columns = some(dict.fromkeys(column for sheet in own for column in sheet.columns), 12)
            raise InputError(
                f"{file} needs a column named after a question ({some(sorted(readers))}). Found: {columns}."
            )
        if not any(sheet.ratings for sheet in found):
            say(f"{file} holds no answers.")
        rated += found
    _keep_latest([sheet for sheet in rated if sheet.table.tool == TOOL])
    return [sheet for sheet in rated if sheet.ratings]


def _read_sheet(
    sheet: VoteSheet, layout: Layout, readers: Mapping[str, VoteReader], beside: Collection[str]
) -> RatedSheet | None:
    """None where no column is a question's."""
    found = find_cells(sheet, layout)
    if not found.columns:
        return None
    asked = [column.name for column in found.columns]
    respondent = sheet.own.intersection(layout.item_names) if sheet.is_survey else set()
    rows = {row[LINE]: row for row in sheet.rows.drop(*asked, *respondent).to_dicts()}
    ratings: dict[tuple[int, str | None], Rating] = {}
    for line, item, rater, question, cell in found.cells.sort(LINE, maintain_order=True).iter_rows():
        if readers[question](cell):
            place, row = sheet.place(rows[line]), rows[line]
            if not found.item:  # the column's title names it
                place, row = f"{place}, {item}", row | {layout.item_names[0]: item}
            rating = ratings.setdefault((line, item), Rating(place, item, rater, {}, row))
            rating.answers.setdefault(question, []).append(cell)
    known = {*layout.item_names, *beside, *asked, *ABOUT_VOTES, *_REMARKS, found.rater, *sheet.people()[:1]}
    unread = [column for column in sheet.columns if column not in known]
    if remarkable := [column for column in unread if column not in sheet.own]:
        sheet.notes.append(f"not read, as no task asks for it: {some(remarkable)}")
    for note in sheet.notes:
        say(f"{sheet.file}: {note}.")
    return RatedSheet(Path(sheet.file), sheet, list(ratings.values()), unread)


def _keep_latest(pages: list[RatedSheet]) -> None:
    """People save halfway too, and send both files."""
    ratings = sorted((rating for page in pages for rating in page.ratings), key=lambda rating: rating.row[ANSWERED_AT])
    seen: dict[tuple[str, str | None], set[str]] = defaultdict(set)
    for rating in reversed(ratings):
        later = seen[str(rating.rater).lower(), rating.item]
        rating.answers = {question: cells for question, cells in rating.answers.items() if question not in later}
        later.update(rating.answers)
    for page in pages:
        page.ratings = [rating for rating in page.ratings if rating.answers]
        if not page.ratings:
            say(f"{page.path} holds no answer that another of these files does not have or correct.")


def require_once(ratings: Iterable[Rating], subject: Callable[[Rating], object]) -> None:
    """Refuse a named rater's second answer to one question about one `subject`."""
    seen = set()
    for rating in ratings:
        for question in rating.answers if rating.rater else ():
            if (key := (subject(rating), question, str(rating.rater).casefold())) in seen:
                raise InputError(f"{rating.place}: {rating.rater} has rated this already. Keep one of the rows.")
            seen.add(key)
