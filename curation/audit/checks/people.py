"""Is anyone in the release, or in a published version, who should not be?"""

import polars as pl

from curation.audit.evidence import Evidence
from curation.audit.finding import NO_BUILD, Fault, Outcome, Skipped, check, noted
from curation.core import tables
from curation.core.errors import counted
from curation.core.io.user_files import LINE
from curation.corpora.consent import CASES, NO_CONSENT
from curation.tasks.screening.withdrawal import holds_name

_MAY_NAME = "clip_id answer_clip group copy_of speaker dialogue episode url transcript prompt extra".split()


@check(
    title="Clips were left out for lack of consent",
    advice="Correct `consent` in the source's table if that is wrong. Mixed answers for one person stop `publish`.",
    harms="people",
)
def consent(evidence: Evidence, _: float) -> Outcome:
    if not evidence.build:
        return NO_BUILD
    left_out = evidence.build.ledger.filter(reason=NO_CONSENT).unique(tables.CLIP).sort(tables.CLIP)
    if left_out.is_empty():
        return Skipped("no source records a refusal; consent is only known where a table has that column")
    cases = left_out.join(evidence.build.refusals.select(*tables.CLIP, "case"), on=tables.CLIP, how="left")
    cases = cases.with_columns(pl.col("case").fill_null("copy"))  # of what another source has no consent for
    return [
        Fault(f"{source}: {len(clips):,} left out, as {CASES[case]}.", noted(clips, pl.col("detail")))
        for (source, case), clips in cases.partition_by("source", "case", as_dict=True).items()
    ]


@check(
    title="A published version holds clips that you have dropped",
    advice="If consent was withdrawn, take those versions down; docs/consent.md says how.",
    harms="people",
)
def still_published(evidence: Evidence, _: float) -> Outcome:
    if not evidence.build:
        return NO_BUILD
    if not evidence.build.still_published:
        return Skipped("no version is published")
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
        return NO_BUILD
    if not (names := evidence.build.withdrawn_names):
        return Skipped("no speaker has withdrawn")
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
        return NO_BUILD
    return [
        Fault(
            f"Line {row[LINE]} ({row['action']} {row['source']}/{row['clip_id'] or row['speaker']}) matches "
            "no clip or question."
        )
        for row in evidence.build.unmatched_decisions
    ]
