"""Choose among a task's usable clips. Quotas fill in seeded order, so a new clip displaces at most one other."""

import math

import polars as pl

from curation.core import tables
from curation.core.digests import seeded_rank
from curation.core.tables import QUALIFIED
from curation.core.workspace.layout import Workspace
from curation.core.workspace.manifest import Task
from curation.tasks.exclusions import USABLE, rule_out
from curation.tasks.strata import stratified_turns

CONFLICT = "duplicate_other_label"


def select(workspace: Workspace, name: str, task: Task, pool: pl.DataFrame, reserve: float = 0) -> pl.DataFrame:
    """The pool, with a reason on each clip that is not chosen. `reserve` is the share by which quotas are raised."""
    seed = workspace.settings.seed
    if task.select == "gated" and workspace.clip_gates["duplicate"].action == "drop":
        pool = drop_copies(pool)
    if task.without_shortcuts:
        from curation.tasks.shortcuts.choice import without_shortcuts  # scipy is slow to import

        return without_shortcuts(pool, task, seed, name)
    return pl.concat(
        _apply_quota(pool.filter(source=source), entry.items, task, (seed, name, source), reserve)
        for source, entry in task.entries.items()
    )


def select_with_reserve(
    workspace: Workspace, name: str, task: Task, pool: pl.DataFrame, reserve: float
) -> pl.DataFrame:
    """The clips that the task would take, and those next in line."""
    if not task.without_shortcuts:
        return select(workspace, name, task, pool, reserve).filter(USABLE)
    if {*task.without_shortcuts} != {"constant"}:
        return pool.filter(USABLE)  # these guessers learn from every candidate
    from curation.tasks.shortcuts.choice import in_turns

    chosen = select(workspace, name, task, pool).filter(USABLE).select(*tables.CLIP, chosen=True)
    line = in_turns(pool, task, workspace.settings.seed, name).join(chosen, on=tables.CLIP, how="left")
    reached = (pl.col("turn").filter("chosen").max() + 1).fill_null(1).over("source", "label")
    return line.filter(pl.col("turn") < (reached * (1 + reserve)).round(6))


def _apply_quota(
    rows: pl.DataFrame, quota: int | None, task: Task, seed: tuple[object, ...], reserve: float
) -> pl.DataFrame:
    """With `balance`, classes take turns until the quota is full or, without a quota, until the rarest runs out."""
    if quota is None and not task.balance:
        return rows
    usable = rows.filter(USABLE).select(
        "clip_id", "part", "part_share", new=~pl.col("was_item"), label=pl.col("answer").list.join(";")
    )
    order = pl.Series([seeded_rank(*seed, clip_id) for clip_id in usable["clip_id"]], dtype=pl.Float64)
    usable = usable.with_columns(order=order).sort("new", "order")
    if quota is None:
        return _cut_to_rarest(rows, usable if task.stratify else usable.with_columns(part=pl.lit("")), reserve)
    if task.stratify:
        usable = stratified_turns(usable, task.balance)
    else:
        usable = usable.with_columns(turn=pl.int_range(pl.len()).over("label") if task.balance else 0)
    chosen = usable.sort("new", "turn", "order").head(_with_reserve(quota, reserve))["clip_id"]
    left = USABLE & ~pl.col("clip_id").is_in(chosen.implode())
    return rule_out(rows, left, "split", "over_quota", f"{quota} of {len(usable)} were chosen")


def _cut_to_rarest(rows: pl.DataFrame, usable: pl.DataFrame, reserve: float) -> pl.DataFrame:
    for _, part in usable.group_by("part"):
        rarest = min(part["label"].value_counts()["count"])
        spare = part.filter(pl.int_range(pl.len()).over("label") >= _with_reserve(rarest, reserve))["clip_id"]
        left = pl.col("clip_id").is_in(spare.implode())
        rows = rule_out(rows, left, "split", "class_balance", f"the rarest class has {rarest}")
    return rows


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
