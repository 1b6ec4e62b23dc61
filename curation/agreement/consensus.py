"""From the votes on each clip to its label, and how sure that label is.

Each method gives `answer`, `votes`, `soft_label`, `raters`, `agreement` and `tie`, and for the filter the name of
a `measure` with its value, `sureness`. `votes` counts whole votes, with the ticks of each kept together, so that a
task can count them again under its own labels.
"""

import polars as pl

from curation.agreement.ballots import JOINER
from curation.agreement.scales import as_label, scale_width, with_numbers, with_scale
from curation.agreement.thresholds import BESIDE_FEW_VOTES, too_many_abstained
from curation.agreement.ticks import TICKS, by_tick, has_shared
from curation.agreement.units import Questions, Votes, in_panel, in_parts, panels, tally, without_raters
from curation.core import tables
from curation.core.errors import InputError
from curation.core.workspace.mean_questions import MeanQuestion
from curation.core.workspace.settings import AgreementSettings
from curation.core.workspace.sources import Question

_COUNT = pl.col("count")
_VOTES = pl.struct(label="value", count="count")
_RATED = [*tables.CLIP, "question", "origin"]


def consensus_labels(
    votes: Votes, labels: pl.DataFrame, questions: Questions, rules: AgreementSettings
) -> pl.DataFrame:
    """Labels from votes, and the corpus's own labels where too few such votes exist. Those have unknown agreement."""
    voted, abstained = [tables.CONSENSUS.of()], [tables.CONSENSUS.of()]
    for panel, question, ballots in panels(votes, questions, abstentions=True):
        answered = without_raters(ballots, [*rules.exclude_raters, *rules.reserve_raters], panel["source"])
        abstentions = answered.filter(pl.col("value").is_null()).group_by("clip_id").agg(abstentions=_COUNT.sum())
        abstained.append(tables.CONSENSUS.conform(in_panel(abstentions, panel)))
        counted, where = answered.drop_nulls("value"), f"source {panel['source']}, question {panel['question']}"
        # Only Dawid-Skene looks beyond a clip's own votes.
        for part in filter(len, [counted] if question.label_by == "dawid_skene" else in_parts(counted)):
            voted.append(tables.CONSENSUS.conform(in_panel(label_clips(part, question, rules, where), panel)))
    answers = _with_abstentions(pl.concat(voted), pl.concat(abstained))
    own = tables.CONSENSUS.conform(_corpus_labels(labels, questions))
    return _mark_modalities(_with_scales(_with_corpus_labels(answers, own, rules), questions))


def _with_abstentions(voted: pl.DataFrame, abstained: pl.DataFrame) -> pl.DataFrame:
    """A clip on which every rater abstained gets a row too, with no label."""
    key = tables.CONSENSUS.key
    unvoted = abstained.join(voted, on=key, how="anti").with_columns(answer=[], raters=0, tie=False)
    return pl.concat([voted.update(abstained.select(*key, "abstentions"), on=key), tables.CONSENSUS.conform(unvoted)])


def _with_scales(answers: pl.DataFrame, questions: Questions) -> pl.DataFrame:
    for (source, name), question in questions.items():
        own = (pl.col("source") == source) & (pl.col("question") == name) & pl.col("raters").ne_missing(0)
        if isinstance(question, MeanQuestion) and len(rated := answers.filter(own)):
            rated = with_scale(rated, question, f"source {source}, question {question.of}")
            answers = pl.concat([answers.filter(~own), rated])
    return answers


def _with_corpus_labels(answers: pl.DataFrame, own: pl.DataFrame, rules: AgreementSettings) -> pl.DataFrame:
    """A corpus's label keeps its clip's few votes beside it. Only a task's map can tell whether they agree with it."""
    # A label that was only given stands in for people's votes, and gives way to them.
    own = own.with_columns(pl.col("origin").replace("given", "perceived"), own_origin="origin")
    # Where a label without votes is of no use, any vote replaces it.
    enough = rules.min_raters if rules.without_votes == "keep" else 1
    own = own.join(answers.filter((pl.col("raters") >= enough) | too_many_abstained(rules)), on=_RATED, how="anti")
    key, counts = tables.CONSENSUS.key, ["votes", "soft_label", "raters", "abstentions", "measure"]
    applies = (pl.col("given_for") == pl.col("modality")) | (pl.col("given_for") == "any")
    beside = (
        own.drop(counts)
        .rename({"modality": "given_for"})
        .join(answers.select(*_RATED, "modality", *counts), on=_RATED)
        .filter(applies)
        .sort(pl.col("given_for") == "any")
        .unique(key, keep="first")
        .with_columns(pl.col("raters").replace(0, None))
    )
    kept = [rows.with_columns(origin="own_origin") for rows in (own.join(beside, on=key, how="anti"), beside)]
    return pl.concat([answers.join(beside, on=key, how="anti"), *map(tables.CONSENSUS.conform, kept)])


def label_clips(votes: pl.DataFrame, question: Question, rules: AgreementSettings, where: str) -> pl.DataFrame:
    """A row for each clip of one panel."""
    if question.level == "multi":
        labelled = _as_set(votes, rules.label_share - 1e-9 <= _COUNT / pl.col("raters"), "overlap")
    elif question.level == "open":
        # People seldom type the same word, so a second rater is all the support that a word needs.
        fewest = 1 if question.label_by == "union" else pl.min_horizontal(pl.col("raters"), 2)
        labelled = _as_set(votes, fewest <= _COUNT, "words")
    elif question.level != "nominal":
        labelled = _by_centre(with_numbers(votes, question, where), question)
    elif question.label_by == "dawid_skene":
        if votes["rater"].has_nulls():
            raise InputError(f"{where}: Dawid-Skene needs each rater's own votes, and these are counts. Use majority.")
        labelled = _by_dawid_skene(votes)
    else:
        labelled = _by_majority(votes)
    return with_difficulty(labelled).with_columns(abstentions=pl.lit(None, pl.Int64))


def with_difficulty(labelled: pl.DataFrame) -> pl.DataFrame:
    agreement = pl.col("agreement").round(9)
    level = pl.when(agreement >= 0.9).then(pl.lit("easy")).when(agreement >= 0.7).then(pl.lit("medium"))
    known = (pl.col("raters") > 1) & agreement.is_not_null()
    return labelled.with_columns(agreement, difficulty=pl.when(known).then(level.otherwise(pl.lit("hard"))))


def _shares(total: pl.Expr) -> pl.Expr:
    return pl.struct(label="value", share=(_COUNT / total).round(4))


def _by_majority(votes: pl.DataFrame) -> pl.DataFrame:
    whole = {"votes": _VOTES, "raters": _COUNT.sum()}
    shares = {
        "answer": pl.col("value").head(1),
        "soft_label": _shares(_COUNT.sum()),
        "agreement": _COUNT.max() / _COUNT.sum(),
        "tie": (_COUNT.max() == _COUNT).sum() > 1,
    }
    counts = tally(votes)
    if has_shared(counts["value"]):
        labelled = tally(by_tick(counts)).group_by("clip_id").agg(**shares)
        labelled = labelled.join(counts.group_by("clip_id").agg(**whole), on="clip_id")
    else:
        labelled = counts.group_by("clip_id").agg(**shares, **whole)
    return labelled.with_columns(measure=pl.lit("share"), sureness="agreement")


def _by_dawid_skene(votes: pl.DataFrame) -> pl.DataFrame:
    """`agreement` stays the raw share of the votes; the filter and the soft label use the model's probability."""
    from curation.agreement.dawid_skene import posteriors  # most builds never need SciPy here

    share, ticks = pl.col("share"), by_tick(votes)
    believed = (
        posteriors(ticks)
        .join(tally(ticks), on=["clip_id", "value"], how="left")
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
    classed = votes.with_columns(value=as_label(number, question))
    labelled = centred.join(_by_majority(classed).select("clip_id", "votes", "soft_label", "raters"), on="clip_id")
    if not (question.bins or question.order):
        return labelled
    # As in a tie, such votes name no label.
    opposed = pl.col("clip_id").is_in(_opposed(classed, labelled, question).implode()) & ~pl.col("tie")
    return labelled.with_columns(
        tie=pl.col("tie") | opposed, measure=pl.when(opposed).then(pl.lit("sides")).otherwise("measure")
    )


def _opposed(classed: pl.DataFrame, labelled: pl.DataFrame, question: Question) -> pl.Series:
    """The clips whose centre lies in its class only because votes above and below it cancel out.

    A bin is such a class when another holds more votes; a step of an order, when nobody chose it.
    """
    classes = question.bins.labels if question.bins else question.order or []

    def place(label: pl.Expr) -> pl.Expr:
        return label.replace_strict({name: index for index, name in enumerate(classes)}, return_dtype=pl.Int64)

    offset = place(pl.col("value")) - place(pl.col("answer").list.first())
    inside = (_COUNT * (pl.col("offset") == 0)).sum()
    on_both_sides = (pl.min("offset") < 0) & (pl.max("offset") > 0)
    clips = (
        tally(classed)
        .join(labelled.select("clip_id", "answer"), on="clip_id")
        .with_columns(offset=offset)
        .group_by("clip_id")
        .agg(opposed=on_both_sides & (inside < (_COUNT.max() if question.bins else 1)))
    )
    return clips.filter("opposed")["clip_id"]


def _as_set(votes: pl.DataFrame, enough: pl.Expr, measure: str) -> pl.DataFrame:
    """The labels that `enough` raters gave. Agreement is the raters' mean Jaccard overlap with that set."""
    ballots = votes.with_columns(pl.col("value").str.split(JOINER))
    raters = pl.col("raters")
    chosen = (
        tally(ballots.explode("value"))
        .join(ballots.group_by("clip_id").agg(raters=_COUNT.sum()), on="clip_id", maintain_order="left")
        .group_by("clip_id")
        .agg(
            answer=pl.col("value").filter(enough).sort(),
            soft_label=_shares(raters),
            raters=raters.first(),
        )
    )
    overlaps = ballots.join(chosen.select("clip_id", "answer"), on="clip_id").with_columns(
        overlap=jaccard("value", "answer")
    )
    agreement = overlaps.group_by("clip_id").agg(agreement=(pl.col("overlap") * _COUNT).sum() / _COUNT.sum())
    whole = tally(votes).with_columns(pl.col("value").str.replace_all(JOINER, TICKS, literal=True))
    labelled = chosen.join(agreement, on="clip_id").join(whole.group_by("clip_id").agg(votes=_VOTES), on="clip_id")
    return labelled.with_columns(tie=False, measure=pl.lit(measure), sureness="agreement")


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
    decided = answers.filter(~pl.col("tie").fill_null(False), ~BESIDE_FEW_VOTES, pl.col("raters").ne_missing(0))
    both = decided.filter(modality="voice").join(decided.filter(modality="face"), on=_RATED)
    both = both.filter(pl.col("choices").is_null() | (pl.col("measure") != "spread"))  # two means always differ
    marks = both.select(*_RATED, modalities_disagree=pl.col("answer") != pl.col("answer_right"))
    return answers.drop("modalities_disagree").join(marks, on=_RATED, how="left")
