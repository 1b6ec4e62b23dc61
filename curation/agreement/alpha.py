"""Krippendorff's alpha, before and after the filter."""

import krippendorff
import numpy as np
import polars as pl

from curation.agreement.labels import UNIT, Questions, with_origin
from curation.tables import Row

PANEL = ["source", "question", "modality", "origin"]


def nominal_alpha(votes: pl.DataFrame) -> float | None:
    """Alpha over `clip_id`, `value` and `count`; None where it is undefined."""
    pairable = votes.filter(pl.col("count").sum().over("clip_id") > 1)
    if pairable["value"].n_unique() < 2:
        return None
    clips, values = (pairable[column].rank("dense").to_numpy() - 1 for column in ("clip_id", "value"))
    counts = np.zeros((clips.max() + 1, values.max() + 1), int)
    np.add.at(counts, (clips, values), pairable["count"].to_numpy())
    return round(float(krippendorff.alpha(value_counts=counts, level_of_measurement="nominal")), 6)


def panel_statistics(votes: pl.DataFrame, judged: pl.DataFrame, questions: Questions) -> list[Row]:
    """For each source, question and modality: alpha over all rated clips, and over those that pass."""
    passed = judged.filter(pl.col("reason").is_null()).select(UNIT)
    rows = []
    for key, panel in sorted(with_origin(votes).partition_by(PANEL, as_dict=True).items()):
        if key[:2] in questions:
            kept = panel.join(passed, on=UNIT, how="semi")
            rows.append(
                {
                    **dict(zip(PANEL, key, strict=True)),
                    "votes": panel["count"].sum(),
                    "clips": panel["clip_id"].n_unique(),
                    "alpha": nominal_alpha(panel),
                    "clips_kept": kept["clip_id"].n_unique(),
                    "alpha_kept": nominal_alpha(kept),
                }
            )
    return rows
