"""What changed between two versions, and how far the version number must move."""

from typing import Any

import polars as pl

from curation.core.terminal import printable, table
from curation.release.lock import Lock

CHANGES = ["added", "removed", "relabelled", "reworded", "recut", "moved"]
STEPS = ["major", "minor", "patch"]
_SCORED = ["validation", "test"]
Diff = dict[str, Any]


def compare(old: Lock, new: Lock) -> Diff:
    both = old.items.join(new.items, on=["task", "id"], how="full", coalesce=True, suffix="_new").sort("task", "id")

    def differs(column: str) -> pl.Expr:
        return pl.col(column) != pl.col(f"{column}_new")

    # Other media change every digest of an item, so that is all that can be said of it.
    conditions = [
        pl.col("split").is_null(),
        pl.col("split_new").is_null(),
        differs("label") & ~differs("media"),
        differs("wording") & ~differs("media"),
        differs("media"),
        differs("split"),
    ]
    listed = [
        "id",
        *(pl.coalesce(f"{column}_new", column).alias(column) for column in ("source", "clip_id", "split")),
        pl.when(differs("split")).then("split").alias("was"),
    ]
    tasks = {}
    for name in {**old.header.splits, **new.header.splits}:
        before, after, rows = old.header.splits.get(name), new.header.splits.get(name), both.filter(task=name)
        same = before and after and all(before[split] == after.get(split) for split in _SCORED if split in before)
        tasks[name] = {
            "status": "new"
            if not before
            else "removed"
            if not after
            else "unchanged"
            if before == after
            else "changed",
            "scores_compare": bool(same) if before else None,
            # Items whose answers are withheld and that have no media to key a digest with.
            "unlisted": rows.filter(
                ~conditions[0], ~conditions[1], pl.any_horizontal(pl.col("digest", "digest_new").is_null())
            ).height,
            **{
                change: rows.filter(when).select(listed).to_dicts()
                for change, when in zip(CHANGES, conditions, strict=True)
            },
        }
    step = _step(tasks)
    versions = {
        side: lock.header.model_dump(include={"benchmark", "version", "fingerprint"})
        for side, lock in (("old", old), ("new", new))
    }
    return {**versions, "step": step, "least_version": next_version(old.header.version, step), "tasks": tasks}


def _step(tasks: Diff) -> str:
    if any(task["scores_compare"] is False for task in tasks.values()):
        return "major"
    return "minor" if any(task["added"] for task in tasks.values()) else "patch"


def numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, version.split(".")))


def next_version(version: str, step: str) -> str:
    place, parts = STEPS.index(step), numbers(version)
    return ".".join(map(str, [*parts[:place], parts[place] + 1, *[0] * (2 - place)]))


def summary(diff: Diff) -> Diff:
    """The same with counts in place of lists, for a card."""
    tasks = {name: task | {change: len(task[change]) for change in CHANGES} for name, task in diff["tasks"].items()}
    return {"since": diff["old"]["version"], "step": diff["step"], "tasks": tasks}


def format_diff(diff: Diff, most: int | None) -> str:
    old, new = (f"{side['benchmark']} {side['version']} ({side['fingerprint']})" for side in (diff["old"], diff["new"]))
    outcomes = {True: "yes", False: "NO", None: "-"}
    rows = [
        [name, task["status"], outcomes[task["scores_compare"]], *(f"{len(task[change]):,}" for change in CHANGES)]
        for name, task in diff["tasks"].items()
    ]
    lines = [f"{old} -> {new}", "", table(rows, ["task", "status", "scores compare", *CHANGES], 3), ""]
    for name, task in diff["tasks"].items():
        for change in CHANGES:
            for item in task[change][:most]:
                split = f"{item['was']} -> {item['split']}" if item["was"] else item["split"]
                lines.append(printable(f"{name} {change}: {item['id']} {item['source']}/{item['clip_id']} ({split})"))
            if most and len(task[change]) > most:
                lines.append(f"{name} {change}: {len(task[change]) - most:,} more; --all lists them")
        if task["unlisted"] and task["status"] == "changed":
            lines.append(f"{name}: changes within {task['unlisted']:,} items cannot be listed, as they have no digest")
    if diff["old"]["fingerprint"] == diff["new"]["fingerprint"]:
        return "\n".join([*lines, "The items are the same."])
    return "\n".join(
        [*lines, "", f"This is a {diff['step']} change: the new version must be at least {diff['least_version']}."]
    )
