"""What each agreement threshold would keep, and whom."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, TypedDict

import polars as pl

from curation.agreement.units import PANEL
from curation.audit.checks.raters import items_of, panel_name
from curation.audit.evidence import Evidence
from curation.core import tables
from curation.release.card import label_counts

if TYPE_CHECKING:
    from curation.audit.cures import Trials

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
    items: int  # that the task has; without a workspace, those whose agreement is known
    kept: int
    labels: dict[str, list[int]]  # each label's items, and those under the threshold
    text: str


def release_sweep(evidence: Evidence) -> dict[str, list[Threshold]]:
    """For each task, what stricter thresholds would give. Without a forecast, how many of its items reach them."""
    sweep: dict[str, list[Threshold]] = dict(evidence.forecasts or {})
    for name in (name for name in evidence.release.info.tasks if name not in sweep):
        rated = evidence.of_task(name).select("answer", "agreement").drop_nulls("agreement")
        reaching = {limit: rated.filter(pl.col("agreement") >= limit) for limit in THRESHOLDS}
        wording = "{kept:,} of {items:,} rated items have an agreement of {limit:g} or more"
        if rows := _thresholds(evidence, name, rated, reaching, wording):
            sweep[name] = rows
    return sweep


def forecasts(evidence: Evidence, trials: "Trials") -> dict[str, list[Threshold]]:
    """What a build would give with a stricter `agreement.min_share`: quotas fill up again, and selection runs anew."""
    rated = evidence.items.drop_nulls("agreement")
    names = [
        name for name, task in evidence.release.info.tasks.items() if name in rated["task"] and task.select == "gated"
    ]
    built = {limit: trials.stricter(names, limit) for limit in THRESHOLDS if limit > trials.min_share}
    found = {}
    for name in names:
        own = {limit: items[name] for limit, items in built.items() if name in items}
        wording = "min_share {limit:g} gives {kept:,} items in place of {items:,}"
        if rows := _thresholds(evidence, name, evidence.of_task(name), own, wording):
            found[name] = rows
    return found


def _thresholds(
    evidence: Evidence, task: str, items: pl.DataFrame, stricter: Mapping[float, pl.DataFrame], wording: str
) -> list[Threshold]:
    """Only those that change something."""
    has_labels, rows = evidence.release.info.tasks[task].has_labels, []
    before = dict(label_counts(items)) if has_labels else {}
    last = len(items), before
    for limit, kept in stricter.items():
        after = dict(label_counts(kept)) if has_labels else {}
        if (len(kept), after) == last:
            continue
        last, labels = (len(kept), after), {label: [count, after.get(label, 0)] for label, count in before.items()}
        text = wording.format(limit=limit, kept=len(kept), items=len(items))
        hardest_hit = min(labels, key=lambda label: labels[label][1] / labels[label][0], default=None)
        if hardest_hit and len(kept) and labels[hardest_hit][1] < labels[hardest_hit][0]:
            text += "; {} falls from {:,} to {:,}".format(hardest_hit, *labels[hardest_hit])
        rows.append(Threshold(min_agreement=limit, items=len(items), kept=len(kept), labels=labels, text=text))
    return rows


def sweep_sentences(evidence: Evidence) -> dict[str, list[str]]:
    return {name: [row["text"] for row in rows] for name, rows in release_sweep(evidence).items()}
