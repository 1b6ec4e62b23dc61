"""Bring every problem, gate and decision together into one verdict for each clip and each label."""

from collections.abc import Collection

import polars as pl

from curation import tables
from curation.agreement.votes import split_labels
from curation.screening.duplicates import find_copies
from curation.screening.gates import tripped_gates
from curation.workspace.gates import ClipGates

CURATOR = "curator"  # the origin of a label that a decision set
DROPPED = "curator_dropped"


def clip_verdicts(clips: pl.DataFrame, problems: pl.DataFrame, gates: ClipGates, decided: pl.DataFrame) -> pl.DataFrame:
    """A row for every clip and stray file, with the earliest reason to leave it out, if there is one."""
    kept = decided.filter(pl.col("action") == "keep")
    dropped = decided.filter(pl.col("action") == "drop")
    by_curator = dropped.select(*tables.CLIP, reason=pl.lit(DROPPED), detail="reason", action="action")

    def overruled(flags: pl.DataFrame) -> pl.DataFrame:
        lenient = flags.join(kept, on=tables.CLIP, how="semi").with_columns(action=pl.lit("warn"))
        return pl.concat([flags.join(kept, on=tables.CLIP, how="anti"), lenient])

    flags = pl.concat([by_curator, overruled(tripped_gates(clips, gates))])
    # The original of a copy must itself be usable, or both would be lost.
    unusable = pl.concat([problems.select(tables.CLIP), flags.filter(pl.col("action") == "drop").select(tables.CLIP)])
    copies = find_copies(clips.join(unusable, on=tables.CLIP, how="anti"))
    if gates.duplicate.action != "off":
        detail = pl.format("the same as {}", "copy_of")
        flagged = copies.select(
            *tables.CLIP, reason=pl.lit("duplicate"), detail=detail, action=pl.lit(gates.duplicate.action)
        )
        flags = pl.concat([flags, overruled(flagged)])

    drops = flags.filter(pl.col("action") == "drop").with_columns(stage=pl.lit("filter"))
    earliest = pl.concat([problems, drops], how="diagonal").unique(tables.CLIP, keep="first", maintain_order=True)
    warnings = (
        flags.filter(pl.col("action") == "warn")
        .group_by(tables.CLIP)
        .agg(warnings=pl.struct(name="reason", detail="detail"))
    )
    notes = decided.group_by(tables.CLIP).agg(decision=pl.format("{}: {}", "action", "reason").str.join("; "))
    verdicts = pl.concat([clips.select(tables.CLIP), problems.select(tables.CLIP)]).unique()
    withdrawn = dropped.select(*tables.CLIP, withdrawn=pl.lit(True)).unique()
    for part in (earliest.select(*tables.CLIP, "stage", "reason", "detail"), warnings, copies, notes, withdrawn):
        verdicts = verdicts.join(part, on=tables.CLIP, how="left")
    return verdicts


def overrule_answers(
    judged: pl.DataFrame, decided: pl.DataFrame, multi_label: Collection[tuple[str, str]]
) -> pl.DataFrame:
    """`keep` lifts the thresholds where the votes name a label. `relabel` adds the curator's own."""
    kept = decided.filter(pl.col("action") == "keep").select(*tables.CLIP, kept=pl.lit(True)).unique()
    stands = pl.col("kept").is_null() | pl.col("reason").is_in(["tie", "no_majority"])
    lifted = judged.join(kept, on=tables.CLIP, how="left").with_columns(
        pl.when(stands).then(pl.col("reason", "detail"))
    )
    relabelled = tables.JUDGED_ANSWERS.of(
        {
            **{name: row[name] for name in (*tables.CLIP, "question")},
            "modality": "any",
            "origin": CURATOR,
            "answer": split_labels(row["label"]) if (row["source"], row["question"]) in multi_label else [row["label"]],
        }
        for row in decided.filter(pl.col("action") == "relabel").unique([*tables.CLIP, "question"]).to_dicts()
    )
    return pl.concat([tables.JUDGED_ANSWERS.conform(lifted), relabelled])
