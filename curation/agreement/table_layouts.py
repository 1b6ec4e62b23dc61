"""Find the votes in a table that has a row for each vote, for each item or for each rater.

`agreement`, `annotate import` and the ratings for `judge` and `score` all find them here. The last three know which
questions were asked and which items exist, so they need not tell a column by its cells.
"""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field

import polars as pl

from curation.agreement.ballots import VoteReader
from curation.agreement.tool_exports import TIMESTAMPS, unwrap
from curation.agreement.vote_columns import vote_columns
from curation.agreement.vote_sheet import PERSON_NAMES, RATER_NAMES, VoteColumn, VoteSheet
from curation.core.errors import InputError, counted, some, suggest
from curation.core.io.table_formats import Coded
from curation.core.io.user_files import LINE, ROW_NAMES, Header, TableSource, column_name, first_row, read_sheets

_ITEM_NAMES = "id clip_id item item_id clip unit task file filename video utterance question".split()
_ITEM_ALSO = "stimulus stim sound audio file_name audio_url video_url hitid".split()
_VALUE_NAMES = "label answer rating value vote response".split()
ABOUT_VOTES = {"modality", "rater_kind", "language"}


@dataclass(frozen=True)
class Layout:
    """What is known of a table before it is read. The rest is found by the usual names."""

    item: str | None = None
    rater: str | None = None
    value: str | None = None
    columns: Sequence[str] = ()  # of a wide table
    counts: bool = False
    where: Mapping[str, str] = field(default_factory=dict)
    missing: Sequence[str] = ()  # cells that are no votes
    keep: Sequence[str] = ()  # cells that are labels, though they look like gaps
    renamed: Mapping[str, str] = field(default_factory=dict)
    questions: Collection[str] = ()  # those that the raters were asked
    item_names: Sequence[str] = ()  # the columns that can then name an item
    is_item: Callable[[str], bool] = lambda name: False

    @property
    def item_hint(self) -> str:
        if self.questions:
            return f" A row names its clip in a column `{self.item_names[0]}`."
        return "" if self.item else " --item names the column of items."


@dataclass(frozen=True)
class FoundVotes:
    cells: pl.DataFrame  # as `VoteSheet.cells` gives them. In a table of counts, `question` is the column's name
    item: str | None
    rater: str | None
    columns: list[VoteColumn]
    reading: str  # how the table was read, for the user


def open_sheets(
    source: TableSource, layout: Layout, coded: Coded, passed_over: Callable[[str], None] | None = None
) -> list[VoteSheet]:
    given = [name for name in (layout.item, layout.rater, layout.value, *layout.columns) if name]
    others = [*_ITEM_ALSO, *RATER_NAMES, *PERSON_NAMES, *TIMESTAMPS, *layout.renamed, *filter(None, [layout.rater])]
    headers = [
        Header(given, [] if layout.item else layout.item_names or _ITEM_NAMES),
        Header(given, others),
        Header(any_of=["workerid", "trial_type"]),  # these tools' answers get their columns only later
        Header(given, [ROW_NAMES]),
    ]
    tables = read_sheets(source, headers, layout.item_hint, coded=coded, passed_over=passed_over)
    sheets = [VoteSheet(source, table.rows, dict(table.titles), name) for name, table in tables.items()]
    for sheet in sheets:
        unwrap(sheet)
        if len(sheets) > 1:
            sheet.places = {line: f"{source}, sheet {sheet.name}, line {line}" for line in sheet.rows[LINE]}
    return sheets


def narrow(sheets: Sequence[VoteSheet], layout: Layout) -> None:
    """Apply `where` and `renamed` to the sheets that have those columns."""
    for option, titles in (("--where", layout.where), ("--column", layout.renamed)):
        for title in titles:
            if not any(sheet.find(title) for sheet in sheets):
                hint = suggest(title, {column for sheet in sheets for column in sheet.columns})
                raise InputError(f"{option}: {some(sheet.file for sheet in sheets)} has no column '{title}'. {hint}")
    for title, wanted in layout.where.items():
        columns = [(sheet, sheet.rows[column]) for sheet in sheets if (column := sheet.find(title))]
        for sheet, cells in columns:
            sheet.rows = sheet.rows.filter(cells.str.to_lowercase() == wanted.lower())
        if all(sheet.rows.is_empty() for sheet, _ in columns):
            hint = suggest(wanted, {cell for _, cells in columns for cell in cells.drop_nulls().unique()})
            raise InputError(f"{some(sheet.file for sheet in sheets)}: no row has {title} = '{wanted}'. {hint}")
    for sheet in sheets:
        sheet.rename({name: column_name(new) for old, new in layout.renamed.items() if (name := sheet.find(old))})


def find_cells(sheet: VoteSheet, layout: Layout, reader: VoteReader | None = None) -> FoundVotes:
    """`reader` serves to tell the columns of votes from others, where no questions are known."""
    item, rater = _item_and_rater(sheet, layout)
    spoken_for = {item, rater, *ABOUT_VOTES, *sheet.own, *map(sheet.find, layout.where)} - {*layout.questions}
    others = [name for name in sheet.columns if name not in spoken_for]
    if item is None:
        columns = _items_in_titles(sheet, layout, others) if layout.questions else []
        columns = columns or _wide_columns(sheet, layout, others, reader, rater, "item")
        reading = f"a row for each rater{f' in {rater!r}' if rater else ''}, and a column for each item: "
    elif rater or layout.value or layout.questions:
        columns = _value_columns(sheet, layout, others)
        raters = f"raters in '{rater}'" if rater else "no column of raters (--rater)"
        reading = f"a row for each vote: items in '{item}', {raters}, votes in "
    else:
        each_is = "label" if layout.counts else "rater"
        columns = _wide_columns(sheet, layout, others, reader, item, each_is)
        where = "under no title" if item == ROW_NAMES else f"in '{item}'"
        reading = f"a row for each item {where}, and a column for each {each_is}: "
    names = [column.name for column in columns]
    if item:
        sheet.require_distinct([item, *names, *filter(None, [rater])])
    cells = sheet.cells(columns, item, rater)
    if sheet.tool in ("jsPsych", "PsychoPy") and (unasked := cells["clip_id"].null_count()):
        sheet.notes.append(f"left out, as at an instruction: {counted(unasked, 'response')} to no item")
        cells = cells.drop_nulls("clip_id")
    return FoundVotes(cells, item, rater, columns, reading + (f"'{names[0]}'" if len(names) == 1 else some(names, 12)))


def _item_and_rater(sheet: VoteSheet, layout: Layout) -> tuple[str | None, str | None]:
    item, rater = (sheet.column(title) if title else None for title in (layout.item, layout.rater))
    taken = {item, rater, *map(sheet.column, filter(None, [layout.value, *layout.columns])), *layout.questions}
    unusable = taken | (sheet.own if sheet.is_survey else set())  # a survey's `id` is its respondent's
    usual = layout.item_names or [*_ITEM_NAMES, *_ITEM_ALSO]
    items = [item] if item else [name for name in usual if name in sheet.titles and name not in unusable]
    if items and (layout.columns or layout.counts):
        return items[0], None
    rater = rater or sheet.first_of(name for name in RATER_NAMES if name not in taken)
    if layout.questions:  # the file's name may say whose answers these are, so `participant` is settled later
        return sheet.first_of(items) or next(iter(items), None), rater
    people = sheet.people(taken)
    if items:
        repeated = [name for name in items if sheet.repeats(name)]  # a column of row numbers is no column of items
        if not rater and (repeated or layout.value or sheet.tool):
            rater = sheet.first_of(people)
        return (repeated or items)[0] if rater or layout.value else items[0], rater
    if sheet.is_survey:
        people = [name for name in people if _names_each(sheet.rows[name])]
    rater = rater or sheet.first_of(people)
    if not rater and ROW_NAMES in sheet.titles and not sheet.tool:
        return ROW_NAMES, None
    if layout.value or layout.counts or not (rater or sheet.is_survey):
        raise InputError(f"{sheet.file} needs a column of items. Found: {some(sheet.columns, 12)}.{layout.item_hint}")
    return None, rater


def _names_each(column: pl.Series) -> bool:
    return not column.has_nulls() and column.n_unique() > min(1, len(column) - 1)


def _value_columns(sheet: VoteSheet, layout: Layout, others: list[str]) -> list[VoteColumn]:
    """Those of a table with a row for each vote. Several labels for one question can stand in numbered columns."""
    if layout.value:
        return [VoteColumn(sheet.column(layout.value))]
    questions, usual = layout.questions, [name for name in _VALUE_NAMES if name in others]
    if not questions:
        if len(others) != 1 and not usual:
            raise InputError(
                f"{sheet.file} has {'several columns' if others else 'no column'} that could hold the votes. Name one "
                f"with --value: {some(others, 12)}. If each row is one rater's, name that column with --rater."
            )
        return [VoteColumn((usual or others)[0])]
    # jsPsych keeps a survey's answers inside `response`.
    stems = {name: name if name in questions else re.sub(r"^response_|_?\d+$", "", name) for name in others}
    named = [VoteColumn(name, question=stem) for name, stem in stems.items() if stem in questions]
    return named if named or len(questions) > 1 else [VoteColumn(name, question=min(questions)) for name in usual[:1]]


def _items_in_titles(sheet: VoteSheet, layout: Layout, others: list[str]) -> list[VoteColumn]:
    """A survey's columns that name a known item, as in `How does it sound? [clip-1]`."""
    columns, questions = [], sorted(layout.questions)
    for name in others:
        title = f"{sheet.titles[name]}: {sheet.wording.get(name, '')}"
        # An ordinary word of the question is no item, even if some item has that id.
        words = [word.strip("?.,") for word in title.split() if not word.strip("?.,").isalpha()]
        pieces = {piece.strip() for piece in [*re.split(r"[][():]| - ", title), *words]} - {""}
        if len(items := list(filter(layout.is_item, pieces))) == 1:
            meant = [question for question in questions if f"_{question}_" in f"_{column_name(title)}_"] or questions
            if len(meant) > 1:
                raise InputError(f"{sheet.file}: the column '{name}' must name one question ({some(questions)}).")
            columns.append(VoteColumn(name, item=items[0], question=meant[0]))
    if not columns:
        raise InputError(
            f"{sheet.file} needs a column `{layout.item_names[0]}`, or for each clip a column with its code or id in "
            f"the title. Found: {some(sheet.columns, 12)}."
        )
    return columns


def _wide_columns(
    sheet: VoteSheet, layout: Layout, others: list[str], reader: VoteReader | None, key: str | None, each_is: str
) -> list[VoteColumn]:
    """`each_is` an item, a rater or a label. The column `key` says whose each row is."""
    lacking = "items with --item" if each_is == "item" else "raters with --rater"
    if key and (row := first_row(sheet.rows.drop_nulls(key), ~pl.col(key).is_first_distinct())):
        raise InputError(
            f"{sheet.place(row)}: '{row[key]}' has a second row, so this is no wide table. "
            f"If each row is one vote, name the column of {lacking}."
        )
    named = list(dict.fromkeys(map(sheet.column, layout.columns)))
    names = named or vote_columns(sheet, others, reader or VoteReader(), each_is)
    if len(names) < 2:
        raise InputError(f"{sheet.file}: name the column of {lacking}, or two or more columns of votes (--columns).")
    titles = sheet.titles
    if each_is == "label":
        return [VoteColumn(name, question=name) for name in names]
    if each_is == "rater":
        return [VoteColumn(name, rater=titles[name] if "__" in name else name) for name in names]
    # A form may ask the same words about every clip.
    numbered = {name: f"{titles[name]} ({name.rpartition('__')[2]})" for name in names if "__" in name}
    return [VoteColumn(name, item=numbered.get(name, titles[name])) for name in names]
