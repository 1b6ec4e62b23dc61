"""Votes on an ordinal or interval scale, as numbers, and numbers as labels."""

import math

import polars as pl

from curation.core import tables
from curation.core.errors import InputError, suggest
from curation.core.io.numbers import read_number
from curation.core.spelling import as_vote, as_votes
from curation.core.workspace.sources import Question


def with_numbers(votes: pl.DataFrame, question: Question, where: str) -> pl.DataFrame:
    """Add `number`: a vote's place in the question's order, or its own value."""
    if question.order:
        order = [as_vote(label) for label in question.order]
        number = as_votes(pl.col("value")).replace_strict(order, range(len(order)), default=None)
    else:
        written = votes["value"].drop_nulls().unique()
        numbers = pl.Series(map(read_number, written), dtype=pl.Float64)
        number = pl.col("value").replace_strict(written, numbers, default=None)
    numbered = votes.with_columns(number=number.cast(pl.Float64))
    low, high = question.scale or (-1e300, 1e300)
    if len(off_scale := numbered.filter(~pl.col("number").is_between(low, high).fill_null(False))):
        row = off_scale.row(0, named=True)
        if question.order:
            fault = f"is not in the question's order. {suggest(row['value'], question.order)}"
        elif question.scale:
            fault = f"is not a number from {low:g} to {high:g}."
        else:
            fault = "is not a number. For words on an ordinal scale, give their order."
        raise InputError(f"{where}: '{row['value']}', given to clip {row['clip_id']}, {fault}")
    return numbered


def scale_width(votes: pl.DataFrame, question: Question) -> float:
    """From end to end; where the question does not say, as far as the votes reach."""
    if question.order:
        return len(question.order) - 1
    low, high = question.scale or votes.select(low=pl.min("number"), high=pl.max("number")).row(0)
    return float(high - low) or 1.0


def as_label(number: pl.Expr, question: Question) -> pl.Expr:
    """The bin that a number falls in, or the nearest step of the order, or else the number itself."""
    number = number.round(6)
    if bins := question.bins:
        # An edge belongs to the side nearer the middle of the scale, so that both ends are treated alike.
        middle = (bins.edges[0] + bins.edges[-1]) / 2
        index = pl.sum_horizontal(
            (number >= edge if edge < middle else number > edge).cast(pl.Int64) for edge in bins.edges
        )
        return index.replace_strict(range(len(bins.labels)), bins.labels, return_dtype=pl.String)
    if question.order:
        return (
            number.round()
            .cast(pl.Int64)
            .replace_strict(range(len(question.order)), question.order, return_dtype=pl.String)
        )
    return (number + 0.0).cast(pl.String).str.strip_suffix(".0")


def with_scale(answers: pl.DataFrame, question: Question, where: str) -> pl.DataFrame:
    """Each answer as a plain number, with the scale's ends as its choices.

    Where the question gives no scale, the ends are the whole numbers around all its answers and votes.
    """
    answers = with_numbers(answers.with_columns(value=pl.col("answer").list.join(", ")), question, where)
    voted = answers["votes"].explode().struct.field("label").cast(pl.Float64).drop_nulls()
    numbers = [*answers["number"], *voted.unique()]
    low, high = question.scale or (math.floor(min(numbers)), max(math.ceil(max(numbers)), math.floor(min(numbers)) + 1))
    ends = [repr(float(end)).removesuffix(".0") for end in (low, high)]
    answer = pl.concat_list(as_label(pl.col("number"), question))
    return answers.with_columns(answer=answer, choices=pl.lit(ends, tables.Texts)).drop("value", "number")


def on_one_scale(rows: pl.DataFrame, where: str) -> pl.DataFrame:
    """A numeric task's candidates. A number that the curator set has no scale of its own, and must lie on theirs."""
    scales, answered = rows["choices"].drop_nulls(), rows.filter(pl.col("answer").list.len() > 0)
    if scales.is_empty() or answered.is_empty():
        return rows
    question = Question(level="interval", scale=(float(scales[0][0]), float(scales[0][1])))
    checked = with_scale(answered, question, f"{where}, or quality/decisions.csv").select(
        "clip_id", "answer", "choices"
    )
    return rows.update(checked, on="clip_id")


def require_one_scale(items: pl.DataFrame, where: str) -> None:
    scales = items.select("source", pl.col("choices").list.join(" to ")).unique().sort("source")
    if scales["choices"].n_unique() > 1:
        listed = "; ".join(f"{source}: {scale}" for source, scale in scales.iter_rows())
        raise InputError(f"{where}: the sources rate on different scales ({listed}). Give each scale its own task.")
