"""Is every clip accounted for, can every item be answered, and is any there twice?"""

from collections.abc import Sequence

import polars as pl

from curation.audit.evidence import Evidence
from curation.audit.finding import NO_BUILD, Fault, Outcome, Skipped, check, noted
from curation.core import tables
from curation.core.errors import counted
from curation.core.tables import QUALIFIED
from curation.corpora.rated_spans import FOUND_IN
from curation.evaluation.parts import PART
from curation.tasks.selection import CONFLICT

_BOTH_SIDES = "The same person can be on both sides of a split."


@check(
    title="Rows or files are unaccounted for", advice="This is a fault in the toolkit. Please report it.", action="fail"
)
def accounting(evidence: Evidence, _: float) -> Outcome:
    if not evidence.build:
        return NO_BUILD
    return [
        Fault(
            f"{source}: {n['ingested']:,} went in, but {n['released']:,} are released and {n['left_out']:,} "
            "in the ledger."
        )
        for source, n in evidence.build.counts.items()
        if n["ingested"] != n["released"] + n["left_out"]
    ]


@check(
    title="It is not known who speaks",
    advice="Name the speakers in the source: in its table, or for footage in recordings.csv.",
    harms="certainty",
)
def unknown_speakers(evidence: Evidence, _: float) -> Outcome:
    items = evidence.items.select("id", *tables.CLIP, "speaker", "group", "split", "fold", "task", found_in=FOUND_IN)
    is_footage, is_unnamed = pl.col("found_in").is_not_null(), pl.col("speaker").is_null()
    is_local = is_footage & pl.col("speaker").str.starts_with(pl.format("{}/", "found_in"))
    is_divided = (PART.n_unique().over("task") > 1) | is_footage
    by_recording = is_footage & is_unnamed & pl.col("group").str.contains("/recording/", literal=True)
    found: list[Fault | Skipped] = []
    for which, what in (
        (by_recording, "whose speakers are unknown, so the recording is the unit for splits"),
        (is_local, "whose speakers are told apart only within each recording"),
    ):
        for (source,), part in items.filter(which).partition_by("source", as_dict=True).items():
            recordings = counted(part["found_in"].n_unique(), "uncut recording")
            text = f"{source}: {len(part):,} items come from {recordings} {what}. {_BOTH_SIDES}"
            found.append(Fault(text, noted(part, pl.format("in {}", "found_in"))))
    unnamed = items.with_columns(is_divided=is_divided).filter(is_unnamed, ~by_recording)
    for (source,), part in unnamed.partition_by("source", as_dict=True).items():
        if len(divided := part.filter("is_divided")):
            text = f"{source}: {counted(len(divided), 'item')} name no speaker. {_BOTH_SIDES}"
            found.append(Fault(text, noted(divided, pl.lit("no speaker")), touches=divided["id"]))
        else:
            found.append(Skipped("no speakers are named, and no split needs them", source))
    return found


@check(title="Items cannot be answered as they stand", advice="Correct these items, or leave them out.")
def broken_items(evidence: Evidence, _: float) -> Outcome:
    faults: list[Fault | Skipped] = []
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


def _copies_in_tasks(evidence: Evidence, apart: Sequence[str] = ()) -> pl.DataFrame:
    repeated = pl.len().over("task", "copy_of", *apart) > 1
    return evidence.items.drop_nulls("copy_of").filter(repeated).sort("task", "copy_of")


def uncompared(evidence: Evidence, why_in_table: str) -> list[Skipped]:
    """Where copies could not be looked for."""
    if evidence.is_table:
        return [Skipped(why_in_table)] if why_in_table else []
    has_media = pl.any_horizontal("has_video", "has_audio")
    sources = evidence.items.group_by("source").agg(pl.len(), lacking=(~has_media).sum()).sort("source")
    return [
        Skipped("no media to compare", source)
        if lacking == items
        else Skipped(f"{lacking:,} of {items:,} items have no media", source, is_minor=2 * lacking < items)
        for source, items, lacking in sources.rows()
        if lacking
    ]


@check(title="A task holds a clip twice", advice="Set the clip gate `duplicate` to drop, or drop copies one by one.")
def duplicates(evidence: Evidence, _: float) -> Outcome:
    others = QUALIFIED.head(20).str.join(", ").over("task", "copy_of")
    verb, noun = ("share", "wording") if evidence.words_only else ("are copies of", "clip")
    copies = _copies_in_tasks(evidence, ["split"] if evidence.is_table else [])  # across splits, they are leaks
    faults = [
        Fault(
            f"{task}: {len(part):,} items {verb} {counted(part['copy_of'].n_unique(), noun)}.",
            noted(part, pl.format("copies: {}", others)),
            touches=part["id"],
        )
        for (task,), part in copies.partition_by("task", as_dict=True).items()
    ]
    return [*faults, *uncompared(evidence, evidence.untold_within)]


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
    faults = [Fault(text, clips)] if len(clips) else []
    return [*faults, *uncompared(evidence, evidence.untold_within)]
