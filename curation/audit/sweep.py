"""What each agreement threshold would keep, and whom."""

from typing import TypedDict

import polars as pl

from curation.agreement.units import PANEL
from curation.audit.checks.labels import items_of, panel_name
from curation.audit.evidence import Evidence
from curation.core import tables
from curation.release.card import label_counts

THRESHOLDS = [round(0.1 * step, 1) for step in range(3, 11)]
_BANDS = {30: "0 to 29", 45: "30 to 44", 60: "45 to 59", 200: "60 and over"}
AGE_BAND = pl.coalesce(pl.when(pl.col("age") < end).then(pl.lit(name)) for end, name in _BANDS.items())
_ASPECTS = {
    "all": pl.lit("all"),
    "label": pl.col("answer"),
    "sex": pl.col("sex"),
    "age": AGE_BAND,
    "race": pl.col("race"),
}
_SCHEMA = {
    "panel": pl.String,
    "aspect": pl.String,
    "value": pl.String,
    "min_agreement": pl.Float64,
    "clips": pl.Int64,
    "share": pl.Float64,
}


def threshold_sweep(evidence: Evidence) -> pl.DataFrame:
    """For each panel that labels some item: the clips of each label, sex, age and race that pass each threshold.

    A build covers every rated clip, with or without media; a release alone, only those that it kept.
    """
    parts = [pl.DataFrame(schema=_SCHEMA)]
    for panel in evidence.panels:
        clips = items_of(evidence, panel).unique(tables.CLIP)
        if evidence.build and len(clips):
            rated = evidence.build.answers.drop("votes").filter(
                ~pl.col("tie"), pl.col("reason").ne_missing("too_few_raters"), **{key: panel[key] for key in PANEL}
            )
            clips = rated.select(*tables.CLIP, "answer", "agreement").join(evidence.build.clips, tables.CLIP, "left")
        for aspect, value in _ASPECTS.items():
            valued = clips.select("agreement", value=value)
            valued = (valued.explode("value") if aspect == "label" else valued).drop_nulls()
            counted = valued.group_by("value").agg(
                (pl.col("agreement") >= limit).sum().alias(str(limit)) for limit in THRESHOLDS
            )
            long = counted.unpivot(index="value", variable_name="min_agreement", value_name="clips").with_columns(
                panel=pl.lit(panel_name(panel)),
                aspect=pl.lit(aspect),
                share=(pl.col("clips") / pl.sum("clips").over("min_agreement")).round(4).fill_nan(None),
            )
            parts.append(
                long.select(pl.col(name).cast(kind) for name, kind in _SCHEMA.items()).sort("value", "min_agreement")
            )
    return pl.concat(parts)


class Threshold(TypedDict):
    min_agreement: float
    items: int  # those whose agreement is known
    kept: int
    labels: dict[str, list[int]]  # each label's items, and those kept
    text: str


def release_sweep(evidence: Evidence) -> dict[str, list[Threshold]]:
    """For each task, what stricter thresholds keep of its present items. A quota would fill up again from the rest."""
    sweep: dict[str, list[Threshold]] = {}
    for name, task in evidence.release.info.tasks.items():
        rated = evidence.of_task(name).select("answer", "agreement").drop_nulls("agreement")
        before, last = dict(label_counts(rated)) if task.has_labels else {}, len(rated)
        for limit in THRESHOLDS:
            if len(kept := rated.filter(pl.col("agreement") >= limit)) == last:
                continue
            after, last = dict(label_counts(kept)), len(kept)
            labels = {label: [count, after.get(label, 0)] for label, count in before.items()}
            text = f"{limit:g} keeps {len(kept):,} of {len(rated):,}"
            if labels and len(kept):
                hardest_hit = min(labels, key=lambda label: labels[label][1] / labels[label][0])
                text += "; {} falls from {:,} to {:,}".format(hardest_hit, *labels[hardest_hit])
            row = Threshold(min_agreement=limit, items=len(rated), kept=len(kept), labels=labels, text=text)
            sweep.setdefault(name, []).append(row)
    return sweep


def sweep_sentences(evidence: Evidence) -> dict[str, list[str]]:
    return {name: [row["text"] for row in rows] for name, rows in release_sweep(evidence).items()}
