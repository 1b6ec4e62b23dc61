"""The sets of votes that belong together."""

from collections.abc import Iterator, Mapping, Sequence

import polars as pl

from curation.agreement.ballots import JOINER, NO_OPINION
from curation.agreement.ticks import TICKS, renamed
from curation.core.errors import InputError, suggest
from curation.core.workspace.merged_questions import MergedQuestion
from curation.core.workspace.sources import Question

ORIGINS = {"human": "perceived", "simulated": "simulated", "model": "model"}
PANEL = ["source", "question", "modality", "origin"]  # the votes that make one alpha
Questions = Mapping[tuple[str, str], Question]  # by source and question
Panel = dict[str, str]
Votes = pl.DataFrame | pl.LazyFrame
TYPED_ABSTENTION = pl.col("value").str.contains(f"^({NO_OPINION})$")  # no list of labels refuses it as a vote
_PART_ROWS = 500_000


def panels(
    votes: Votes, questions: Questions, abstentions: bool = False
) -> Iterator[tuple[Panel, Question, pl.DataFrame]]:
    """Each panel's `clip_id`, `rater`, `value` and `count`. A model's votes are never in a panel with people's.

    With `abstentions`, those are among the rows, with a null `value`.
    """
    for (source, name), question in sorted(questions.items()):
        asked = votes.lazy().filter(source=source, question=question.of or name)
        if question.level == "open":
            asked = asked.with_columns(pl.when(~TYPED_ABSTENTION).then("value"))
        if not abstentions:
            asked = asked.drop_nulls("value")
        for modality, kind in sorted(
            asked.select("modality", "rater_kind").unique().collect(engine="streaming").rows()
        ):
            panel = dict(zip(PANEL, (source, name, modality, ORIGINS[kind]), strict=True))
            part = asked.filter(modality=modality, rater_kind=kind).select("clip_id", "rater", "value", "count")
            yield panel, question, _merged(part.collect(engine="streaming"), question)


def _merged(votes: pl.DataFrame, question: Question) -> pl.DataFrame:
    if not isinstance(question, MergedQuestion):
        return votes
    joiner = JOINER if question.is_set else TICKS
    merged = {vote: renamed(vote, question.merges, joiner) for vote in votes["value"].drop_nulls().unique()}
    return votes.with_columns(pl.col("value").replace(merged))


def in_parts(rows: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """The rows, some whole clips at a time, so that work on each clip needs memory for a part alone."""
    parts = 1 + len(rows) // _PART_ROWS
    part_of = (rows["clip_id"].hash() % parts).cast(pl.UInt16)
    return (rows.filter(part_of == part) for part in range(parts))


def without_raters(votes: pl.DataFrame, names: Sequence[str], source: str) -> pl.DataFrame:
    return votes.filter(~is_named(names, source)) if names else votes


def in_panel(rows: pl.DataFrame, panel: Panel, *only: str) -> pl.DataFrame:
    return rows.with_columns(pl.lit(panel[name]).alias(name) for name in only or panel)


def is_named(names: Sequence[str], source: str) -> pl.Expr:
    """Whether a vote's rater is among `names`, each written `rater` or `source/rater`."""
    return pl.col("rater").is_in([name.removeprefix(f"{source}/") for name in names]).fill_null(False)


def require_raters(votes: Votes, names: Sequence[str], setting: str) -> None:
    """A misspelt name would leave a rater in, in silence."""
    pairs = votes.lazy().select("source", "rater").drop_nulls().unique().collect().rows() if names else []
    known = {name for source, rater in pairs for name in (rater, f"{source}/{rater}")}
    if unknown := sorted(set(names) - known):
        hint = suggest(unknown[0], {rater for _, rater in pairs})
        raise InputError(f"{setting}: no rater is called '{unknown[0]}'. {hint}")


def tally(votes: pl.DataFrame) -> pl.DataFrame:
    """Each clip's count of each value, the most chosen first."""
    counts = pl.concat(part.group_by("clip_id", "value").agg(pl.col("count").sum()) for part in in_parts(votes))
    if counts["count"].dtype.is_float():
        counts = counts.with_columns(pl.col("count").round(9))  # three thirds must tie with a whole
    return counts.sort("count", "value", descending=[True, False])
