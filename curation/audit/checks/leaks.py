"""Does anything cross from one split or fold to another?"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations
from typing import Any

import polars as pl

from curation.audit.checks.integrity import uncompared
from curation.audit.evidence import Evidence
from curation.audit.finding import Edit, Fault, Outcome, Skipped, check, noted
from curation.core import tables
from curation.core.workspace.sources import sharing_media
from curation.evaluation.parts import PART

_ONE_SPLIT = Skipped("all items are in one split")
_IN_SOURCE = {name: pl.format("{}/{}", "source", name) for name in ("speaker", "dialogue", "episode")}
_GROUP_BY = {"speakers": "speaker", "dialogues": "dialogue", "source files": "recording"}
_COPIES = ("repeated items", "duplicated clips")
_READ = ["id", *tables.CLIP, "task", "split", "fold"]


@check(
    title="Groups or duplicates cross a split that the build made",
    advice="Give the tasks that share a source the same `splits` and `group_by`.",
    action="fail",
)
def leakage(evidence: Evidence, _: float) -> Outcome:
    return _leaks(evidence, official=False)


@check(
    title="Groups or duplicates cross a corpus's official split",
    advice="Keep the official split to compare with earlier work, or set shares in `splits` for a clean one.",
    fail_at=0.3,
)
def official_leakage(evidence: Evidence, _: float) -> Outcome:
    return _leaks(evidence, official=True)


@check(
    title="Splits share speakers, dialogues, episodes or files",
    advice="Only `group_by` is kept apart. Say so with your results, or group by what matters most.",
    harms="certainty",
)
def overlap(evidence: Evidence, _: float) -> Outcome:
    if not _is_divided(evidence.items):
        return _ONE_SPLIT
    keys = {f"{name}s": key for name, key in _IN_SOURCE.items()}
    shared = sharing_media(evidence.release.info.sources)
    keys["source files"] = pl.when(~pl.col("source").is_in(shared)).then(pl.col("media_sha256").str.head(12))
    pools = _pools(evidence, evidence.items)
    faults = [
        fault for pool in pools for things, key in keys.items() for fault in _crossings(evidence, pool, key, things)
    ]
    return [*faults, *_unnamed(evidence.items, pl.col("speaker").is_null(), "name no speaker")]


def _is_divided(items: pl.DataFrame) -> bool:
    return items["split"].n_unique() > 1 or items["fold"].count() > 0


def _pools(evidence: Evidence, items: pl.DataFrame) -> list[pl.DataFrame]:
    """A model that is trained on one task's training items is tested on the others, unless a task stands apart."""
    apart = [name for name, task in evidence.release.info.tasks.items() if task.own_protocol]
    return [items.filter(~pl.col("task").is_in(apart)), *(items.filter(task=name) for name in apart)]


def _unnamed(items: pl.DataFrame, lacks: pl.Expr, what: str) -> list[Skipped]:
    """A source that lies whole in one split or fold has nothing that could cross."""
    counts = items.group_by("source").agg(pl.len(), lacking=lacks.sum(), parts=PART.n_unique()).sort("source")
    return [
        Skipped(f"{lacking:,} of {total:,} items {what}", source)
        for source, total, lacking, parts in counts.rows()
        if lacking and parts > 1
    ]


def _leaks(evidence: Evidence, official: bool) -> Outcome:
    if not _is_divided(evidence.items):
        return _ONE_SPLIT
    kept = [f"{name}/{source}" for name, task in evidence.release.info.tasks.items() for source in task.official_splits]
    is_official = pl.format("{}/{}", "task", "source").is_in(kept)
    items = evidence.items.select(*_READ, "speaker", "group", "copy_of", official=is_official)
    keys = {"copy_of": "repeated items"} if evidence.is_table else {"group": "groups", "copy_of": "duplicated clips"}
    found: list[Fault | Skipped] = []
    for pool in _pools(evidence, items):
        for column, things in keys.items():
            # A leak is the corpus's own only where every item that takes part in it keeps the corpus's split.
            is_own = pl.when(pl.col(column).is_null()).then("official").otherwise(pl.col("official").all().over(column))
            found += _crossings(evidence, pool.filter(is_own == official), pl.col(column), things)
    if (concerned := items.filter(official=official)).is_empty():
        return [*found, Skipped("no task keeps an official split" if official else "every split is an official one")]
    if evidence.is_table:
        return [*found, *uncompared(evidence, evidence.untold_across)]
    # Groups of one clip or one file each cannot cross, whoever speaks in them.
    is_ungrouped = pl.col("speaker").is_null() & pl.col("group").str.contains(r"^[^/]+/(?:clip_id|recording)/")
    unseen = [replace(gap, is_minor=True) for gap in uncompared(evidence, "")]
    return [*found, *_unnamed(concerned, is_ungrouped, "name no speaker or dialogue"), *unseen]


def _crossings(evidence: Evidence, items: pl.DataFrame, key: pl.Expr, things: str) -> Iterator[Fault]:
    """Folds are compared within a task, since two tasks may number theirs differently."""
    keyed = items.select(*_READ, key=key).drop_nulls("key")
    present = set(keyed["split"].unique())
    order = [*(split for split in tables.SPLITS if split in present), *sorted(present - {*tables.SPLITS})]
    for earlier, later in combinations(order, 2):
        tested = keyed.filter(split=later)
        crossing = tested.join(keyed.filter(split=earlier), on="key", how="semi", maintain_order="left")
        if len(crossing):
            total, tasks = items.filter(split=later).height, items["task"].unique()
            text = (
                f"{crossing['key'].n_unique():,} of the {tested['key'].n_unique():,} {things} in {later} "
                f"are also in {earlier}, which touches {len(crossing):,} {later} items."
            )
            if things == "repeated items":
                text = f"{len(crossing):,} of the {total:,} {later} items are also in {earlier}."
            is_apart = len(tasks) == 1 < len(evidence.release.info.tasks)
            yield Fault(
                f"{tasks[0]}: {text}" if is_apart else text,
                noted(crossing, pl.format("{} is also in {}", "key", pl.lit(earlier))),
                touches=crossing["id"],
                edits=_one_way_to_split(evidence, crossing, things),
                level=_largest_share(crossing, items.filter(split=later)) if things in _COPIES else 0,
            )
    for (task,), folded in keyed.drop_nulls("fold").partition_by("task", as_dict=True).items():
        if len(crossing := folded.filter(pl.n_unique("fold").over("key") > 1)):
            yield Fault(
                f"{task}: {crossing['key'].n_unique():,} of the {folded['key'].n_unique():,} {things} are in more "
                f"than one fold, which touches {len(crossing):,} items.",
                noted(crossing, pl.format("{} is in more than one fold", "key")),
                touches=crossing["id"],
                edits=_one_way_to_split(evidence, crossing, things),
            )


def _largest_share(crossing: pl.DataFrame, tested: pl.DataFrame) -> float:
    """In any one task, so that the others cannot hide it."""
    return max(count / tested.filter(task=task).height for task, count in crossing["task"].value_counts().rows())


def _one_way_to_split(evidence: Evidence, crossing: pl.DataFrame, things: str) -> list[Edit]:
    """For each source concerned, all its tasks divide it as the most divided one does, but by whole groups."""
    if evidence.is_table or things == "episodes":  # which no `group_by` keeps apart
        return []
    info = evidence.release.info
    if any(info.tasks[name].own_protocol for name in crossing["task"].unique()):  # whose splits are its very point
        return []
    edit: Edit = {}
    for source in sorted(set(crossing["source"])):
        tasks = {
            name: task.definition
            for name, task in info.tasks.items()
            if source in task.questions and not task.own_protocol
        }
        model = max(tasks, key=lambda name: len(evidence.part_sizes[name]))
        keys = {"splits": _splits_like(evidence, model, source)}
        group_by = _GROUP_BY.get(things) or tasks[model]["from"][source].get("group_by")
        if group_by or any("group_by" in task["from"][source] for task in tasks.values()):
            keys["group_by"] = group_by
        for name, task in tasks.items():
            entry = task["from"][source]
            current = {"splits": entry.get("splits", task.get("splits")), "group_by": entry.get("group_by")}
            if changed := {key: value for key, value in keys.items() if value != current[key]}:
                edit.setdefault(name, {"from": {}})["from"][source] = changed
    return [edit]


def _splits_like(evidence: Evidence, task: str, source: str) -> Any:
    """The task's own `splits`, or splits of the same sizes in place of official ones."""
    about, items = evidence.release.info.tasks[task], evidence.of_task(task).filter(source=source)
    if source not in about.official_splits:
        return about.definition["from"][source].get("splits", about.definition.get("splits", {"test": 1.0}))
    if items["fold"].count():
        return {"folds": items["fold"].n_unique()}
    largest, *others = items["split"].value_counts().sort("count", "split", descending=True).rows()
    shares = {split: max(0.01, round(count / len(items), 2)) for split, count in others}
    return {largest[0]: round(1 - sum(shares.values()), 2), **shares}
