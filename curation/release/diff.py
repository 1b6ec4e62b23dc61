"""What changed between two versions, and how far the version number must move."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, TypedDict, cast, get_args

import polars as pl

from curation.core import tables
from curation.core.errors import some
from curation.core.plugins import PluginFiles, load_files
from curation.core.terminal import printable, table
from curation.release.lock import Lock, LockHeader

Change = Literal["added", "removed", "relabelled", "reworded", "recut", "moved", "retranscribed"]
CHANGES: tuple[Change, ...] = get_args(Change)
STEPS = ["major", "minor", "patch"]
_SCORED = ["validation", "test"]


class ChangedItem(TypedDict):
    id: str
    source: str
    clip_id: str
    split: str  # or its fold, as in "fold 2"
    was: str | None  # its split or fold before, if it has moved


class TaskDiff(TypedDict):
    status: Literal["new", "removed", "unchanged", "changed"]
    scores_compare: bool | None  # whether the test and validation items are the same; None for a new task
    same_transcripts: bool | None  # of the items that both have; None where a side does not record them
    unlisted: int  # items whose answers are withheld, and that have no media to key a digest with
    added: list[ChangedItem]
    removed: list[ChangedItem]
    relabelled: list[ChangedItem]
    reworded: list[ChangedItem]
    recut: list[ChangedItem]
    moved: list[ChangedItem]
    retranscribed: list[ChangedItem]


class Version(TypedDict):
    benchmark: str
    version: str
    fingerprint: str


class Diff(TypedDict):
    old: Version
    new: Version
    step: str
    least_version: str
    tasks: dict[str, TaskDiff]


def diff_releases(old: str | Path, new: str | Path, *, plugins: PluginFiles = ()) -> Diff:
    """List what changed between two versions of a benchmark, as `mme-emotion diff --json` does.

    `old` and `new` are each a release's folder, a lock (`manifests/BENCHMARK/VERSION.json`) or `org/name@version` on
    the Hub. No media are read or downloaded.

    The result names the two versions, the `step` that the change needs (major, minor or patch) and the
    `least_version` that the new one may have. `tasks` says for each task whether scores still compare and whether the
    transcripts are the same, and lists the items that were added, removed, relabelled, reworded, recut, moved to
    another split or fold, or retranscribed.

    Raises `InputError` if either side is missing, damaged or no release.
    """
    load_files(plugins)
    return compare(Lock.open(old), Lock.open(new))


def compare(old: Lock, new: Lock) -> Diff:
    for clips in (old.clips, new.clips):
        old, new = old.decoded(clips), new.decoded(clips)
    was, now = (lock.items.with_columns(split=tables.PART) for lock in (old, new))
    both = was.join(now, on=["task", "id"], how="full", coalesce=True, suffix="_new").sort("task", "id")
    names = {**old.header.splits, **new.header.splits}
    tasks = {name: _compare_task(name, old.header, new.header, both.filter(task=name)) for name in names}
    step = _step(tasks)
    before, after = (
        Version(benchmark=header.benchmark, version=header.version, fingerprint=header.fingerprint)
        for header in (old.header, new.header)
    )
    return Diff(old=before, new=after, step=step, least_version=next_version(old.header.version, step), tasks=tasks)


def _compare_task(name: str, old: LockHeader, new: LockHeader, rows: pl.DataFrame) -> TaskDiff:
    def differs(column: str) -> pl.Expr:
        return pl.col(column) != pl.col(f"{column}_new")

    def listed(*conditions: pl.Expr) -> list[ChangedItem]:
        latest = (pl.coalesce(f"{column}_new", column).alias(column) for column in ("source", "clip_id", "split"))
        items = rows.filter(*conditions).select("id", *latest, was=pl.when(differs("split")).then("split"))
        return cast(list[ChangedItem], items.to_dicts())

    same_media = ~differs("media")  # other media change every digest of an item, so that is all that can be said of it
    before, after = old.splits.get(name, {}), new.splits.get(name, {})
    retranscribed = listed(differs("transcript"), same_media)
    same_transcripts = None
    if name in old.transcripts and name in new.transcripts:
        # Where the items are the same, a split's digest also speaks for those that have none of their own.
        alike = [split for split in before if before[split] == after.get(split)]
        digests = [[header.transcripts[name].get(split) for split in alike] for header in (old, new)]
        same_transcripts = not retranscribed and digests[0] == digests[1]
    unchanged = before == after and same_transcripts is not False
    in_both = rows.drop_nulls(["split", "split_new"])
    return TaskDiff(
        status="new" if not before else "removed" if not after else "unchanged" if unchanged else "changed",
        scores_compare=bool(after) and all(before[s] == after.get(s) for s in _SCORED if s in before)
        if before
        else None,
        same_transcripts=same_transcripts,
        unlisted=len(in_both) - len(in_both.drop_nulls(["digest", "digest_new"])),
        added=listed(pl.col("split").is_null()),
        removed=listed(pl.col("split_new").is_null()),
        relabelled=listed(differs("label"), same_media),
        reworded=listed(differs("wording"), same_media),
        recut=listed(differs("media")),
        moved=listed(differs("split")),
        retranscribed=retranscribed,
    )


def _step(tasks: Mapping[str, TaskDiff]) -> str:
    if any(task["scores_compare"] is False for task in tasks.values()):
        return "major"
    return "minor" if any(task["added"] for task in tasks.values()) else "patch"


def numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, version.split(".")))


def next_version(version: str, step: str) -> str:
    place, parts = STEPS.index(step), numbers(version)
    return ".".join(map(str, [*parts[:place], parts[place] + 1, *[0] * (2 - place)]))


def summary(diff: Diff) -> dict[str, Any]:
    """The same with counts in place of lists, for a card."""
    tasks = {
        name: {**task, **{change: len(task[change]) for change in CHANGES}} for name, task in diff["tasks"].items()
    }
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
    return "\n".join([*lines, *_conclusion(diff)])


def _conclusion(diff: Diff) -> list[str]:
    shared = {name: task for name, task in diff["tasks"].items() if task["status"] in ("changed", "unchanged")}
    differing = [name for name, task in shared.items() if task["same_transcripts"] is False]
    lines = []
    if differing:
        lines.append(
            f"The transcripts of {some(differing)} differ. Scores of models that were shown them do not compare."
        )
    if any(task["same_transcripts"] is None for task in shared.values()):
        lines.append("Transcripts were not compared: a lock from version 0.3.0 or before does not record them.")
    if diff["old"]["fingerprint"] == diff["new"]["fingerprint"] and not differing:
        return [*lines, "The items are the same."]
    return ["", *lines, f"This is a {diff['step']} change: the new version must be at least {diff['least_version']}."]
