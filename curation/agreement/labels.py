"""From the votes on each clip to its label, and how sure that label is.

Each method gives `answer`, `votes`, `soft_label`, `raters`, `agreement` and `tie`, and for the filter the name of
a `measure` with its value, `sureness`.
"""

import polars as pl

from curation.agreement.scales import as_label, scale_width, with_numbers
from curation.agreement.units import Questions, Votes, in_panel, in_parts, panels, tally, without_raters
from curation.agreement.votes import JOINER
from curation.core import tables
from curation.core.errors import InputError
from curation.workspace.settings import AgreementSettings
from curation.workspace.sources import Question

_COUNT = pl.col("count")
_VOTES = pl.struct(label="value", count="count")


def consensus_labels(
    votes: Votes, labels: pl.DataFrame, questions: Questions, rules: AgreementSettings
) -> pl.DataFrame:
    """Labels from votes, and the corpus's own labels where no such votes exist. Those have unknown agreement."""
    voted = [tables.CONSENSUS.of()]
    for panel, question, ballots in panels(votes, questions):
        counted = without_raters(ballots, [*rules.exclude_raters, *rules.reserve_raters], panel["source"])
        where = f"source {panel['source']}, question {panel['question']}"
        # Only Dawid-Skene looks beyond a clip's own votes.
        for part in filter(len, [counted] if question.label_by == "dawid_skene" else in_parts(counted)):
            voted.append(tables.CONSENSUS.conform(in_panel(label_clips(part, question, rules, where), panel)))
    answers = pl.concat(voted)
    given = _corpus_labels(labels, questions).join(answers, on=[*tables.CLIP, "question", "origin"], how="anti")
    return _mark_modalities(pl.concat([answers, tables.CONSENSUS.conform(given)]))


def label_clips(votes: pl.DataFrame, question: Question, rules: AgreementSettings, where: str) -> pl.DataFrame:
    """A row for each clip of one panel."""
    if question.level == "multi":
        labelled = _by_share(votes, rules.label_share)
    elif question.level != "nominal":
        labelled = _by_centre(with_numbers(votes, question, where), question)
    elif question.label_by == "dawid_skene":
        if votes["rater"].has_nulls():
            raise InputError(f"{where}: Dawid-Skene needs each rater's own votes, and these are counts. Use majority.")
        labelled = _by_dawid_skene(votes)
    else:
        labelled = _by_majority(votes)
    agreement = pl.col("agreement").round(9)
    level = pl.when(agreement >= 0.9).then(pl.lit("easy")).when(agreement >= 0.7).then(pl.lit("medium"))
    return labelled.with_columns(
        agreement, difficulty=pl.when(pl.col("raters") > 1).then(level.otherwise(pl.lit("hard")))
    )


def _shares(total: pl.Expr) -> pl.Expr:
    return pl.struct(label="value", share=(_COUNT / total).round(4))


def _by_majority(votes: pl.DataFrame) -> pl.DataFrame:
    return (
        tally(votes)
        .group_by("clip_id")
        .agg(
            answer=pl.col("value").head(1),
            votes=_VOTES,
            soft_label=_shares(_COUNT.sum()),
            raters=_COUNT.sum(),
            agreement=_COUNT.max() / _COUNT.sum(),
            tie=(_COUNT.max() == _COUNT).sum() > 1,
        )
        .with_columns(measure=pl.lit("share"), sureness="agreement")
    )


def _by_dawid_skene(votes: pl.DataFrame) -> pl.DataFrame:
    """`agreement` stays the raw share of the votes; the filter and the soft label use the model's probability."""
    from curation.agreement.dawid_skene import posteriors  # most builds never need SciPy here

    share = pl.col("share")
    believed = (
        posteriors(votes)
        .join(tally(votes), on=["clip_id", "value"], how="left")
        .sort("share", "value", descending=[True, False])
        .group_by("clip_id")
        .agg(
            answer=pl.col("value").head(1),
            soft_label=pl.struct(label="value", share=share.round(4)).filter(share >= 5e-5),
            agreement=_COUNT.first().fill_null(0) / _COUNT.sum(),
            tie=(share == share.max()).sum() > 1,
            sureness=share.max(),
        )
    )
    counted = _by_majority(votes).select("clip_id", "votes", "raters", measure=pl.lit("probability"))
    return believed.join(counted, on="clip_id")


def _by_centre(votes: pl.DataFrame, question: Question) -> pl.DataFrame:
    """Spread is the votes' mean distance from their centre, as a share of the scale: from 0 to a half."""
    number, ballots = pl.col("number"), votes.select("clip_id", pl.col("number").repeat_by("count")).explode("number")
    centre = (
        number.mean()
        if (question.label_by or ("mean" if question.level == "interval" else "median")) == "mean"
        else number.median()
    )
    centred = ballots.sort("number").group_by("clip_id").agg(centre=centre, spread=(number - centre).abs().mean())
    sureness = pl.col("spread") / scale_width(votes, question)
    between_steps = question.level == "ordinal" and not question.bins
    centred = centred.select(
        "clip_id",
        answer=pl.concat_list(as_label(pl.col("centre"), question)),
        agreement=1 - 2 * sureness,
        tie=(pl.col("centre") % 1 == 0.5) & between_steps,
        measure=pl.lit("spread"),
        sureness=sureness,
    )
    counted = _by_majority(votes.with_columns(value=as_label(number, question)))
    return centred.join(counted.select("clip_id", "votes", "soft_label", "raters"), on="clip_id")


def _by_share(votes: pl.DataFrame, label_share: float) -> pl.DataFrame:
    """The labels that enough raters ticked. Agreement is the raters' mean Jaccard overlap with that set."""
    ballots = votes.with_columns(pl.col("value").str.split(JOINER))
    raters = pl.col("raters")
    chosen = (
        tally(ballots.explode("value"))
        .join(ballots.group_by("clip_id").agg(raters=_COUNT.sum()), on="clip_id", maintain_order="left")
        .group_by("clip_id")
        .agg(
            answer=pl.col("value").filter(label_share - 1e-9 <= _COUNT / raters).sort(),
            votes=_VOTES,
            soft_label=_shares(raters),
            raters=raters.first(),
        )
    )
    overlaps = ballots.join(chosen.select("clip_id", "answer"), on="clip_id").with_columns(
        overlap=jaccard("value", "answer")
    )
    agreement = overlaps.group_by("clip_id").agg(agreement=(pl.col("overlap") * _COUNT).sum() / _COUNT.sum())
    return chosen.join(agreement, on="clip_id").with_columns(tie=False, measure=pl.lit("overlap"), sureness="agreement")


def jaccard(left: str, right: str) -> pl.Expr:
    return pl.col(left).list.set_intersection(right).list.len() / pl.col(left).list.set_union(right).list.len()


def _corpus_labels(labels: pl.DataFrame, questions: Questions) -> pl.DataFrame:
    """As they are; but a score on a scale, such as a mean that the corpus took, goes into its bin."""
    labels = labels.with_columns(pl.col("modality").fill_null("any"))
    for (source, name), question in questions.items():
        if question.bins or question.of:
            own = labels.filter(source=source, question=question.of or name).with_columns(question=pl.lit(name))
            if question.bins:
                own = with_numbers(
                    own.with_columns(value=pl.col("answer").list.first()), question, f"source {source}, question {name}"
                )
                own = own.with_columns(answer=pl.concat_list(as_label(pl.col("number"), question)))
            others = labels.filter((pl.col("source") != source) | (pl.col("question") != name))
            labels = pl.concat([others, own.select(labels.columns)])
    return labels


def _mark_modalities(answers: pl.DataFrame) -> pl.DataFrame:
    """Null unless both the voice alone and the face alone have a label."""
    unit = [*tables.CLIP, "question", "origin"]
    decided = answers.filter(~pl.col("tie").fill_null(False))
    both = decided.filter(modality="voice").join(decided.filter(modality="face"), on=unit)
    marks = both.select(*unit, modalities_disagree=pl.col("answer") != pl.col("answer_right"))
    return answers.drop("modalities_disagree").join(marks, on=unit, how="left")
