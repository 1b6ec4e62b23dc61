"""Choose among a task's usable clips. Quotas fill in seeded order, so a new clip displaces at most one other."""

import math
from typing import cast

import polars as pl

from curation.core import tables
from curation.core.digests import seeded_rank
from curation.core.tables import QUALIFIED
from curation.tasks.exclusions import USABLE, rule_out

CONFLICT = "duplicate_other_label"


def apply_quota(
    rows: pl.DataFrame, quota: int | None, balance: bool, *seed: object, reserve: float = 0
) -> pl.DataFrame:
    """With `balance`, classes take turns until the quota is full or, without a quota, until the rarest runs out.

    `reserve` is the share by which to choose more than that.
    """
    if quota is None and not balance:
        return rows
    usable = rows.filter(USABLE).select("clip_id", new=~pl.col("was_item"), label=pl.col("answer").list.join(";"))
    order = pl.Series([seeded_rank(*seed, clip_id) for clip_id in usable["clip_id"]], dtype=pl.Float64)
    usable = usable.with_columns(order=order).sort("new", "order")
    usable = usable.with_columns(turn=pl.int_range(pl.len()).over("label") if balance else 0).sort(
        "new", "turn", "order"
    )
    if quota is None:
        rarest = usable["label"].value_counts()["count"].min() or 0
        chosen = usable.filter(pl.col("turn") < _with_reserve(cast(int, rarest), reserve))
        reason, detail = "class_balance", f"the rarest class has {rarest!s}"
    else:
        chosen = usable.head(_with_reserve(quota, reserve))
        reason, detail = "over_quota", f"{quota} of {len(usable)} were chosen"
    return rule_out(rows, USABLE & ~pl.col("clip_id").is_in(chosen["clip_id"].implode()), "split", reason, detail)


def _with_reserve(count: int, reserve: float) -> int:
    return count + math.ceil(round(count * reserve, 6))


def drop_copies(rows: pl.DataFrame) -> pl.DataFrame:
    """Of a task's copies of one clip, keep the previous version's, else the longest, and any that the curator keeps."""
    copies = rows.filter(USABLE & pl.col("copy_of").is_not_null())
    best = copies.sort(~pl.col("was_item"), -pl.col("duration").round(1), *tables.CLIP).unique("copy_of", keep="first")
    rows = rows.join(best.select("copy_of", original=QUALIFIED, its_answer="answer"), on="copy_of", how="left")
    spare = USABLE & (pl.col("original") != QUALIFIED) & ~pl.col("kept")
    labels = [pl.col(name).list.join(", ") for name in ("its_answer", "answer")]
    conflict = pl.format("the same as {}, which is labelled {} and not {}", "original", *labels)
    rows = rule_out(rows, spare & (pl.col("answer") != pl.col("its_answer")), "filter", CONFLICT, conflict)
    return rule_out(rows, spare, "filter", "duplicate", pl.format("the same as {}", "original")).drop(
        "original", "its_answer"
    )
