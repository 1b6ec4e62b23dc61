"""The votes on one question in any table, where nothing is known of the study but what the user says."""

from math import inf

import polars as pl

from curation.agreement.ballots import NO_VOTE, PERHAPS_NO_VOTE, VoteReader, listed_in, structure_in
from curation.agreement.table_layouts import ABOUT_VOTES, FoundVotes, Layout, find_cells, narrow, open_sheets
from curation.agreement.vote_sheet import VoteSheet
from curation.agreement.votes import as_ballots, once_each
from curation.core.errors import InputError, counted, some
from curation.core.io.numbers import read_number
from curation.core.io.user_files import LINE, TableSource, column_name, first_row, parse_numbers, require_filled
from curation.core.spelling import as_vote
from curation.core.workspace.sources import Question


def find_votes(source: TableSource, layout: Layout, question: Question) -> tuple[pl.DataFrame, str]:
    """The votes, and a sentence that says how they were read."""
    if layout.value and (layout.columns or layout.counts):
        raise InputError("--value is for a table with a row for each vote, and --columns and --counts for a wide one.")
    numeric, listed = question.on_a_scale and not question.order, [*layout.keep, *(question.order or [])]
    sheet = _one_panel(source, layout, numeric)
    found = find_cells(sheet, layout, VoteReader(not numeric, numeric, listed, layout.missing))
    if found.item and found.rater and not layout.item:
        _require_shared_items(sheet, found, found.item, found.rater)
    signs = ["-"] if (found.cells["value"] == "+").any() else []  # beside a plus, a minus is an answer
    reader = VoteReader(question.is_set, numeric, [*listed, *signs], layout.missing)
    if layout.counts:
        votes = _read_counts(sheet, found, reader, question)
    else:
        votes = _read_cells(sheet, found.cells, reader, listed)
    for column, title in (("clip_id", found.item), ("rater", found.rater)):
        if title:
            require_filled(source, votes.select(LINE, pl.col(column).alias(title)), [title])
    if not found.item:
        votes = votes.with_columns(rater=pl.coalesce("rater", pl.format("row {}", LINE)))
    if not votes["rater"].has_nulls():
        votes = once_each(source, votes, ["clip_id", "rater"], " --where takes only some of the rows.")
    language = pl.lit(None, pl.String)
    if found.item and "language" in sheet.titles:  # in a row for each rater, it would be the rater's language
        language = pl.col(LINE).replace_strict(sheet.rows[LINE], sheet.rows["language"], return_dtype=pl.String)
    reading = "; ".join([found.reading, *sheet.notes])
    return votes.select("clip_id", "rater", "value", "count", language=language), reading


def _one_panel(source: TableSource, layout: Layout, numeric: bool) -> VoteSheet:
    chosen_by = {*map(column_name, layout.where)}
    sheets = open_sheets(source, layout, coded=lambda title: numeric and column_name(title) not in chosen_by)
    if len(sheets) > 1:
        names = some(sheet.name for sheet in sheets)
        raise InputError(f"{source} has such a table on each of the sheets {names}. Keep the rows on one.")
    narrow(sheets, layout)
    (sheet,) = sheets
    if "modality" in sheet.titles and sheet.rows["modality"].str.to_lowercase().n_unique() > 1:
        raise InputError(
            f"{sheet.file} mixes votes on several modalities. "
            f"Choose one, as in --where modality={sheet.rows['modality'].min()!s}."
        )
    if "rater_kind" in sheet.titles and "rater_kind" not in chosen_by:
        sheet.leave_out(pl.col("rater_kind").str.to_lowercase() == "model", "by models")
    return sheet


def _require_shared_items(sheet: VoteSheet, found: FoundVotes, item: str, rater: str) -> None:
    """Where no two raters meet on an item, another column probably names the items."""
    if sheet.rows[rater].n_unique() > 1 and not sheet.repeats(item):
        used = {rater, found.columns[0].name, *sheet.own, *ABOUT_VOTES}
        if spare := [name for name in sheet.columns if name not in used and sheet.repeats(name)]:
            raise InputError(
                f"{sheet.file}: no two rows have the same '{item}'. Name the items with --item: {some(spare)}."
            )


def _read_counts(sheet: VoteSheet, found: FoundVotes, reader: VoteReader, question: Question) -> pl.DataFrame:
    # A header such as -1 or 0.5 is a label only as it is written.
    titles = {column.name: sheet.titles[column.name] for column in found.columns}
    labels = {name: label for name, title in titles.items() if (label := reader(title))}
    if question.level == "nominal":
        labels |= {name: name for name, label in labels.items() if label[0].isalpha() and label[-1].isalpha()}
    if gaps := [title for name, title in titles.items() if name not in labels]:
        sheet.notes.append(f"no votes in the column {some(gaps)} (--keep makes it a label)")
    voted, count = pl.col("question").replace_strict(labels, default=None, return_dtype=pl.String), pl.col("count")
    tallied = found.cells.with_columns(count="value", value=voted).drop_nulls("value")
    tallied = parse_numbers(sheet.source, tallied, ["count"])
    if row := first_row(tallied, ~count.is_between(0, 1e9) | (count % 1 != 0)):
        raise InputError(f"{sheet.place(row)}, {row['value']}: {row['count']:g} is not a count of votes.")
    return tallied.filter(count > 0).with_columns(count.cast(pl.Int64))


def _read_cells(sheet: VoteSheet, cells: pl.DataFrame, reader: VoteReader, listed: list[str]) -> pl.DataFrame:
    written = dict(cells["value"].value_counts().sort("value").iter_rows())
    for cell in written:
        if structure_in(cell) is not None and (fault := _fault_of(cell, reader)):
            row = first_row(cells, pl.col("value") == cell) or {}
            raise InputError(f"{sheet.place(row)}: {cell[:80]} {fault}")
    if gaps := [cell for cell in written if as_vote(cell) in NO_VOTE and reader(cell) is None]:
        count = counted(sum(written[cell] for cell in gaps), "cell")
        sheet.notes.append(f"no vote in {count} of {some(gaps)} (--keep makes it a label)")
    votes = as_ballots(cells, reader)
    _require_clear_gaps(sheet, votes, PERHAPS_NO_VOTE - {*map(as_vote, listed)})
    return votes.with_columns(count=pl.lit(1, pl.Int64))


def _require_clear_gaps(sheet: VoteSheet, votes: pl.DataFrame, doubtful: frozenset[str]) -> None:
    """Only the user knows whether None is an answer. -99 is one where other votes reach nearly as far."""
    reach = max((abs(read_number(vote) or 0) for vote in {*votes["value"].unique()} - doubtful), default=0)
    doubts = [word for word in doubtful if 2 * reach < abs(read_number(word) or inf)]
    if row := first_row(votes, pl.col("value").is_in(doubts)):
        shown = row["value"].capitalize()
        raise InputError(
            f"{sheet.place(row)}: is '{shown}' a vote? If it means no answer, add --missing {shown}. "
            f"If it is a real answer, add --keep {shown}."
        )


def _fault_of(cell: str, reader: VoteReader) -> str | None:
    """What is wrong with a cell that holds a list or a mapping."""
    if listed_in(cell) is None:
        return (
            "holds more than one answer. Give each question a column, and name it with --value. "
            "For regions of a recording, use `annotate import`, which finds the clips that raters share."
        )
    if not reader.multi and len(reader.labels(cell)) > 1:
        return "holds several labels. Add --level multi."
    return None
