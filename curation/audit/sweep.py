"""What each agreement threshold would keep, and whom."""

import polars as pl

from curation.agreement.units import PANEL
from curation.audit.checks.labels import items_of, panel_name
from curation.audit.evidence import Evidence
from curation.core import tables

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
