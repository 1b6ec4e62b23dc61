"""Is every clip accounted for, is any there twice, and does anything cross a split?"""

from itertools import combinations

import polars as pl

from curation.audit.evidence import Evidence
from curation.audit.finding import Fault, Outcome, Skipped, check, noted
from curation.core import tables
from curation.core.errors import counted
from curation.core.tables import QUALIFIED
from curation.corpora.rated_spans import FOUND_IN
from curation.io.user_files import LINE
from curation.screening.withdrawal import holds_name
from curation.tasks.selection import CONFLICT
from curation.workspace.sources import sharing_media

_NO_BUILD = Skipped("this needs the workspace that built the release")
_ONE_SPLIT = Skipped("all items are in one split")
_MAY_NAME = "clip_id answer_clip group copy_of speaker dialogue episode url transcript prompt extra".split()
_IN_SOURCE = {name: pl.format("{}/{}", "source", name) for name in ("speaker", "dialogue", "episode")}


@check(
    title="Rows or files are unaccounted for", advice="This is a fault in the toolkit. Please report it.", action="fail"
)
def accounting(evidence: Evidence, _: float) -> Outcome:
    if not evidence.build:
        return _NO_BUILD
    return [
        Fault(
            f"{source}: {n['ingested']:,} went in, but {n['released']:,} are released and {n['left_out']:,} "
            "in the ledger."
        )
        for source, n in evidence.build.counts.items()
        if n["ingested"] != n["released"] + n["left_out"]
    ]


def _crossings(items: pl.DataFrame, key: pl.Expr, things: str) -> list[Fault]:
    """Across all tasks: a model trained on one task's training items is tested on all the others."""
    keyed = items.select(*tables.CLIP, "split", key=key).drop_nulls("key")
    faults = []
    for earlier, later in combinations(tables.SPLITS, 2):
        tested = keyed.filter(split=later)
        crossing = tested.join(keyed.filter(split=earlier), on="key", how="semi")
        if len(crossing):
            text = (
                f"{crossing['key'].n_unique():,} of the {tested['key'].n_unique():,} {things} in {later} "
                f"are also in {earlier}, which touches {len(crossing):,} {later} items."
            )
            faults.append(Fault(text, noted(crossing, pl.format(f"{{}} is also in {earlier}", "key"))))
    return faults


def _leaks(evidence: Evidence, official: bool) -> Outcome:
    items = evidence.items
    if items["split"].n_unique() == 1:
        return _ONE_SPLIT
    kept = [f"{name}/{source}" for name, task in evidence.release.info.tasks.items() for source in task.official_splits]
    is_official = pl.format("{}/{}", "task", "source").is_in(kept)
    items = items.select(*tables.CLIP, "split", "group", "copy_of", official=is_official)
    faults = []
    for column, things in (("group", "groups"), ("copy_of", "duplicated clips")):
        # A leak is the corpus's own only where every item that takes part in it keeps the corpus's split.
        faults += _crossings(items.filter(pl.col("official").all().over(column) == official), pl.col(column), things)
    return faults


@check(
    title="Splits share speakers, dialogues, episodes or files",
    advice="Only `group_by` is kept apart. Say so with your results, or group by what matters most.",
)
def overlap(evidence: Evidence, _: float) -> Outcome:
    if evidence.items["split"].n_unique() == 1:
        return _ONE_SPLIT
    keys = {f"{name}s": key for name, key in _IN_SOURCE.items()} | {"source files": pl.col("media_sha256").str.head(12)}
    shared = sharing_media(evidence.release.info.sources)
    keys["source files"] = pl.when(~pl.col("source").is_in(shared)).then(keys["source files"])
    return [fault for things, key in keys.items() for fault in _crossings(evidence.items, key, things)]


@check(
    title="Uncut footage does not say who speaks",
    advice="Name each recording's participant in recordings.csv; docs/footage.md says how.",
)
def unknown_speakers(evidence: Evidence, _: float) -> Outcome:
    items = evidence.items.filter(FOUND_IN.is_not_null()).with_columns(recording=FOUND_IN)
    by_recording = pl.col("group").str.contains("/recording/", literal=True) & pl.col("speaker").is_null()
    local_name = pl.col("speaker").str.starts_with(pl.format("{}/", "recording"))
    return [
        Fault(
            f"{source}: {len(part):,} items come from "
            f"{counted(part['recording'].n_unique(), 'uncut recording')} {what}. "
            "Someone who is in two recordings can be on both sides of a split.",
            noted(part, pl.format("in {}", "recording")),
        )
        for which, what in (
            (by_recording, "whose speakers are unknown, so the recording is the unit for splits"),
            (local_name, "whose speakers are told apart only within each recording"),
        )
        for (source,), part in items.filter(which).partition_by("source", as_dict=True).items()
    ]


def _copies_in_tasks(evidence: Evidence) -> pl.DataFrame:
    return evidence.items.drop_nulls("copy_of").filter(pl.len().over("task", "copy_of") > 1).sort("task", "copy_of")


def _needs_media(evidence: Evidence) -> Skipped | None:
    return (
        None
        if evidence.items.select(pl.any_horizontal("has_video", "has_audio").any()).item()
        else Skipped("the release has no media")
    )


@check(title="A task holds a clip twice", advice="Set the clip gate `duplicate` to drop, or drop copies one by one.")
def duplicates(evidence: Evidence, _: float) -> Outcome:
    others = QUALIFIED.str.join(", ").over("task", "copy_of")
    return _needs_media(evidence) or [
        Fault(
            f"{task}: {len(part):,} items are copies of {part['copy_of'].n_unique():,} clips.",
            noted(part, pl.format("copies: {}", others)),
        )
        for (task,), part in _copies_in_tasks(evidence).partition_by("task", as_dict=True).items()
    ]


@check(title="Copies of a clip carry different labels", advice="Play them, then relabel or drop.")
def conflicting_duplicates(evidence: Evidence, _: float) -> Outcome:
    label = pl.col("answer").list.join(", ")
    released = _copies_in_tasks(evidence).filter(label.n_unique().over("task", "copy_of") > 1)
    clips = noted(released, pl.format("labelled {} in {}; one of the copies of {}", label, "task", "copy_of"))
    if evidence.build:
        dropped = evidence.build.ledger.filter(reason=CONFLICT)
        lost = dropped.join(evidence.build.copies, on=tables.CLIP).select("copy_of", lost_in="task")
        in_that_task = (pl.col("task") == pl.col("lost_in")).fill_null(True)  # no task stands for all of them
        stayed = evidence.items.select(*tables.CLIP, "task", "copy_of").join(lost, on="copy_of").filter(in_that_task)
        clips = pl.concat(
            [clips, noted(dropped, pl.col("detail")), noted(stayed, pl.lit("the copy that was released"))]
        )
    text = f"{len(clips):,} clips are copies of each other but carry different labels, so a label or a cut is wrong."
    return _needs_media(evidence) or ([Fault(text, clips)] if len(clips) else [])


@check(
    title="A published version holds clips that you have dropped",
    advice="If consent was withdrawn, take those versions down; docs/releases.md says how.",
)
def still_published(evidence: Evidence, _: float) -> Outcome:
    if not evidence.build:
        return _NO_BUILD
    return [
        Fault(
            f"Version {version} still holds {len(clips):,} clips that you have dropped.",
            noted(clips, pl.col("decision")),
        )
        for version, clips in evidence.build.still_published.items()
        if len(clips)
    ]


@check(
    title="Other items name a withdrawn speaker",
    advice="If the name must go too, drop those clips or turns by their ids, or rename them in the source.",
)
def withdrawn_named(evidence: Evidence, _: float) -> Outcome:
    """Other people's words are not ours to change, and a name may be a common word, so the curator decides."""
    if not evidence.build:
        return _NO_BUILD
    if not (names := evidence.build.withdrawn_names):
        return []
    items = evidence.release.read_items(["source", "answer", "context", *_MAY_NAME])
    turn = pl.concat_str(pl.element().struct.field("clip_id", "speaker", "text"), separator=" ", ignore_nulls=True)
    turns = pl.col("context").list.eval(turn)
    texts = {name: pl.col(name) for name in _MAY_NAME}
    texts |= {"answer": pl.col("answer").list.join(" "), "context": turns.list.join(" ")}
    faults = []
    for column, text in texts.items():
        if len(naming := items.with_columns(text=text).filter(holds_name(pl.col("text"), names))):
            if column == "context":
                text = turns.list.filter(holds_name(pl.element(), names)).list.join("; ")
            said = f"`{column}` holds a withdrawn speaker's name in {counted(len(naming), 'item')}."
            faults.append(Fault(said, noted(naming, text)))
    return faults


@check(title="A decision matches no clip", advice="Correct or remove those lines of quality/decisions.csv.")
def unmatched_decisions(evidence: Evidence, _: float) -> Outcome:
    if not evidence.build:
        return _NO_BUILD
    return [
        Fault(
            f"Line {row[LINE]} ({row['action']} {row['source']}/{row['clip_id'] or row['speaker']}) matches "
            "no clip or question."
        )
        for row in evidence.build.unmatched_decisions
    ]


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
)
def official_leakage(evidence: Evidence, _: float) -> Outcome:
    return _leaks(evidence, official=True)
