"""Is every clip accounted for, can every item be answered, and is any there twice?"""

import polars as pl

from curation.audit.evidence import Evidence
from curation.audit.finding import Fault, Outcome, Skipped, check, noted
from curation.core import tables
from curation.core.errors import counted
from curation.core.io.user_files import LINE
from curation.core.tables import QUALIFIED
from curation.corpora.rated_spans import FOUND_IN
from curation.tasks.screening.withdrawal import holds_name
from curation.tasks.selection import CONFLICT

_NO_BUILD = Skipped("this needs the workspace that built the release")
_MAY_NAME = "clip_id answer_clip group copy_of speaker dialogue episode url transcript prompt extra".split()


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


@check(
    title="Uncut footage does not say who speaks",
    advice="Name each recording's participant in recordings.csv; docs/footage.md says how.",
    harms="certainty",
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


@check(title="Items cannot be answered as they stand", advice="Correct these items, or leave them out.")
def broken_items(evidence: Evidence, _: float) -> Outcome:
    faults = []
    for name, items in evidence.labelled.items():
        choices, answer = pl.col("choices"), pl.col("answer")
        if evidence.release.info.tasks[name].rules.several_questions:  # whose choices name their question too
            choices = choices.list.eval(pl.element().str.split(": ").list.last()).list.unique(maintain_order=True)
        flaws = {
            "an answer that is not among the choices": answer.list.set_difference(choices).list.len() > 0,
            "the same choice twice": choices.list.n_unique() < choices.list.len(),
        }
        note = pl.format("answer: {}; choices: {}", answer.list.join(", "), choices.list.join(", "))
        for flaw, has_it in flaws.items():
            if len(broken := items.select("id", *tables.CLIP, "answer", "choices").filter(has_it)):
                text = f"{name}: {counted(len(broken), 'item')} with {flaw}, such as {broken['clip_id'][0]}"
                clips = noted(broken, note)
                faults.append(Fault(f"{text} ({clips['note'][0][:200]}).", clips, touches=broken["id"]))
    if len(unplayable := evidence.unplayable):
        text = f"{counted(len(unplayable), 'item')} with media that cannot be played, such as {unplayable['note'][0]}."
        faults.append(Fault(text, unplayable))
    return faults if faults or evidence.labelled else Skipped("no task has labels that this edition shares")


def _copies_in_tasks(evidence: Evidence) -> pl.DataFrame:
    return evidence.items.drop_nulls("copy_of").filter(pl.len().over("task", "copy_of") > 1).sort("task", "copy_of")


def _needs_media(evidence: Evidence) -> Skipped | None:
    if evidence.is_table or evidence.items.select(pl.any_horizontal("has_video", "has_audio").any()).item():
        return None
    return Skipped("the release has no media")


@check(title="A task holds a clip twice", advice="Set the clip gate `duplicate` to drop, or drop copies one by one.")
def duplicates(evidence: Evidence, _: float) -> Outcome:
    others = QUALIFIED.head(20).str.join(", ").over("task", "copy_of")
    verb, noun = ("share", "wording") if evidence.words_only else ("are copies of", "clip")
    return _needs_media(evidence) or [
        Fault(
            f"{task}: {len(part):,} items {verb} {counted(part['copy_of'].n_unique(), noun)}.",
            noted(part, pl.format("copies: {}", others)),
            touches=part["id"],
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
    if evidence.words_only:
        text = f"{len(clips):,} items have the same words as another, but a different answer."
    return _needs_media(evidence) or ([Fault(text, clips)] if len(clips) else [])


@check(
    title="A published version holds clips that you have dropped",
    advice="If consent was withdrawn, take those versions down; docs/releases.md says how.",
    harms="people",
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
    harms="people",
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


@check(
    title="A decision matches no clip", advice="Correct or remove those lines of quality/decisions.csv.", harms="people"
)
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
