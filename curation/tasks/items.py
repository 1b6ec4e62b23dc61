"""Make every task's items, and the ledger of all that is left out."""

import polars as pl

from curation.core import tables
from curation.core.digests import digest
from curation.core.errors import InputError, counted
from curation.core.progress import say
from curation.io.user_files import column_name
from curation.screening.withdrawal import REDACTIONS, redact
from curation.tasks.candidates import candidates
from curation.tasks.exclusions import USABLE, rule_out
from curation.tasks.previous import PreviousVersion, guard_test_clips, pinned_splits, with_history
from curation.tasks.prompts import with_prompts
from curation.tasks.selection import apply_quota, drop_copies
from curation.tasks.shortlist import presume_sound, require_reserve
from curation.tasks.splits import assign_splits, group_of, join_copies
from curation.workspace.layout import Workspace
from curation.workspace.manifest import SourceEntry, Task


def task_rows(
    workspace: Workspace,
    ready: dict[str, Task],
    clips: pl.DataFrame,
    answers: pl.DataFrame,
    redactions: pl.DataFrame,
    previous: PreviousVersion | None,
) -> dict[str, pl.DataFrame]:
    """For each task, a row for every clip of its sources: an item, or the reason why not. `clips` have outcomes."""
    asked = set(answers.select("source", "question").unique().iter_rows())
    tasks = {}
    for name, task in ready.items():
        entries = {source: task.entry(source) for source in task.entries}
        wanted = {(source, column_name(question)) for source, entry in entries.items() for question in entry.questions}
        if task.select == "given" and not wanted & asked:
            say(f"{name} is left out: the download holds none of its questions.")
            continue
        rows = _select(workspace, name, entries, with_history(clips, name, previous), answers, redactions)
        rows = require_reserve(rows, workspace.settings.shortlist.reserve, _place(workspace, name))
        tasks[name] = pl.concat(_as_items(rows.filter(source=source), name, task, d) for source, d in entries.items())
        _require_items(tasks[name], list(entries.values()), _place(workspace, name))
    if not tasks:
        raise InputError(f"{workspace.manifest_file}: the sources hold none of the tasks' questions. Check `question`.")
    return tasks


def shortlisted(
    workspace: Workspace, clips: pl.DataFrame, answers: pl.DataFrame, previous: PreviousVersion | None, reserve: float
) -> pl.DataFrame:
    """The clips that some task would take, or give as a reply, if every quota were larger by the share `reserve`."""
    asked = set(answers.select("source", "question").unique().iter_rows())
    wanted = [clips.filter("withdrawn").select(tables.CLIP)]  # or their copies could not be found
    for name, task in workspace.tasks.items():
        # A question that nobody has answered is for `split` to report.
        entries = {
            source: entry
            for source in task.entries
            for entry in [task.entry(source)]
            if all((source, column_name(question)) in asked for question in entry.questions)
        }
        if entries:
            rows = _select(
                workspace, name, entries, with_history(clips, name, previous), answers, REDACTIONS.of(), reserve
            )
            wanted.append(tables.clips_in(rows.filter(USABLE)))
    return pl.concat(wanted)


def items_and_ledger(tasks: list[pl.DataFrame], outcomes: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    items = pl.concat(tables.ITEMS.conform(rows.filter(USABLE)) for rows in tasks)
    playable = outcomes.filter(pl.col("stage").fill_null("filter") == "filter", ~pl.col("withdrawn"))
    items = items.join(
        playable.select("source", answer_clip="clip_id", plays=True), on=["source", "answer_clip"], how="left"
    )
    items = items.with_columns(answer_clip=pl.when("plays").then("answer_clip"))
    return items, _ledger(pl.concat(tables.LEDGER.conform(rows.filter(~USABLE)) for rows in tasks), items, outcomes)


def _place(workspace: Workspace, task: str) -> str:
    return f"{workspace.manifest_file}, tasks.{task}"


def _select(
    workspace: Workspace,
    name: str,
    entries: dict[str, SourceEntry],
    clips: pl.DataFrame,
    answers: pl.DataFrame,
    redactions: pl.DataFrame,
    reserve: float = 0,
) -> pl.DataFrame:
    seed, task, where = workspace.settings.seed, workspace.tasks[name], _place(workspace, name)
    group_by = {source: spec.group_by for source, spec in workspace.sources.items()}
    group_by |= {source: entry.group_by for source, entry in entries.items() if entry.group_by}
    groups = pl.coalesce(pl.when(pl.col("source") == source).then(group_of(by)) for source, by in group_by.items())
    clips = join_copies(presume_sound(clips).with_columns(group=groups, own_group=groups))

    drawn = []
    for source, entry in entries.items():
        own = clips.filter(source=source)
        rows = candidates(own, answers.filter(source=source), task, entry, f"{where}.from.{source}")
        rows = redact(rows, redactions)
        rows = rule_out(
            rows, pl.col("lost_reply"), "filter", "reply_withdrawn", pl.format("its answer is {}", "answer_clip")
        )
        if "{text}" in (entry.prompt or ""):
            unquotable = pl.col("text").is_null() & (pl.col("prompt").is_null() | (not task.authors_prompt))
            rows = rule_out(rows, unquotable, "split", "no_corpus_text", "the prompt quotes {text}")
        drawn.append(guard_test_clips(_with_splits(rows, own, entry, seed)))
    rows = _with_remaining_names(pl.concat(drawn, how="diagonal_relaxed"), clips)
    if task.select == "gated" and workspace.gates.clip["duplicate"].action == "drop":
        rows = drop_copies(rows)
    return pl.concat(
        apply_quota(rows.filter(source=source), entry.items, task.balance, seed, name, source, reserve=reserve)
        for source, entry in entries.items()
    )


def _with_remaining_names(rows: pl.DataFrame, clips: pl.DataFrame) -> pl.DataFrame:
    """Merged groups bear one member's name, which must not be a withdrawn one's. The splits are settled by now."""
    names = clips.filter(~pl.col("withdrawn")).group_by("group").agg(pl.min("own_group"))
    return rows.with_columns(pl.col("group").replace(names["group"], names["own_group"]))


def _with_splits(rows: pl.DataFrame, clips: pl.DataFrame, entry: SourceEntry, seed: int) -> pl.DataFrame:
    if entry.splits is None:
        return rule_out(rows, pl.col("split").is_null(), "split", "no_official_split", "`splits` is official")
    # Over all of the source's groups, not just this task's, so that tasks agree on who is in test.
    groups = pl.concat([rows.filter(USABLE)["group"], clips.filter(USABLE)["group"]]).unique()
    splits = assign_splits(
        groups, {str(split): share for split, share in entry.splits.items()}, seed, pinned_splits(clips, entry.splits)
    )
    return rows.with_columns(split=pl.col("group").replace_strict(splits, default=None, return_dtype=pl.String))


def _as_items(rows: pl.DataFrame, name: str, task: Task, entry: SourceEntry) -> pl.DataFrame:
    chosen = with_prompts(rows.filter(USABLE), task, entry)
    chosen = chosen.with_columns(
        # Opaque, because many corpora put the label in a clip's name.
        id=pl.Series([digest(name, *clip)[:16] for clip in chosen.select(tables.CLIP).iter_rows()], dtype=pl.String),
        variant=pl.lit(entry.variant and entry.variant.model_dump_json(exclude_defaults=True), pl.String),
    )
    return pl.concat([chosen, rows.filter(~USABLE)], how="diagonal").with_columns(task=pl.lit(name))


def _require_items(rows: pl.DataFrame, entries: list[SourceEntry], where: str) -> None:
    chosen = rows.filter(USABLE)
    if chosen.is_empty():
        reasons = rows.group_by("reason").agg(pl.len(), pl.min("detail")).sort("len", "reason", descending=True)
        listed = "; ".join(
            f"{count:,} {reason} (such as: {detail})" for reason, count, detail in reasons.head(4).rows()
        )
        raise InputError(f"{where}: no clip qualifies. Left out: {listed}. Mend these, or remove the task.")
    if empty := sorted({split for entry in entries for split in entry.splits or {}} - set(chosen["split"])):
        raise InputError(
            f"{where}: the split '{empty[0]}' comes out empty. The task's {len(chosen):,} items form "
            f"{counted(chosen['group'].n_unique(), 'group')}, and a group stays on one side. Add clips, choose a finer "
            "`group_by`, or change `splits` or the `seed`."
        )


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
