"""Make every task's items, and the ledger of all that is left out."""

import polars as pl

from curation import tables
from curation.digests import digest
from curation.errors import InputError
from curation.tasks.candidates import candidates, rule_out
from curation.tasks.label_maps import map_labels
from curation.tasks.prompts import default_prompt, fill_prompt
from curation.tasks.selection import apply_quota
from curation.tasks.splits import assign_splits, group_of, join_copies
from curation.workspace.layout import Workspace
from curation.workspace.manifest import Draw, Task

_USABLE = pl.col("reason").is_null()


def make_items(
    workspace: Workspace, clips: pl.DataFrame, verdicts: pl.DataFrame, answers: pl.DataFrame
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The items and the ledger."""
    judged = clips.join(verdicts, on=tables.CLIP)
    items, left_out = [], []
    for name, task in workspace.tasks.items():
        rows = _task_rows(workspace, name, task, judged, answers)
        items.append(tables.ITEMS.conform(rows.filter(_USABLE)))
        left_out.append(tables.LEDGER.conform(rows.filter(~_USABLE)))
    made = pl.concat(items)
    return made, _ledger(pl.concat(left_out), made, verdicts)


def _task_rows(workspace: Workspace, name: str, task: Task, clips: pl.DataFrame, answers: pl.DataFrame) -> pl.DataFrame:
    seed = workspace.settings.seed
    draws = {source: task.draw(source) for source in task.draws}
    group_by = {source: spec.group_by for source, spec in workspace.sources.items()}
    group_by |= {source: draw.group_by for source, draw in draws.items() if draw.group_by}
    groups = pl.coalesce(pl.when(pl.col("source") == source).then(group_of(by)) for source, by in group_by.items())
    clips = join_copies(clips.with_columns(group=groups))

    parts = []
    for source, draw in draws.items():
        where = f"{workspace.manifest_file}, tasks.{name}.from.{source}"
        mine = pl.col("source") == source
        rows = candidates(clips.filter(mine), answers.filter(mine), task, draw, where)
        if draw.labels:
            rows = map_labels(rows, draw, where)
        template = draw.prompt or default_prompt(task.kind, str(draw.question))
        if "{text}" in template:
            rows = rule_out(rows, pl.col("text").is_null(), "split", "no_corpus_text", "the prompt quotes {text}")
        if draw.splits is None:
            rows = rule_out(rows, pl.col("split").is_null(), "split", "no_official_split", "`splits` is official")
        else:
            # Over all of the source's groups, not just this task's, so that tasks agree on who is in test.
            everyone = rows.filter(_USABLE).select("group").vstack(clips.filter(mine & _USABLE).select("group"))
            splits = assign_splits(everyone["group"].unique(), {str(k): v for k, v in draw.splits.items()}, seed)
            rows = rows.with_columns(split=pl.col("group").replace_strict(splits, default=None, return_dtype=pl.String))
        rows = apply_quota(rows, draw.items, task.balance, seed, name, source)
        parts.append(_as_items(rows, name, draw, template))
    rows = pl.concat(parts, how="diagonal_relaxed")
    _require_items(rows, list(draws.values()), f"{workspace.manifest_file}, tasks.{name}")
    return rows


def _as_items(rows: pl.DataFrame, task: str, draw: Draw, template: str) -> pl.DataFrame:
    chosen = rows.filter(_USABLE)
    variant = draw.variant and draw.variant.model_dump_json(exclude_defaults=True)
    # Opaque, because many corpora put the label in a clip's name.
    ids = [digest(task, *clip)[:16] for clip in chosen.select(tables.CLIP).iter_rows()]
    shown = chosen.select("choices", "text", "context").iter_rows(named=True)
    chosen = chosen.with_columns(
        id=pl.Series(ids, dtype=pl.String),
        prompt=pl.Series([fill_prompt(template, row) for row in shown], dtype=pl.String),
        variant=pl.lit(variant, pl.String),
    )
    return pl.concat([chosen, rows.filter(~_USABLE)], how="diagonal").with_columns(task=pl.lit(task))


def _require_items(rows: pl.DataFrame, draws: list[Draw], where: str) -> None:
    chosen = rows.filter(_USABLE)
    if chosen.is_empty():
        reasons = rows.group_by("reason").agg(pl.len(), pl.col("detail").min()).sort("len", "reason", descending=True)
        listed = "; ".join(
            f"{count:,} {reason} (such as: {detail})" for reason, count, detail in reasons.head(4).iter_rows()
        )
        raise InputError(f"{where}: no clip qualifies. Left out: {listed}. Mend these, or remove the task.")
    if empty := sorted({split for draw in draws for split in draw.splits or {}} - set(chosen["split"])):
        raise InputError(
            f"{where}: the split '{empty[0]}' comes out empty. The task's {len(chosen):,} items form "
            f"{chosen['group'].n_unique():,} group(s), and a group stays on one side. Add clips, choose a finer "
            "`group_by`, or change `splits` or the `seed`."
        )


def _ledger(by_task: pl.DataFrame, items: pl.DataFrame, verdicts: pl.DataFrame) -> pl.DataFrame:
    """One row with no task where an earlier stage rules a clip out of them all; else a row for each task."""
    released = items.select(*tables.CLIP, released=pl.lit(True)).unique()
    same_everywhere = (pl.struct("stage", "reason").n_unique().over(tables.CLIP) == 1) & (pl.col("stage") != "split")
    general = same_everywhere & pl.col("released").is_null()
    rows = by_task.join(released, on=tables.CLIP, how="left", maintain_order="left")
    rows = rows.with_columns(task=pl.when(~general).then("task")).unique([*tables.CLIP, "task"], keep="first")
    untouched = verdicts.join(rows, on=tables.CLIP, how="anti").join(released, on=tables.CLIP, how="anti")
    untouched = rule_out(untouched, _USABLE, "split", "no_task", "no task draws from this source")
    return pl.concat([tables.LEDGER.conform(rows), tables.LEDGER.conform(untouched)])
