"""An honest human score: a vote that had no part in the label or the filter, scored against the others."""

from typing import TYPE_CHECKING

import polars as pl

from curation.agreement.ballots import JOINER
from curation.agreement.consensus import label_clips
from curation.agreement.scales import as_label, with_numbers
from curation.agreement.statistics import concordance, correlation, moments
from curation.agreement.thresholds import apply_thresholds
from curation.agreement.ticks import by_tick
from curation.agreement.units import tally
from curation.core.digests import seeded_rank
from curation.core.tables import Row
from curation.core.workspace.settings import AgreementSettings
from curation.core.workspace.sources import Question

if TYPE_CHECKING:
    from curation.tasks.kinds.base import TaskKind

SMALL_PANEL = 7  # with fewer raters, the clips that pass without one vote are easier than the released ones
_MOST_CLIPS = 50_000


def held_out_votes(
    votes: pl.DataFrame, reserved: pl.DataFrame, question: Question, rules: AgreementSettings
) -> pl.DataFrame:
    """Trials of `given` against `answer`, each with a `weight`; a clip's weights add up to 1 at most.

    A reserved rater is scored against the whole panel. Else each vote is left out in turn, and the rest make the
    label and pass the filter, or that trial does not count.
    """
    if len(reserved):
        labelled = label_clips(votes, question, rules, "")
        trials = tally(reserved).with_columns(weight=pl.col("count") / pl.sum("count").over("clip_id"), trial="clip_id")
    else:
        counts = tally(_sample(votes))
        trials = counts.with_columns(
            weight=pl.col("count") / pl.sum("count").over("clip_id"), trial=pl.int_range(pl.len()).cast(pl.String)
        )
        rest = trials.select("clip_id", "trial", held="value").join(counts, on="clip_id")
        rest = rest.select("value", clip_id="trial", count=pl.col("count") - (pl.col("value") == pl.col("held")))
        # Dawid-Skene has learnt from every vote, so the rest decide by majority.
        blind = question.model_copy(update={"label_by": None}) if question.label_by == "dawid_skene" else question
        labelled = label_clips(rest.filter(pl.col("count") > 0), blind, rules, "")
        rules = rules.model_copy(update={"min_raters": max(1, rules.min_raters - 1)})
    passed = apply_thresholds(labelled, rules).filter(pl.col("reason").is_null())
    if question.on_a_scale:
        trials = with_numbers(trials, question, "a reserved rater's vote").with_columns(
            value=as_label(pl.col("number"), question)
        )
    trials = by_tick(trials, "weight").join(passed.select("answer", "raters", trial="clip_id"), on="trial")
    return trials.select(
        "clip_id",
        "answer",
        "weight",
        given=pl.col("value").str.split(JOINER) if question.is_set else pl.concat_list("value"),
        raters=pl.col("raters") + (not len(reserved)),
        reserved=pl.lit(len(reserved) > 0),
    )


def _sample(votes: pl.DataFrame) -> pl.DataFrame:
    clips = votes["clip_id"].unique()
    if len(clips) <= _MOST_CLIPS:
        return votes
    share = _MOST_CLIPS / len(clips)
    return votes.filter(
        pl.col("clip_id").is_in([clip for clip in clips.to_list() if seeded_rank("human", clip) < share])
    )


def human_score(
    trials: pl.DataFrame, balance: dict[str, float] | None = None, kind: "TaskKind | None" = None
) -> Row | None:
    """`score` is accuracy, F1 for sets, or CCC for numbers. With a `kind`, `scores` has it and others by their names.

    `balance` gives each class the weight that it has in a balanced task.
    """
    if trials.is_empty():
        return None
    weight = pl.col("weight")
    if balance:
        label = pl.col("answer").list.join(JOINER)
        trials = trials.with_columns(weight * label.replace_strict(balance, default=0.0) / weight.sum().over(label))
    if not trials["weight"].sum():
        return None
    trials = trials.sort("clip_id", "weight")
    found = _of_numbers(trials) if kind and kind.numeric else _of_labels(trials, kind)
    scores = {name: round(float(value), 6) for name, value in found.items()}
    panel = trials.select(
        clips=pl.col("clip_id").n_unique(), raters=pl.col("raters").median(), reserved=pl.col("reserved").all()
    ).row(0, named=True)
    return {
        "score": next(iter(scores.values())),
        **({"scores": scores} if kind else {}),
        **panel,
        "small_panel": not panel["reserved"] and panel["raters"] < SMALL_PANEL,
    }


def _of_labels(trials: pl.DataFrame, kind: "TaskKind | None") -> dict[str, float]:
    answer, given, weight = pl.col("answer"), pl.col("given"), pl.col("weight")
    match = 2 * answer.list.set_intersection(given).list.len() / (answer.list.len() + given.list.len())
    share = (match * weight).sum() / weight.sum()
    if kind and kind.several_labels:
        return {"f1": trials.select(share).item()}
    recalls = trials.filter(weight > 0).group_by("answer").agg(recall=share).sort("recall")
    return {"accuracy": trials.select(share).item(), "uar": recalls.select(pl.mean("recall")).item()}


def _of_numbers(trials: pl.DataFrame) -> dict[str, float]:
    gold, given = (trials[side].list.first().cast(pl.Float64).to_numpy() for side in ("answer", "given"))
    weights = trials["weight"].to_numpy()
    sums = weights @ moments(gold, given)
    return {"ccc": concordance(sums), "pearson": correlation(sums), "mae": weights @ abs(gold - given) / weights.sum()}
