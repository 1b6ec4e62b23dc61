"""Agreement for a table of votes in any layout, outside a workspace."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from curation.agreement.labels import label_clips
from curation.agreement.panels import describe_panel
from curation.agreement.thresholds import apply_thresholds
from curation.agreement.units import is_named, require_raters
from curation.agreement.votes import JOINER, split_labels, tidy_votes
from curation.core.errors import InputError, some, suggest
from curation.core.tables import Row
from curation.io.user_files import LINE, column_name, parse_numbers, place, read_table, require_filled
from curation.workspace.settings import AgreementSettings
from curation.workspace.sources import Question

_ITEM_NAMES = "id clip_id item item_id clip unit task file filename video utterance question".split()
_RATER_NAMES = "rater rater_id worker worker_id annotator annotator_id coder judge".split()
_VALUE_NAMES = "label value answer vote rating response".split()
_ABOUT_VOTES = {"modality", "rater_kind", "language"}


@dataclass(frozen=True)
class Layout:
    """What the user said about the table's columns. The rest is found by the usual names."""

    item: str | None = None
    rater: str | None = None
    value: str | None = None
    columns: list[str] = field(default_factory=list)  # of a wide table
    counts: bool = False
    where: Mapping[str, str] = field(default_factory=dict)


def table_agreement(
    path: Path, layout: Layout, question: Question, rules: AgreementSettings
) -> tuple[Row, pl.DataFrame]:
    """The statistics, and each item's label."""
    votes, reading = _read(path, layout, question)
    for setting, names in (("--exclude", rules.exclude_raters), ("--reserve", rules.reserve_raters)):
        require_raters(votes.with_columns(source=pl.lit("")), names, setting)
    counted = votes.filter(~is_named([*rules.exclude_raters, *rules.reserve_raters], ""))
    if counted.is_empty():
        raise InputError(f"{path} holds no votes to count ({reading}).")
    languages = votes.group_by("clip_id").agg(pl.col("language").min())
    filtered = apply_thresholds(label_clips(counted, question, rules, str(path)), rules).join(languages, on="clip_id")
    statistics, _ = describe_panel({"source": "", "origin": ""}, votes.drop("language"), filtered, question, rules)
    difficulty = dict(filtered["difficulty"].drop_nulls().value_counts().sort("difficulty").iter_rows())
    del statistics["source"], statistics["origin"]
    return {"read_as": reading, **statistics, "difficulty": difficulty}, filtered.sort("clip_id")


def label_table(filtered: pl.DataFrame) -> pl.DataFrame:
    field = pl.element().struct.field
    soft = pl.col("soft_label").list.eval(pl.format("{}={}", field("label"), field("share"))).list.join(JOINER)
    label = pl.when(~pl.col("tie")).then(pl.col("answer").list.join(JOINER))
    return filtered.select(
        id="clip_id",
        label=label,
        raters="raters",
        agreement="agreement",
        difficulty="difficulty",
        soft_label=soft,
        fails="reason",
    )


def _read(path: Path, layout: Layout, question: Question) -> tuple[pl.DataFrame, str]:
    named = [name for name in (layout.item, layout.rater, layout.value, *layout.columns, *layout.where) if name]
    table = read_table(path, named, [] if layout.item else _ITEM_NAMES, " --item names the column of items.")
    table, notes = _narrow(path, table, layout.where)
    item = _pick(table, layout.item, _ITEM_NAMES) or ""
    rater = None if layout.columns or layout.counts else _pick(table, layout.rater, _RATER_NAMES)
    spoken_for = {item, rater, *_ABOUT_VOTES, *map(column_name, layout.where)}
    others = [name for name in table.columns if name not in spoken_for and not name.startswith("_")]
    require_filled(path, table, filter(None, [item, rater]))
    language = pl.col("language") if "language" in table.columns else pl.lit(None, pl.String)
    table = table.with_columns(_item=item, _language=language)

    if rater:
        value = _pick(table.select(others), layout.value, others if len(others) == 1 else _VALUE_NAMES)
        if value is None:
            raise InputError(
                f"{path} has several columns that could hold the votes. Name one with --value: {some(others, 12)}."
            )
        votes = table.select("_item", "_language", LINE, rater=rater, value=value, count=pl.lit(1, pl.Int64))
        reading = f"a row for each vote: items in '{item}', raters in '{rater}', votes in '{value}'"
    else:
        remarks = [] if layout.columns else _remarks(table, others, layout.counts)
        notes += f"; left out as remarks: {some(remarks)}" if remarks else ""
        columns = [*map(column_name, layout.columns)] or [name for name in others if name not in remarks]
        votes = _unpivot(path, table, columns, layout.counts)
        reading = (
            f"a row for each item in '{item}', and a column for each {'label' if layout.counts else 'rater'}: "
            f"{some(columns, 12)}"
        )
    votes = votes.rename({"_item": "clip_id", "_language": "language"}).drop_nulls("value")
    if not layout.counts:
        asked = votes.with_columns(question=pl.lit("this question"), modality=pl.lit("any"))
        votes = tidy_votes(path, asked, ["this question"] if question.level == "multi" else [])
    return votes.select("clip_id", "rater", "value", "count", "language"), reading + notes


def _pick(table: pl.DataFrame, given: str | None, usual: list[str]) -> str | None:
    return column_name(given) if given else next((name for name in usual if name in table.columns), None)


def _remarks(table: pl.DataFrame, columns: list[str], counts: bool) -> list[str]:
    """The columns of a wide table that hold no votes: only words, and none that another column has."""
    words = {
        name: {word for cell in table[name].drop_nulls().unique() for word in split_labels(cell)} for name in columns
    }
    uses = Counter(word for name in columns for word in words[name])
    remarks = [
        name
        for name in columns
        if words[name]
        and all(not re.fullmatch(r"[-+−\d.e ]+", word) and (counts or uses[word] == 1) for word in words[name])
    ]
    return remarks if len(columns) - len(remarks) > 1 else []


def _narrow(path: Path, table: pl.DataFrame, where: Mapping[str, str]) -> tuple[pl.DataFrame, str]:
    for name, wanted in where.items():
        column = table[column_name(name)]
        table = table.filter(column.str.to_lowercase() == wanted.lower())
        if table.is_empty():
            raise InputError(f"{path}: no row has {name} = '{wanted}'. {suggest(wanted, set(column.drop_nulls()))}")
    if "modality" in table.columns and table["modality"].str.to_lowercase().n_unique() > 1:
        raise InputError(
            f"{path} mixes votes on several modalities. Choose one, as in --where modality={table['modality'].min()!s}."
        )
    if "rater_kind" not in table.columns or "rater_kind" in map(column_name, where):
        return table, ""
    people = table.filter(pl.col("rater_kind").str.to_lowercase().ne_missing("model"))
    return people, f"; {len(table) - len(people):,} rows by models are left out" if len(people) < len(table) else ""


def _unpivot(path: Path, table: pl.DataFrame, columns: list[str], counts: bool) -> pl.DataFrame:
    for row in table.filter(pl.int_range(pl.len()).over("_item") > 0).head(1).to_dicts():
        raise InputError(
            f"{place(path, row)}: '{row['_item']}' has a second row, so this is no wide table. If each row is one "
            "vote, name the column of raters with --rater."
        )
    if len(columns) < 2:
        raise InputError(f"{path} needs a column of raters (--rater), or two or more columns of votes (--columns).")
    index = ["_item", "_language", LINE]
    if not counts:
        return table.unpivot(columns, index=index, variable_name="rater").with_columns(count=pl.lit(1, pl.Int64))
    tallied = parse_numbers(path, table, columns).unpivot(
        columns, index=index, variable_name="value", value_name="count"
    )
    for row in tallied.filter((pl.col("count") < 0) | (pl.col("count") % 1 != 0)).head(1).to_dicts():
        raise InputError(f"{place(path, row)}, {row['value']}: {row['count']:g} is not a count of votes.")
    return tallied.filter(pl.col("count") > 0).with_columns(
        pl.col("count").cast(pl.Int64), rater=pl.lit(None, pl.String)
    )
