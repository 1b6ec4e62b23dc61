"""Fill a quota in seeded order, so that adding a clip displaces at most one other."""

import polars as pl

from curation.digests import draw
from curation.tasks.candidates import rule_out


def apply_quota(rows: pl.DataFrame, quota: int | None, balance: bool, *seed: object) -> pl.DataFrame:
    """With `balance`, classes take turns until the quota is full or, without a quota, until the rarest runs out."""
    if quota is None and not balance:
        return rows
    usable = rows.filter(pl.col("reason").is_null()).select("clip_id", label=pl.col("answer").list.join(";"))
    order = pl.Series([draw(*seed, clip_id) for clip_id in usable["clip_id"]], dtype=pl.Float64)
    usable = usable.with_columns(order=order).sort("order")
    usable = usable.with_columns(turn=pl.int_range(pl.len()).over("label") if balance else 0).sort("turn", "order")
    if quota is None:
        rarest = usable["label"].value_counts()["count"].min() or 0
        chosen, reason, detail = (
            usable.filter(pl.col("turn") < rarest),
            "class_balance",
            f"the rarest class has {rarest!s}",
        )
    else:
        chosen, reason, detail = usable.head(quota), "over_quota", f"{quota} of {len(usable)} were chosen"
    return rule_out(
        rows,
        pl.col("reason").is_null() & ~pl.col("clip_id").is_in(chosen["clip_id"].implode()),
        "split",
        reason,
        detail,
    )
