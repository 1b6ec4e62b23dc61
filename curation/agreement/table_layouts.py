"""Find the votes in a table that has a row for each vote, for each item or for each rater."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import polars as pl

from curation.agreement.ballots import NO_VOTE, PERHAPS_NO_VOTE, VoteReader, listed_in, structure_in
from curation.agreement.tool_exports import PERSON_NAMES, RATER_NAMES, TIMESTAMPS, unwrap
from curation.agreement.vote_columns import vote_columns
from curation.agreement.votes import as_ballots, once_each
from curation.core.errors import InputError, counted, some
from curation.core.io.user_files import (
    LINE,
    ROW_NAMES,
    Header,
    TableSource,
    Titled,
    column_name,
    first_row,
    name_of,
    only_sheet,
    parse_numbers,
    place,
    read_sheets,
    require_filled,
)
from curation.core.labels import as_vote
from curation.core.progress import say
from curation.core.workspace.sources import Question

_ITEM_NAMES = "id clip_id item item_id clip unit task file filename video utterance question".split()
_ITEM_ALSO = "stimulus stim sound audio file_name audio_url video_url hitid".split()
_VALUE_NAMES = "label value answer vote rating response".split()
_ABOUT_VOTES = {"modality", "rater_kind", "language"}
_NAME_ITEMS = " --item names the column of items."
_ONE = pl.lit(1, pl.Int64)


@dataclass(frozen=True)
class Layout:
    """What the user said about the table. The rest is found by the usual names."""

    item: str | None = None
    rater: str | None = None
    value: str | None = None
    columns: Sequence[str] = ()  # of a wide table
    counts: bool = False
    where: Mapping[str, str] = field(default_factory=dict)
    missing: Sequence[str] = ()  # cells that are no votes
    keep: Sequence[str] = ()  # cells that are labels, though they look like gaps


def find_votes(source: TableSource, layout: Layout, question: Question) -> tuple[pl.DataFrame, str]:
    """The votes, and a sentence that says how they were read."""
    if layout.value and (layout.columns or layout.counts):
        raise InputError("--value is for a table with a row for each vote, and --columns and --counts for a wide one.")
    return _Search(source, layout, question).votes()


class _Search:
    def __init__(self, source: TableSource, layout: Layout, question: Question) -> None:
        self.source, self.name, self.layout, self.question = source, name_of(source), layout, question
        self.numeric = question.on_a_scale and not question.order
        self.listed = [*layout.keep, *(question.order or [])]
        self.export = unwrap(self._table())
        self._narrow()
        self.item, self.rater = self._item_and_rater()
        spoken_for = {self.item, self.rater, *_ABOUT_VOTES, *self.export.own, *map(self._column, layout.where)}
        self.others = [name for name in self.export.columns if name not in spoken_for]

    def votes(self) -> tuple[pl.DataFrame, str]:
        if self.item is None:
            cells, reading = self._row_for_each_rater()
        elif self.rater or self.layout.value:
            cells, reading = self._row_for_each_vote(self.item)
        else:
            cells, reading = self._row_for_each_item(self.item)
        votes = cells if self.layout.counts else self._read_cells(cells)
        if self.export.tool in ("jsPsych", "PsychoPy") and (unasked := votes["clip_id"].null_count()):
            self.export.notes.append(f"left out, as at an instruction: {counted(unasked, 'response')} to no item")
            votes = votes.drop_nulls("clip_id")
        for column, title in (("clip_id", self.item), ("rater", self.rater)):
            if title:
                require_filled(self.source, votes.select(LINE, pl.col(column).alias(title)), [title])
        if not votes["rater"].has_nulls():
            votes = once_each(self.source, votes, ["clip_id", "rater"], " --where takes only some of the rows.")
        return votes.select("clip_id", "rater", "value", "count", "language"), "; ".join([reading, *self.export.notes])

    def _table(self) -> Titled:
        layout = self.layout
        given = [name for name in (layout.item, layout.rater, layout.value, *layout.columns, *layout.where) if name]
        headers = [
            Header(given, [] if layout.item else _ITEM_NAMES),
            Header(given, [*_ITEM_ALSO, *RATER_NAMES, *PERSON_NAMES, *TIMESTAMPS, *filter(None, [layout.rater])]),
            Header(any_of=["workerid", "trial_type"]),  # these tools' answers get their columns only later
            Header(given, [ROW_NAMES]),
        ]
        chosen_by = {*map(column_name, layout.where)}
        sheets = read_sheets(
            self.source,
            headers,
            "" if layout.item else _NAME_ITEMS,
            coded=lambda title: self.numeric and column_name(title) not in chosen_by,
        )
        return only_sheet(self.source, sheets)

    def _column(self, title: str) -> str:
        return self.export.column(self.name, title)

    def _repeats(self, column: str) -> bool:
        return self.export.rows[column].drop_nulls().is_duplicated().any()

    def _narrow(self) -> None:
        export = self.export
        export.narrow(self.name, self.layout.where)
        if "modality" in export.titles and export.rows["modality"].str.to_lowercase().n_unique() > 1:
            raise InputError(
                f"{self.name} mixes votes on several modalities. "
                f"Choose one, as in --where modality={export.rows['modality'].min()!s}."
            )
        if "rater_kind" in export.titles and "rater_kind" not in map(column_name, self.layout.where):
            export.leave_out(pl.col("rater_kind").str.to_lowercase() == "model", "by models")

    def _item_and_rater(self) -> tuple[str | None, str | None]:
        export, layout = self.export, self.layout
        item, rater = (self._column(title) if title else None for title in (layout.item, layout.rater))
        taken = {item, rater, *map(self._column, filter(None, [layout.value, *layout.columns]))}
        unusable = taken | (export.own if export.tool in ("Qualtrics", "a form") else set())
        items = [item] if item else [n for n in (*_ITEM_NAMES, *_ITEM_ALSO) if n in export.titles and n not in unusable]
        if items and (layout.columns or layout.counts):
            return items[0], None
        rater = rater or export.first_of(name for name in RATER_NAMES if name not in taken)
        # A column of row numbers is no column of items.
        repeated = [name for name in items if self._repeats(name)]
        people = [name for name in PERSON_NAMES if name not in taken]
        if items:
            long = repeated or layout.value or export.tool
            rater = rater or (export.first_of(people) if long else None)
            return (repeated or items)[0] if rater or layout.value else items[0], rater
        if export.tool in ("Qualtrics", "a form"):  # the same address may stand for all, such as "anonymous"
            people = [name for name in [*people, "name"] if name in export.titles and _names_each(export.rows[name])]
        rater = rater or export.first_of(people)
        if not rater and ROW_NAMES in export.titles and not export.tool:
            return ROW_NAMES, None
        if layout.value or layout.counts or not (rater or export.tool in ("Qualtrics", "a form")):
            raise InputError(f"{self.name} needs a column of items. Found: {some(export.columns, 12)}.{_NAME_ITEMS}")
        return None, rater

    def _row_for_each_vote(self, item: str) -> tuple[pl.DataFrame, str]:
        export, others = self.export, self.others
        if self.layout.value:
            value = self._column(self.layout.value)
        elif len(others) == 1 or set(others) & set(_VALUE_NAMES):
            value = next((name for name in _VALUE_NAMES if name in others), others[0])
        else:
            raise InputError(
                f"{self.name} has {'several columns' if others else 'no column'} that could hold the votes. Name one "
                f"with --value: {some(others, 12)}. If each row is one rater's, name that column with --rater."
            )
        self._require_distinct([item, value, *filter(None, [self.rater])])
        several_raters = self.rater and export.rows[self.rater].n_unique() > 1
        if several_raters and not self.layout.item and not self._repeats(item):
            spare = [name for name in others if name != value and self._repeats(name)]
            if spare:
                raise InputError(
                    f"{self.name}: no two rows have the same '{item}'. Name the items with --item: {some(spare)}."
                )
        rater = pl.col(self.rater) if self.rater else pl.lit(None, pl.String)
        cells = export.rows.select(LINE, self._language, clip_id=item, rater=rater, value=value, count=_ONE)
        raters = f"raters in '{self.rater}'" if self.rater else "no column of raters (--rater)"
        return cells, f"a row for each vote: items in '{item}', {raters}, votes in '{value}'"

    def _row_for_each_item(self, item: str) -> tuple[pl.DataFrame, str]:
        each_is = "label" if self.layout.counts else "rater"
        self._require_one_row(item, "If each row is one vote, name the column of raters with --rater.")
        columns = self._wide_columns(each_is)
        self._require_distinct([item, *columns])
        where = "under no title" if item == ROW_NAMES else f"in '{item}'"
        reading = f"a row for each item {where}, and a column for each {each_is}: {some(columns, 12)}"
        rows = self.export.rows
        if not self.layout.counts:
            raters = {name: self.export.titles[name] if "__" in name else name for name in columns}
            cells = self._unpivot(rows, pl.col(item), raters).rename({"row": "clip_id", "column": "rater"})
            return cells.with_columns(count=_ONE), reading
        # A header such as -1 or 0.5 is a label only as it is written.
        read, titles = self._reader(), self.export.titles
        labels = {name: label for name in columns if (label := read(titles[name]))}
        if self.question.level == "nominal":
            labels |= {name: name for name, label in labels.items() if label[0].isalpha() and label[-1].isalpha()}
        if gaps := [titles[name] for name in columns if name not in labels]:
            self.export.notes.append(f"no votes in the column {some(gaps)} (--keep makes it a label)")
        if not labels:
            raise InputError(f"{self.name} holds no votes to count ({reading}).")
        tallied = self._unpivot(parse_numbers(self.source, rows, labels), pl.col(item), labels)
        tallied = tallied.rename({"row": "clip_id", "column": "value", "value": "count"})
        count = pl.col("count")
        if row := first_row(tallied, ~count.is_between(0, 1e9) | (count % 1 != 0)):
            raise InputError(f"{place(self.source, row)}, {row['value']}: {row['count']:g} is not a count of votes.")
        return tallied.filter(count > 0).with_columns(count.cast(pl.Int64), rater=pl.lit(None, pl.String)), reading

    def _row_for_each_rater(self) -> tuple[pl.DataFrame, str]:
        if self.rater:
            self._require_one_row(self.rater, "If each row is one vote, name the column of items with --item.")
        columns, titles = self._wide_columns("item"), self.export.titles
        # A form may ask the same words about every clip.
        items = {
            name: f"{titles[name]} ({name.rpartition('__')[2]})" if "__" in name else titles[name] for name in columns
        }
        rater = pl.col(self.rater) if self.rater else pl.format("row {}", LINE)
        cells = self._unpivot(self.export.rows, rater, items).rename({"row": "rater", "column": "clip_id"})
        where = f" in '{self.rater}'" if self.rater else ""
        return cells.with_columns(
            count=_ONE
        ), f"a row for each rater{where}, and a column for each item: {some(columns, 12)}"

    def _require_one_row(self, column: str, remedy: str) -> None:
        if row := first_row(self.export.rows.drop_nulls(column), ~pl.col(column).is_first_distinct()):
            raise InputError(
                f"{place(self.source, row)}: '{row[column]}' has a second row, so this is no wide table. {remedy}"
            )

    def _require_distinct(self, columns: list[str]) -> None:
        Titled(self.export.rows, self.export.titles).require_distinct(self.source, columns)

    def _wide_columns(self, each_is: str) -> list[str]:
        if self.layout.columns:
            columns = list(dict.fromkeys(map(self._column, self.layout.columns)))
        else:
            reader = VoteReader(not self.numeric, self.numeric, self.listed, self.layout.missing)
            columns = vote_columns(self.name, self.export, self.others, reader, each_is)
        if len(columns) < 2:
            needed = "a column of items (--item)" if each_is == "item" else "a column of raters (--rater)"
            raise InputError(f"{self.name} needs {needed}, or two or more columns of votes (--columns).")
        return columns

    @property
    def _language(self) -> pl.Expr:
        # In a row for each rater, it would be the rater's language and not the item's.
        known = self.item and "language" in self.export.titles
        return pl.col("language") if known else pl.lit(None, pl.String).alias("language")

    def _unpivot(self, rows: pl.DataFrame, key: pl.Expr, names: Mapping[str, str]) -> pl.DataFrame:
        """Each cell's `value`, with the name of its `row` and of its `column`."""
        index = {LINE: pl.col(LINE), "_language": self._language, "_row": key}
        cells = rows.select(*names, **index).unpivot(
            list(names), index=list(index), variable_name="_column", value_name="_value"
        )
        column = pl.col("_column").replace(names)
        return cells.select(LINE, value="_value", language="_language", row="_row", column=column)

    def _reader(self, *also: str) -> VoteReader:
        return VoteReader(self.question.level == "multi", self.numeric, [*self.listed, *also], self.layout.missing)

    def _read_cells(self, cells: pl.DataFrame) -> pl.DataFrame:
        written = dict(cells["value"].drop_nulls().value_counts().sort("value").iter_rows())
        reader = self._reader("-") if "+" in written else self._reader()  # beside a plus, a minus is an answer
        for cell in written:
            if structure_in(cell) is not None and (fault := _fault_of(cell, reader)):
                row = first_row(cells, pl.col("value") == cell) or {}
                raise InputError(f"{place(self.source, row)}: {cell[:80]} {fault}")
        gaps = [cell for cell in written if as_vote(cell) in NO_VOTE and reader(cell) is None]
        if gaps:
            count = counted(sum(written[cell] for cell in gaps), "cell")
            self.export.notes.append(f"no vote in {count} of {some(gaps)} (--keep makes it a label)")
        votes = as_ballots(cells, reader)
        for word in sorted(PERHAPS_NO_VOTE - {*map(as_vote, self.listed)}):
            if cast := len(votes.filter(value=word)):
                shown = word.capitalize()
                say(
                    f"{self.name}: '{shown}' is counted as a vote ({counted(cast, 'cell')}). If it means no answer, "
                    f"add --missing {shown}. If it is a real answer, --keep {shown} ends this warning."
                )
        return votes


def _names_each(column: pl.Series) -> bool:
    return not column.has_nulls() and column.n_unique() > min(1, len(column) - 1)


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
