"""Make every task's items, and the ledger of all that is left out."""

import polars as pl

from curation.agreement.scales import require_one_scale
from curation.core import tables
from curation.core.errors import InputError
from curation.core.workspace.manifest import SourceEntry, Task
from curation.tasks.exclusions import USABLE, rule_out
from curation.tasks.ids import item_ids
from curation.tasks.pools import ScreenedClips
from curation.tasks.prompts import with_prompts
from curation.tasks.selection import select, select_with_reserve
from curation.tasks.shortlist import require_reserve
from curation.tasks.splits import divided_as_a_whole, require_parts


def task_rows(screened: ScreenedClips, name: str, task: Task, pool: pl.DataFrame) -> pl.DataFrame:
    """A row for every clip of the task's sources: an item, or the reason why not."""
    rows = select(screened.workspace, name, task, pool)
    rows = require_reserve(rows, screened.workspace.settings.shortlist.reserve, screened.place(name))
    entries = {source: task.entry(source) for source in task.entries}
    _require_items(rows, screened.place(name))
    if any(entry.numeric for entry in entries.values()):
        require_one_scale(rows.filter(USABLE), screened.place(name))
    require_parts(rows.filter(USABLE), entries.values(), screened.place(name))
    return pl.concat(_as_items(rows.filter(source=source), name, task, entry) for source, entry in entries.items())


def shortlisted(screened: ScreenedClips, reserve: float) -> pl.DataFrame:
    """The clips that some task would take, or give as a reply, if every quota were larger by the share `reserve`."""
    tasks = screened.answered(screened.workspace.tasks)  # a question that nobody has answered is for `split` to report
    wanted = [screened.clips.filter("withdrawn").select(tables.CLIP)]  # or their copies could not be found
    undivided = pl.col("source").is_in(divided_as_a_whole(tasks))
    for name, pool in screened.pools(tasks).items():
        wanted.append(tables.clips_in(select_with_reserve(screened.workspace, name, tasks[name], pool, reserve)))
        wanted.append(tables.clips_in(pool.filter(USABLE, undivided)))
    return pl.concat(wanted)


def items_and_ledger(tasks: list[pl.DataFrame], outcomes: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    items = pl.concat(tables.ITEMS.conform(rows.filter(USABLE)) for rows in tasks)
    playable = outcomes.filter(pl.col("stage").fill_null("filter") == "filter", ~pl.col("withdrawn"))
    items = items.join(
        playable.select("source", answer_clip="clip_id", plays=True), on=["source", "answer_clip"], how="left"
    )
    items = items.with_columns(answer_clip=pl.when("plays").then("answer_clip"))
    return items, _ledger(pl.concat(tables.LEDGER.conform(rows.filter(~USABLE)) for rows in tasks), items, outcomes)


def _as_items(rows: pl.DataFrame, name: str, task: Task, entry: SourceEntry) -> pl.DataFrame:
    rows = rows.with_columns(task=pl.lit(name))
    chosen = with_prompts(rows.filter(USABLE), task, entry)
    variant = pl.lit(entry.variant and entry.variant.model_dump_json(exclude_defaults=True), pl.String)
    return pl.concat([chosen.with_columns(item_ids(chosen), variant=variant), rows.filter(~USABLE)], how="diagonal")


def _require_items(rows: pl.DataFrame, where: str) -> None:
    if not rows.select(USABLE.any()).item():
        reasons = rows.group_by("reason").agg(pl.len(), pl.min("detail")).sort("len", "reason", descending=True)
        listed = "; ".join(
            f"{count:,} {reason} (such as: {detail})" for reason, count, detail in reasons.head(4).rows()
        )
        raise InputError(f"{where}: no clip qualifies. Left out: {listed}. Fix these, or remove the task.")


def _ledger(by_task: pl.DataFrame, items: pl.DataFrame, outcomes: pl.DataFrame) -> pl.DataFrame:
    """One row with no task where an earlier stage rules a clip out of them all; else a row for each task."""
    replies = items.select("source", clip_id="answer_clip").drop_nulls()
    released = tables.clips_in(items).with_columns(released=pl.lit(True))
    same_everywhere = (pl.struct("stage", "reason").n_unique().over(tables.CLIP) == 1) & (pl.col("stage") != "split")
    general = same_everywhere & pl.col("released").is_null()
    rows = by_task.join(replies, on=tables.CLIP, how="anti", maintain_order="left")
    rows = rows.join(released, on=tables.CLIP, how="left", maintain_order="left")
    rows = rows.with_columns(task=pl.when(~general).then("task")).unique([*tables.CLIP, "task"], keep="first")
    untouched = outcomes.join(rows, on=tables.CLIP, how="anti").join(released, on=tables.CLIP, how="anti")
    untouched = rule_out(untouched, USABLE, "split", "no_task", "no task draws from this source")
    return pl.concat([tables.LEDGER.conform(rows), tables.LEDGER.conform(untouched)])
