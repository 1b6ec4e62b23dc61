"""From the labels that votes give to those that tasks may use. The build, `annotate` and `hydrate` all go this way."""

import polars as pl

from curation.agreement.ballots import split_labels
from curation.agreement.thresholds import apply_thresholds
from curation.agreement.units import Questions
from curation.core import tables
from curation.core.workspace.settings import AgreementSettings

CURATOR = "curator"  # the origin of a label that a decision set


def screen_labels(
    consensus: pl.DataFrame, questions: Questions, rules: AgreementSettings, decided: pl.DataFrame | None = None
) -> pl.DataFrame:
    """Each label, with the `reason` why it is not sure enough, if there is one.

    Of the curator's decisions, `keep` lifts the thresholds where the votes name a label, and `relabel` adds a label.
    """
    filtered = apply_thresholds(consensus, rules)
    if decided is None:
        return filtered
    multi_label = [key for key, question in questions.items() if question.is_set]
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
