"""From the votes on each clip to its label, and how sure that label is."""

from collections.abc import Mapping

import polars as pl

from curation import tables
from curation.agreement.votes import JOINER
from curation.workspace.settings import AgreementSettings
from curation.workspace.sources import Question

ORIGINS = {"human": "perceived", "simulated": "simulated", "model": "model"}
UNIT = [*tables.CLIP, "question", "modality", "origin"]  # the votes that make one label
Questions = Mapping[tuple[str, str], Question]  # by source and question


def with_origin(votes: pl.DataFrame) -> pl.DataFrame:
    """Each kind of rater makes labels of its own, so that a model's votes never count as people's."""
    return votes.with_columns(origin=pl.col("rater_kind").replace_strict(ORIGINS, return_dtype=pl.String))


def answers_from(
    votes: pl.DataFrame, labels: pl.DataFrame, questions: Questions, rules: AgreementSettings
) -> pl.DataFrame:
    """Labels from votes, and the corpus's own labels where no such votes exist. Those have unknown agreement."""
    voted = [tables.ANSWERS.of()]
    for (source, name), group in with_origin(votes).partition_by("source", "question", as_dict=True).items():
        if question := questions.get((source, name)):
            labelled = _by_share(group, rules.label_share) if question.level == "multi" else _by_majority(group)
            voted.append(tables.ANSWERS.conform(labelled.with_columns(difficulty=_difficulty())))
    answers = pl.concat(voted)
    given = labels.join(answers, on=[*tables.CLIP, "question", "origin"], how="anti")
    return pl.concat([answers, tables.ANSWERS.conform(given.with_columns(modality=pl.lit("any")))])


def _tally(votes: pl.DataFrame) -> pl.DataFrame:
    """Each label's count, the most chosen first."""
    counts = votes.group_by(*UNIT, "value").agg(pl.col("count").sum())
    return counts.rename({"value": "label"}).sort("count", "label", descending=[True, False])


def _by_majority(votes: pl.DataFrame) -> pl.DataFrame:
    count = pl.col("count")
    return (
        _tally(votes)
        .group_by(UNIT)
        .agg(
            answer=pl.col("label").head(1),
            votes=pl.struct("label", "count"),
            raters=count.sum(),
            agreement=count.max() / count.sum(),
            tie=(count == count.max()).sum() > 1,
        )
    )


def _by_share(votes: pl.DataFrame, label_share: float) -> pl.DataFrame:
    """The labels that enough raters ticked. Agreement is the raters' mean Jaccard overlap with that set."""
    ballots = votes.with_columns(pl.col("value").str.split(JOINER), raters=pl.col("count").sum().over(UNIT))
    chosen = (
        _tally(ballots.explode("value"))
        .join(ballots.select(*UNIT, "raters").unique(), on=UNIT, maintain_order="left")
        .group_by(UNIT)
        .agg(
            answer=pl.col("label").filter(pl.col("count") / pl.col("raters") >= label_share - 1e-9).sort(),
            votes=pl.struct("label", "count"),
            raters=pl.col("raters").first(),
        )
    )
    ticked, answer = pl.col("value"), pl.col("answer")
    overlap = ticked.list.set_intersection(answer).list.len() / ticked.list.set_union(answer).list.len()
    agreement = (
        ballots.join(chosen.select(*UNIT, "answer"), on=UNIT)
        .group_by(UNIT)
        .agg(agreement=((overlap * pl.col("count")).sum() / pl.col("count").sum()).round(9))
    )
    return chosen.join(agreement, on=UNIT).with_columns(tie=pl.lit(False))


def _difficulty() -> pl.Expr:
    agreement = pl.col("agreement")
    level = pl.when(agreement >= 0.9).then(pl.lit("easy")).when(agreement >= 0.7).then(pl.lit("medium"))
    return pl.when(pl.col("raters") > 1).then(level.otherwise(pl.lit("hard")))
