"""The sets of votes that belong together."""

from collections.abc import Iterator, Mapping, Sequence

import polars as pl

from curation.errors import InputError, suggest
from curation.workspace.sources import Question

ORIGINS = {"human": "perceived", "simulated": "simulated", "model": "model"}
PANEL = ["source", "question", "modality", "origin"]  # the votes that make one alpha
Questions = Mapping[tuple[str, str], Question]  # by source and question
Panel = dict[str, str]


def panels(votes: pl.DataFrame, questions: Questions) -> Iterator[tuple[Panel, Question, pl.DataFrame]]:
    """Each panel's `clip_id`, `rater`, `value` and `count`. A model's votes are never in a panel with people's."""
    for (source, name), question in sorted(questions.items()):
        asked = votes.filter(source=source, question=question.of or name)
        for (modality, kind), part in sorted(asked.partition_by("modality", "rater_kind", as_dict=True).items()):
            panel = dict(zip(PANEL, (source, name, modality, ORIGINS[kind]), strict=True))
            yield panel, question, part.select("clip_id", "rater", "value", "count")


def in_panel(rows: pl.DataFrame, panel: Panel) -> pl.DataFrame:
    return rows.with_columns(pl.lit(value).alias(name) for name, value in panel.items())


def is_named(names: Sequence[str], source: str) -> pl.Expr:
    """Whether a vote's rater is among `names`, each written `rater` or `source/rater`."""
    return pl.col("rater").is_in([name.removeprefix(f"{source}/") for name in names]).fill_null(False)


def require_raters(votes: pl.DataFrame, names: Sequence[str], setting: str) -> None:
    """A misspelt name would leave a rater in, in silence."""
    pairs = votes.select("source", "rater").drop_nulls().unique().rows() if names else []
    known = {name for source, rater in pairs for name in (rater, f"{source}/{rater}")}
    for name in set(names) - known:
        raise InputError(f"{setting}: no rater is called '{name}'. {suggest(name, {rater for _, rater in pairs})}")


def tally(votes: pl.DataFrame) -> pl.DataFrame:
    """Each clip's count of each value, the most chosen first."""
    counts = votes.group_by("clip_id", "value").agg(pl.col("count").sum())
    return counts.sort("count", "value", descending=[True, False])
