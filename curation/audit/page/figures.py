"""The page's figures, from the evidence. Each is an image's address, or a list of them with captions."""

from itertools import cycle, islice

import polars as pl

from curation.audit.checks.labels import items_of, panel_name
from curation.audit.evidence import Evidence
from curation.audit.finding import noted
from curation.audit.page.charts import BLUE, COLOURS, amounts, as_image, bars, heatmap, names
from curation.audit.sweep import AGE_BAND
from curation.core import tables
from curation.core.tables import Row
from curation.release.card import label_counts

Figures = list[tuple[str, str]]  # caption and image
_MOST_BARS = 30
_BASELINES = {
    "random": "random guess",
    "majority": "constant answer",
    "metadata": "source, speaker, length",
    "text": "words alone",
    "cues": "cues alone",
}
_CUES = {
    "audio": {
        "pitch_semitones_relative": "pitch, for the speaker",
        "pitch_range": "pitch range",
        "loudness_db_relative": "loudness, for the speaker",
        "syllable_rate": "speaking rate",
        "harmonicity_db": "clearness of voice",
    },
    "visual": {
        "smile": "smile",
        "brows_raised": "brows raised",
        "brows_lowered": "brows lowered",
        "head_movement": "head movement",
    },
}


def funnel_rows(evidence: Evidence) -> list[Row]:
    """Each reason for which a source lost clips, in the order of the stages."""
    if not evidence.build:
        return []
    parts = evidence.build.left_out.sort("clip_id").partition_by("source", "stage", "reason", as_dict=True)
    return [
        {
            "source": source,
            "stage": stage,
            "reason": reason,
            "count": len(part),
            "example": part["detail"][0],
            "clips": noted(part, pl.col("detail")),
        }
        for (source, stage, reason), part in sorted(
            parts.items(), key=lambda e: (e[0][0], tables.STAGES.index(e[0][1]), e[0][2])
        )
    ]


def funnel(evidence: Evidence) -> Figures:
    if not evidence.build:
        return []
    figures = []
    for source, counts in evidence.build.counts.items():
        lost = evidence.build.left_out.filter(source=source)["stage"]
        left = counts["ingested"]
        steps = [("rows and files", left)]
        for stage in tables.STAGES:
            if stage in lost:
                left -= int((lost == stage).sum())
                steps.append((f"after {stage}", left))
        figures.append((f"The funnel of {source}", bars([*steps, ("released", counts["released"])], source)))
    return figures


def baselines(evidence: Evidence) -> Figures:
    rows = []
    for name, scores in evidence.scores.items():
        task = f"{name} ({scores['main_metric']})"
        rows += [
            {"task": task, "who": who, "score": scores["baselines"][key][scores["main_metric"]]}
            for key, who in _BASELINES.items()
            if key in scores["baselines"]
        ]
        about = evidence.release.info.tasks[name]
        for part in [] if about.rules.several_questions else about.agreement:
            if part["human"]:
                who = "held-out rater" if part["origin"] == "perceived" else "held-out simulated rater"
                rows.append({"task": task, "who": who, "score": part["human"]["score"]})
    present = [
        who
        for who in [*_BASELINES.values(), "held-out rater", "held-out simulated rater"]
        if any(row["who"] == who for row in rows)
    ]
    legend = names("who", scale={"domain": present})
    encoding = {
        "y": names("task", axis={"grid": True}),
        "x": amounts("score", scale={"domain": [0, 1]}, axis={"format": "%"}),
        "color": legend,
        "shape": legend,
    }
    spec = {
        "width": 620,
        "height": {"step": 28},
        "mark": {"type": "point", "filled": True, "size": 110, "opacity": 0.85},
        "encoding": encoding,
    }
    return [("Baselines and the human score for each task", as_image(rows, spec))] if rows else []


def sweeps(sweep: pl.DataFrame) -> Figures:
    figures = []
    x = amounts("min_agreement", "least agreement", scale={"zero": False})
    for (panel,), rows in sweep.partition_by("panel", as_dict=True).items():
        charts = []
        for (aspect,), part in rows.partition_by("aspect", as_dict=True).items():
            if aspect == "all":
                chart = {
                    "mark": {"type": "line", "point": True, "color": BLUE},
                    "encoding": {"x": x, "y": amounts("clips", "clips kept")},
                }
            elif part["value"].n_unique() > 1:
                shares = amounts("share", f"share by {aspect}", axis={"format": "%"}, scale={"domain": [0, 1]})
                chart = {
                    "mark": "area",
                    "encoding": {
                        "x": x,
                        "y": shares,
                        "color": names("value", legend={"orient": "bottom", "columns": 2}),
                    },
                }
            else:
                continue
            charts.append(
                {**chart, "width": 150, "height": 130, "transform": [{"filter": {"field": "aspect", "equal": aspect}}]}
            )
        spec = {"hconcat": charts, "resolve": {"scale": {"color": "independent"}}}
        figures.append((f"What each threshold keeps of {panel}", as_image(rows.to_dicts(), spec, panel)))
    return figures


def confusions(evidence: Evidence) -> Figures:
    figures = []
    for panel in evidence.panels:
        if (shares := panel["confusion"]) and len(items_of(evidence, panel)):
            rows = [
                {"row": one, "column": other, "value": shares[one].get(other, 0)} for one in shares for other in shares
            ]
            image = heatmap(rows, panel_name(panel), {"scheme": "blues", "domain": [0, 1]}, ".0%", "datum.value > 0.55")
            figures.append((f"Rater confusion in {panel_name(panel)}", image))
    return figures


def label_distributions(evidence: Evidence) -> Figures:
    return [
        (f"Labels of {name}", bars(label_counts(items)[:_MOST_BARS], name)) for name, items in evidence.labelled.items()
    ]


def balance(evidence: Evidence) -> Figures:
    aspects = {
        "source": pl.col("corpus"),
        "language": pl.col("language"),
        "sex": pl.col("sex"),
        "age": AGE_BAND,
        "difficulty": pl.col("difficulty"),
    }
    figures = []
    for aspect, value in aspects.items():
        counts = evidence.items.group_by("task", value=value.fill_null("unknown")).len()
        if set(counts["value"]) != {"unknown"}:
            rows = counts.sort("task", "value").to_dicts()
            known = ["easy", "medium", "hard"] if aspect == "difficulty" else sorted(set(counts["value"]) - {"unknown"})
            palette = {"domain": [*known, "unknown"], "range": [*islice(cycle(COLOURS), len(known)), "#d5d9df"]}
            share = amounts("len", stack="normalize", axis={"format": "%", "tickCount": 2})
            colour = names("value", scale=palette, legend={"orient": "bottom", "columns": 3})
            encoding = {"y": names("task", sort=list(evidence.release.info.tasks)), "x": share, "color": colour}
            spec = {"width": 200, "height": {"step": 17}, "mark": "bar", "encoding": encoding}
            figures.append((f"Items by {aspect}", as_image(rows, spec, f"By {aspect}")))
    return figures


def cues_by_label(evidence: Evidence) -> Figures:
    figures = []
    for name, items in evidence.labelled.items():
        cues = [
            pl.col(f"{kind}_measures").struct.field(key).alias(title)
            for kind, chosen in _CUES.items()
            for key, title in chosen.items()
        ]
        common = [label for label, _ in label_counts(items)[:12]]
        standard = items.select("answer", *((cue - cue.mean()) / cue.std() for cue in cues)).explode("answer")
        means = (
            standard.filter(pl.col("answer").is_in(common))
            .group_by(column="answer")
            .agg(pl.when(pl.col(name).count() >= 3).then(pl.mean(name)) for name in standard.columns[1:])
            .sort("column")
        )
        rows = means.unpivot(index="column", variable_name="row").filter(pl.col("value").is_finite()).to_dicts()
        if rows:
            scale = {"scheme": "redblue", "reverse": True, "domain": [-1.5, 1.5], "clamp": True}
            figures.append((f"Cues by label in {name}", heatmap(rows, name, scale, "+.1f", "abs(datum.value) > 0.95")))
    return figures
