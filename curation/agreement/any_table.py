"""Agreement for a table of votes in any layout, outside a workspace."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypedDict, cast

import polars as pl

from curation.agreement.ballots import JOINER
from curation.agreement.consensus import label_clips
from curation.agreement.panels import describe_panel
from curation.agreement.table_layouts import Layout
from curation.agreement.table_votes import find_votes
from curation.agreement.thresholds import apply_thresholds
from curation.agreement.units import TYPED_ABSTENTION, is_named, require_raters
from curation.core.errors import InputError
from curation.core.io.guarded_csv import csv_bytes
from curation.core.io.outputs import OutputFile
from curation.core.io.user_files import TableSource, name_of, parse_conditions
from curation.core.io.yaml_files import from_options
from curation.core.tables import Row
from curation.core.workspace.settings import AgreementSettings
from curation.core.workspace.sources import Level, Method, Question


class Agreement(TypedDict):
    """What `mme-emotion agreement --json` prints."""

    read_as: str  # how the table was read, and what was left out
    level: Level
    clips: int
    votes: int
    alpha: float | None  # Krippendorff's; None where it is undefined, and `note` then says why
    interval: list[float] | None
    raw_agreement: float | None
    note: str | None
    kept: Row  # the same figures for the items that pass the filter
    dropped: dict[str, int]  # the others, by reason
    by_class: dict[str, Row]
    by_language: dict[str, Row]
    confusion: Row
    human: Row | None
    raters: list[Row]
    difficulty: dict[str, int]


def measure_agreement(
    votes: TableSource,
    *,
    item: str | None = None,
    rater: str | None = None,
    value: str | None = None,
    columns: str | Sequence[str] = (),
    counts: bool = False,
    where: Mapping[str, object] | str | Sequence[str] = (),
    missing: str | Sequence[str] = (),
    keep: str | Sequence[str] = (),
    level: Level = "nominal",
    order: str | Sequence[str] = (),
    scale: tuple[float, float] | None = None,
    edges: str | Sequence[float] = (),
    bins: str | Sequence[str] = (),
    label_by: Method | None = None,
    min_share: float | None = None,
    min_raters: int | None = None,
    exclude: str | Sequence[str] = (),
    reserve: str | Sequence[str] = (),
    labels: str | Path | None = None,
    force: bool = False,
) -> Agreement:
    """Measure how well raters agree. The result is what `mme-emotion agreement --json` prints.

    Args:
        votes: A file's path, a polars or pandas frame, or a `datasets.Dataset`. It has a row for each vote, for each
            item or for each rater.
        item, rater, value: The columns of items, raters and votes, where their names are not the usual ones.
        columns: A wide table's columns of votes.
        counts: The wide table's columns are labels, and its cells count votes.
        where: Only the rows with these values, as in `{"block": "test"}`.
        missing: Cells that are no votes, beside blanks, `NA`, `NaN` and `null`.
        keep: Cells that are labels, though they look like gaps.
        level: What a vote is: one label, a step of a scale, a number, a set of labels, or freely typed words.
        order: An ordinal scale's labels, from low to high.
        scale: A numeric scale's ends.
        edges, bins: Where to cut a numeric scale, and the labels of the parts.
        label_by: How an item's votes become its label.
        min_share, min_raters: What an item needs to pass the filter: by default 0.6 and 3.
        exclude: Raters to ignore.
        reserve: Raters to keep out of the labels, and to score as the human.
        labels: A CSV file to write each item's label to.
        force: Replace that file even if this function did not write it.

    Raises:
        InputError: An option is wrong, or the table can be read in two ways. The message names the remedy.
    """
    layout = Layout(item, rater, value, _listed(columns), counts, parse_conditions(where), _each(missing), _each(keep))
    cut = {"edges": _listed(edges), "labels": _listed(bins)}
    binned = cut if any(cut.values()) else None
    question = from_options(
        Question, _given(level=level, order=_listed(order), scale=scale, label_by=label_by, bins=binned)
    )
    raters = _given(exclude_raters=_each(exclude), reserve_raters=_each(reserve))
    rules = from_options(AgreementSettings, _given(min_share=min_share, min_raters=min_raters) | raters)
    output = None
    if labels:
        inputs = [Path(votes)] if isinstance(votes, str | Path) else []
        output = OutputFile(Path(labels), "agreement", force=force, inputs=inputs)
        output.check()
    statistics, items = table_agreement(votes, layout, question, rules)
    if output:
        with output.replacing() as scratch:
            scratch.write_bytes(csv_bytes(label_table(items)))
    return cast(Agreement, statistics)


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value not in (None, [])}


def _each(values: str | Sequence[object]) -> list[str]:
    return [str(value) for value in ([values] if isinstance(values, str | int | float) else values)]


def _listed(values: str | Sequence[object]) -> list[str]:
    """A list, or the command line's text with commas."""
    if isinstance(values, str):
        return [part.strip() for part in values.split(",")] if values else []
    return _each(values)


def table_agreement(
    source: TableSource, layout: Layout, question: Question, rules: AgreementSettings
) -> tuple[Row, pl.DataFrame]:
    """The statistics, and each item's label."""
    votes, reading = find_votes(source, layout, question)
    for setting, names in (("--exclude", rules.exclude_raters), ("--reserve", rules.reserve_raters)):
        require_raters(votes.with_columns(source=pl.lit("")), names, setting)
    if question.level == "open":
        votes = votes.filter(~TYPED_ABSTENTION)
    counted = votes.filter(~is_named([*rules.exclude_raters, *rules.reserve_raters], ""))
    if counted.is_empty():
        raise InputError(f"{name_of(source)} holds no votes to count ({reading}).")
    languages = votes.group_by("clip_id").agg(pl.col("language").min())
    labelled = label_clips(counted, question, rules, name_of(source))
    filtered = apply_thresholds(labelled, rules).join(languages, on="clip_id")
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
