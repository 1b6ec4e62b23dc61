"""Count a clip's votes again under a task's labels, so that all of an item's columns tell one story."""

from collections.abc import Mapping

import polars as pl

from curation.agreement.ballots import JOINER
from curation.agreement.consensus import with_difficulty
from curation.agreement.thresholds import BESIDE_FEW_VOTES, VOTES_IN_WORDS
from curation.agreement.ticks import TICKS, has_shared, renamed
from curation.tasks.exclusions import rule_out
from curation.tasks.screening.decided_labels import CURATOR

OUTVOTED = "outvoted"
_LABEL, _COUNT, _SHARE = pl.col("label"), pl.col("count"), pl.col("share")
_SETS = pl.col("measure").is_in(["overlap", "words"])


def recount(rows: pl.DataFrame, names: Mapping[str, str]) -> pl.DataFrame:
    """`rows` have the task's `answer` and `choices`, and the corpus's labels in their votes.

    A label that `names` lacks is not the task's: its votes keep their name, and count against the answer.
    """
    votes = _entries(rows, "votes")
    votes = votes.with_columns(_LABEL.replace({vote: renamed(vote, names) for vote in votes["label"].unique()}))
    rows = _with_list(rows, "votes", votes, _COUNT.sum())
    return _without_outvoted(_with_shares(rows, votes, names))


def released_votes(rows: pl.DataFrame) -> pl.DataFrame:
    """For a set of labels, how many raters ticked each. A shared vote stays one entry, such as `angry;sad`."""
    votes = _entries(rows, "votes", "measure")
    if not has_shared(votes["label"]):
        return rows
    whole = pl.concat_list(_LABEL.str.replace_all(TICKS, JOINER, literal=True))
    listed = votes.with_columns(label=pl.when(_SETS).then(_LABEL.str.split(TICKS)).otherwise(whole)).explode("label")
    return _with_list(rows, "votes", listed, _COUNT.sum())


def _with_shares(rows: pl.DataFrame, votes: pl.DataFrame, names: Mapping[str, str]) -> pl.DataFrame:
    """`soft_label`, `agreement` and `difficulty` from the renamed votes."""
    votes = votes.join(rows.select("clip_id", "answer", "choices", "raters", "measure"), on="clip_id")
    votes = votes.with_columns(_LABEL.str.split(TICKS), part=_COUNT / pl.col("raters"))
    shared_by = pl.when(_SETS).then(1).otherwise(_LABEL.list.len())
    by_model = pl.col("measure") == "probability"
    counted = votes.filter(~by_model).select("clip_id", "label", share=pl.col("part") / shared_by).explode("label")
    believed = _entries(rows.filter(by_model), "soft_label").with_columns(_LABEL.replace(names))
    rows = _with_list(rows, "soft_label", pl.concat([counted, believed]), _SHARE.sum().round(4).clip(0, 1))

    offered = _LABEL.list.set_intersection("choices")
    compared = pl.when(_SETS).then(offered.list.set_union("answer").list.len()).otherwise(shared_by)
    overlap = (_LABEL.list.set_intersection("answer").list.len() / compared).fill_nan(0)
    # On a scale, agreement is a matter of the numbers, which no map changes.
    on_labels = votes.filter(pl.col("measure").is_in(["share", "probability", "overlap"]))
    agreement = on_labels.select("clip_id", part=overlap * pl.col("part")).group_by("clip_id").agg(pl.sum("part"))
    known = pl.when(pl.col("agreement").is_not_null()).then(pl.coalesce("part", "agreement"))
    return with_difficulty(rows.join(agreement, on="clip_id", how="left").with_columns(agreement=known).drop("part"))


def _without_outvoted(rows: pl.DataFrame) -> pl.DataFrame:
    """Rule out an answer when another label has as much of the soft label."""
    rows = rows.with_columns(own=BESIDE_FEW_VOTES)
    # A scale's centre need not lie in the fullest bin, and the curator may overrule any votes.
    by_count = pl.col("own") | ~pl.col("measure").is_in(["spread", "sides"])
    doubted = rows.filter(by_count, pl.col("label_origin") != CURATOR)
    shares = _entries(doubted, "soft_label", "answer", "choices", "measure")
    chosen = pl.col("answer").list.contains(_LABEL)
    # In a set, a label that the task drops competes with no other.
    rival = ~chosen & (~_SETS | pl.col("choices").list.contains(_LABEL))
    outvoted = (
        shares.select("clip_id", chosen=pl.when(chosen).then(_SHARE), rival=pl.when(rival).then(_SHARE))
        .group_by("clip_id")
        .agg(outvoted=pl.max("rival") >= pl.min("chosen").fill_null(0))
    )
    rows = rows.join(outvoted, on="clip_id", how="left")
    fails = pl.col("outvoted") & (pl.col("answer").list.len() > 0)
    answer = pl.col("answer").list.join(", ")
    against = pl.format("the corpus says {}, and too few raters say otherwise ({})", answer, VOTES_IN_WORDS)
    rows = rule_out(rows, fails & pl.col("own"), "filter", "too_few_raters", against)
    after = pl.format("{} does not lead after the map ({}); `merge_votes` counts them so", answer, VOTES_IN_WORDS)
    return rule_out(rows, fails, "filter", OUTVOTED, after).drop("own", "outvoted")


def _entries(rows: pl.DataFrame, column: str, *beside: str) -> pl.DataFrame:
    """A row for each entry of a list of labels with their amounts."""
    return rows.select("clip_id", column, *beside).drop_nulls(column).explode(column).unnest(column).drop_nulls("label")


def _with_list(rows: pl.DataFrame, column: str, entries: pl.DataFrame, amount: pl.Expr) -> pl.DataFrame:
    """The entries as such a list again, with each label once and the largest first."""
    lists = (
        entries.group_by("clip_id", "label")
        .agg(amount)
        .sort(pl.last(), "label", descending=[True, False])
        .group_by("clip_id")
        .agg(pl.struct(pl.all().exclude("clip_id")).alias(column))
    )
    return rows.drop(column).join(lists, on="clip_id", how="left")
