"""All that is known about one panel's agreement."""

import polars as pl

from curation.agreement.alpha import Alpha, alpha_of
from curation.agreement.ballots import JOINER
from curation.agreement.human import held_out_votes, human_score
from curation.agreement.raters import confusion, rater_statistics
from curation.agreement.scales import as_label, with_numbers
from curation.agreement.thresholds import ABSTAINED
from curation.agreement.ticks import TICKS
from curation.agreement.units import Panel, is_named, tally, without_raters
from curation.core.tables import Row
from curation.core.workspace.mean_questions import MeanQuestion
from curation.core.workspace.settings import AgreementSettings
from curation.core.workspace.sources import Question

MOST_CLASSES = 40  # more are not reported one by one


def counted_votes(votes: pl.DataFrame, question: Question, rules: AgreementSettings, source: str) -> pl.DataFrame:
    """The tally of the votes that make labels, ready for `alpha_of`."""
    return _numbered(tally(without_raters(votes, [*rules.exclude_raters, *rules.reserve_raters], source)), question)


def describe_panel(
    panel: Panel, votes: pl.DataFrame, filtered: pl.DataFrame, question: Question, rules: AgreementSettings
) -> tuple[Row, pl.DataFrame | None]:
    """The panel's statistics, and its held-out trials. `filtered` has each clip's `reason` and `language`."""
    source, level = panel["source"], question.level
    counted = counted_votes(votes, question, rules, source)
    by_clip = counted.join(filtered.select("clip_id", "reason", "language"), on="clip_id", how="left")
    classed = _as_classes(counted, question)
    ticks = {vote: vote.split(JOINER if question.is_set else TICKS) for vote in classed["value"].unique()}
    classes = sorted({label for labels in ticks.values() for label in labels})
    classes = classes if len(classes) <= MOST_CLASSES else []

    def one_against_rest(label: str) -> Alpha:
        def side(labels: list[str]) -> str:
            if question.is_set or label not in labels:
                return str(label in labels)
            return TICKS.join(sorted(str(tick == label) for tick in labels))  # a shared vote keeps its parts

        sides = {vote: side(labels) for vote, labels in ticks.items()}
        return alpha_of(classed.with_columns(pl.col("value").replace_strict(sides)), "nominal")

    overall, languages = alpha_of(counted, level), by_clip.drop_nulls("language").partition_by("language", as_dict=True)
    # A bare number is no class to get right. Only a task that asks for the mean scores it, by its own metrics.
    has_classes = level != "interval" or question.bins
    # A model's votes say nothing about how well people do.
    scorable = panel["origin"] != "model" and (has_classes or isinstance(question, MeanQuestion))
    reserved = votes.filter(is_named(rules.reserve_raters, source))
    # Where most raters could not tell, the few who could say little of how well people do.
    decided = counted.join(filtered.filter(reason=ABSTAINED), on="clip_id", how="anti")
    trials = held_out_votes(decided, reserved, question, rules) if scorable and len(decided) else None
    statistics = {
        **panel,
        "level": level,
        **overall,
        "kept": alpha_of(by_clip.filter(pl.col("reason").is_null()), level),
        "dropped": dict(filtered["reason"].drop_nulls().value_counts().sort("reason").iter_rows()),
        "by_class": {label: one_against_rest(label) for label in classes},
        "by_language": {
            language: overall if len(part) == len(counted) else alpha_of(part, level)
            for (language,), part in sorted(languages.items())
        },
        "confusion": confusion(classed) if classes and not question.is_set else {},
        "human": human_score(trials) if trials is not None and has_classes else None,
        "raters": rater_statistics(_numbered(without_raters(votes, rules.exclude_raters, source), question), question),
    }
    return statistics, trials


def _numbered(votes: pl.DataFrame, question: Question) -> pl.DataFrame:
    return with_numbers(votes, question, "a vote") if question.on_a_scale else votes


def _as_classes(votes: pl.DataFrame, question: Question) -> pl.DataFrame:
    if question.level == "interval" and not question.bins:
        return votes.clear()
    return votes.with_columns(value=as_label(pl.col("number"), question)) if "number" in votes.columns else votes
