"""How each rater compares with the others on the same clips."""

from collections.abc import Iterable

import polars as pl

from curation.agreement.ballots import JOINER
from curation.agreement.consensus import jaccard
from curation.agreement.scales import scale_width
from curation.agreement.ticks import TICKS, by_tick, has_shared
from curation.agreement.units import Votes, in_parts, tally
from curation.core.tables import Row
from curation.core.workspace.sources import Question

MIN_ANSWERS = 10
_FAR_BELOW = 0.2  # agreement under the median rater's
_BIASED = 0.2  # more of a rater's answers than of the others'; on a scale, half as much of its width
_COUNT = pl.col("count")


def rater_statistics(votes: pl.DataFrame, question: Question) -> list[Row]:
    """For each named rater: answers, agreement with the others, the strongest bias, and what to look into."""
    if votes["rater"].null_count() == len(votes):
        return []
    compared = map(_with_others, in_parts(votes))
    scaled = question.on_a_scale
    measures = _on_scale(compared, scale_width(votes, question)) if scaled else _on_labels(compared, question.is_set)
    table = votes["rater"].drop_nulls().value_counts(name="answers").join(measures, on="rater", how="left")
    enough, agreement = pl.col("answers") >= MIN_ANSWERS, pl.col("agreement")
    flags = {
        "too few answers": ~enough,
        "far from the others": enough & (agreement < agreement.filter(enough).median() - _FAR_BELOW),
        # With few answers, chance alone leans that far.
        "biased": enough & (pl.col("bias") > pl.max_horizontal(_BIASED, 1.5 / pl.col("answers").sqrt()) / (1 + scaled)),
    }
    flagged = pl.concat_list(
        pl.when(condition).then(pl.lit(flag)) for flag, condition in flags.items()
    ).list.drop_nulls()
    return (
        table.with_columns(pl.col("agreement", "bias").round(4), flags=flagged)
        .sort("agreement", "rater", nulls_last=True)
        .to_dicts()
    )


def rater_codes(votes: Votes, source: str) -> dict[str, str]:
    """The code of each of a source's raters: their place in the order of the names.

    A digest would not hide a name, as anyone could try names until one fits.
    """
    names = votes.lazy().filter(source=source).select("rater").drop_nulls().unique().collect()["rater"].sort()
    return {name: f"rater #{place}" for place, name in enumerate(names, start=1)}


def with_codes(statistics: Row, votes: Votes) -> Row:
    """A panel's statistics with codes in place of its raters' names. What a build writes may go to a remote."""
    codes = rater_codes(votes, statistics["source"])
    return statistics | {"raters": [rater | {"rater": codes[rater["rater"]]} for rater in statistics["raters"]]}


def _with_others(votes: pl.DataFrame) -> pl.DataFrame:
    return votes.with_columns(others=_COUNT.sum().over("clip_id") - 1).filter(pl.col("others") > 0)


def _on_scale(parts: Iterable[pl.DataFrame], width: float) -> pl.DataFrame:
    number = pl.col("number")
    offset = (number - ((number * _COUNT).sum().over("clip_id") - number) / pl.col("others")) / width
    raters = (
        pl.concat(votes.select("rater", offset=offset) for votes in parts)
        .group_by("rater")
        .agg(agreement=1 - pl.col("offset").abs().mean(), lean=pl.mean("offset"))
    )
    toward = pl.when(pl.col("lean") > 0).then(pl.lit("higher values")).otherwise(pl.lit("lower values"))
    return raters.select("rater", "agreement", toward=toward, bias=pl.col("lean").abs())


def _on_labels(parts: Iterable[pl.DataFrame], several: bool) -> pl.DataFrame:
    agreements, excesses = map(pl.concat, zip(*(_label_sums(votes, several) for votes in parts), strict=True))
    excess = excesses.group_by("rater", "value").agg(pl.sum("excess").round(6))
    strongest = excess.sort("excess", "value").unique("rater", keep="last")
    raters = agreements.group_by("rater").sum().join(strongest, on="rater")
    compared = pl.col("compared")
    return raters.select("rater", pl.col("agreement") / compared, toward="value", bias=pl.col("excess") / compared)


def _label_sums(votes: pl.DataFrame, several: bool) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Each rater's agreement summed over clips; and how much more often than the others they gave each label."""
    own, value = pl.col("own"), pl.col("value")
    # Of two votes: how alike they are, how alike the first is to itself, and how much of it goes to a label.
    if several:
        labels, counts = value.str.split(JOINER), tally(votes).with_columns(value.str.split(JOINER))
        alike, itself, chose = jaccard("own", "value"), pl.lit(1), own.list.contains(value)
    elif has_shared(votes["value"]):
        labels, counts = value.str.split(TICKS), tally(by_tick(votes))
        itself = 1 / own.list.len()
        alike = chose = own.list.contains(value) * itself
    else:
        labels, counts = value, tally(votes)
        alike, itself, chose = own == value, pl.lit(1), own == value
    met = votes.drop_nulls("rater").select("clip_id", "rater", "others", own=labels).join(counts, on="clip_id")
    # Every sum over a clip's votes holds the rater's own once.
    agreement = (
        met.with_columns(alike=alike, itself=itself)
        .group_by("rater", "clip_id")
        .agg(agreement=((pl.col("alike") * _COUNT).sum() - pl.first("itself")) / pl.first("others"))
        .group_by("rater")
        .agg(pl.sum("agreement"), compared=pl.len())
    )
    ticks = (
        (met.explode("value") if several else met)
        .with_columns(chose=chose)
        .group_by("rater", "clip_id", "value")
        .agg(_COUNT.sum(), pl.first("chose", "others"))
    )
    excess = ticks.group_by("rater", "value").agg(
        excess=(pl.col("chose") - (_COUNT - pl.col("chose")) / pl.col("others")).sum()
    )
    return agreement, excess


def confusion(votes: pl.DataFrame) -> dict[str, dict[str, float]]:
    """When one rater gives a label, the share of the other raters of that clip who give each label."""
    partners = pl.col("count_right") - (pl.col("value") == pl.col("value_right"))
    pair, weight = ["value", "value_right"], (_COUNT * partners / pl.col("others")).sum()
    parts = (_with_others(tally(part)) for part in in_parts(votes))
    pairs = pl.concat(part.join(part, on="clip_id").group_by(pair).agg(weight=weight) for part in parts)
    pairs = by_tick(by_tick(pairs, "weight"), "weight", "value_right").group_by(pair).sum()
    shares: dict[str, dict[str, float]] = {}
    for label, other, share in (
        pairs.with_columns(pl.col("weight") / pl.sum("weight").over("value")).sort("value", "value_right").iter_rows()
    ):
        shares.setdefault(label, {})[other] = round(share, 4)
    return shares
