"""Bring every problem, gate and decision together into one verdict for each clip and each label."""

from collections.abc import Collection

import polars as pl

from curation.agreement.votes import split_labels
from curation.core import tables
from curation.screening.gates import tripped_gates
from curation.workspace.gates import ClipGates

CURATOR = "curator"  # the origin of a label that a decision set
DROPPED = "curator_dropped"


def clip_outcomes(clips: pl.DataFrame, problems: pl.DataFrame, gates: ClipGates, decided: pl.DataFrame) -> pl.DataFrame:
    """A row for every clip and stray file, with the earliest reason to leave it out, if there is one.

    Duplicates are marked here and dropped in each task, since two copies may answer different questions.
    """
    actions = pl.col("action")
    decisions = decided.group_by(tables.CLIP).agg(
        decision=pl.format("{}: {}", "action", "reason").str.join("; "),
        kept=(actions == "keep").any(),
        withdrawn=(actions == "drop").any(),
    )
    tripped = tripped_gates(clips, gates).join(decisions, on=tables.CLIP, how="left", maintain_order="left")
    by_curator = decided.filter(action="drop").select(*tables.CLIP, reason=pl.lit(DROPPED), detail="reason")
    drops = pl.concat([by_curator, tripped.filter(actions == "drop", ~pl.col("kept").fill_null(False))], how="diagonal")
    reasons = pl.concat([problems, drops.with_columns(stage=pl.lit("filter"))], how="diagonal")
    earliest = reasons.unique(tables.CLIP, keep="first").select(*tables.CLIP, "stage", "reason", "detail")
    # A gate that drops is a warning too, for the clips that get in all the same.
    warnings = tripped.group_by(tables.CLIP).agg(warnings=pl.struct(name="reason", detail="detail"))
    outcomes = pl.concat([clips.select(tables.CLIP), problems.select(tables.CLIP)]).unique()
    for part in (earliest, warnings, clips.select(*tables.CLIP, "copy_of"), decisions):
        outcomes = outcomes.join(part, on=tables.CLIP, how="left")
    return outcomes.with_columns(
        pl.col("kept", "withdrawn").fill_null(False), pl.when(gates.duplicate.action != "off").then("copy_of")
    )


def overrule_labels(
    filtered: pl.DataFrame, decided: pl.DataFrame, multi_label: Collection[tuple[str, str]]
) -> pl.DataFrame:
    """`keep` lifts the thresholds where the votes name a label. `relabel` adds the curator's own."""
    kept = decided.filter(action="keep").select(*tables.CLIP, kept=pl.lit(True)).unique()
    stands = pl.col("kept").is_null() | pl.col("tie") | (pl.col("answer").list.len() == 0)
    lifted = filtered.join(kept, on=tables.CLIP, how="left").with_columns(
        pl.when(stands).then(pl.col("reason", "detail"))
    )
    relabelled = tables.FILTERED_LABELS.of(
        {
            **{name: row[name] for name in (*tables.CLIP, "question")},
            "modality": "any",
            "origin": CURATOR,
            "answer": split_labels(row["label"]) if (row["source"], row["question"]) in multi_label else [row["label"]],
        }
        for row in decided.filter(action="relabel").unique([*tables.CLIP, "question"]).to_dicts()
    )
    return pl.concat([tables.FILTERED_LABELS.conform(lifted), relabelled])
