"""The page's charts and lists of clips, from the evidence."""

from collections.abc import Sequence

import polars as pl

from curation.audit.checks.raters import items_of, panel_name
from curation.audit.evidence import Evidence
from curation.audit.finding import noted
from curation.audit.page.reasons import in_words, plain_detail
from curation.audit.sweep import AGE_BAND
from curation.core import tables
from curation.core.pages.charts import COLOURS, Bars, Chart, Dots, Heatmap, Rows, Stacks
from curation.core.tables import Row
from curation.release.card import label_counts

UNKNOWN = "unknown"
_MOST_BARS = 30
_CELLS = {"row": pl.String, "column": pl.String, "value": pl.Float64}
BASELINES = {
    "random": "chance",
    "majority": "constant answer",
    "metadata": "source, speaker, length",
    "text": "words alone",
    "position": "commonest place",
    "longest": "longest choice",
    "shortest": "shortest choice",
    "choices": "choices alone",
    "cues": "cues alone",
}
_RATERS = ["held-out rater", "held-out simulated rater"]
_STAGES = {
    "ingest": "with a file and a row",
    "agree": "with a label",
    "shortlist": "on the shortlist",
    "segment": "that could be cut",
    "filter": "past the gates and votes",
    "split": "chosen by a task",
}
_NO_NOTE = pl.lit("")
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


def task_rows(evidence: Evidence) -> list[Row]:
    return [
        {"task": name, "items": len(items), "clips": noted(items, _NO_NOTE)}
        for name in evidence.release.info.tasks
        if len(items := evidence.of_task(name))
    ]


def funnel_rows(evidence: Evidence) -> list[Row]:
    """Each reason for which a source lost clips, in the order of the stages."""
    if not evidence.build:
        return []
    parts = evidence.build.left_out.sort("clip_id").partition_by("source", "stage", "reason", as_dict=True)
    return [
        {
            "name": f"left-out/{source}/{stage}/{reason}",
            "source": source,
            "reason": reason,
            "why": in_words(reason),
            "example": plain_detail(reason, part["detail"][0]),
            "clips": noted(part, _NO_NOTE),
        }
        for (source, stage, reason), part in sorted(
            parts.items(), key=lambda e: (e[0][0], tables.STAGES.index(e[0][1]), e[0][2])
        )
    ]


def funnel(evidence: Evidence) -> list[Chart]:
    if not evidence.build:
        return []
    charts: list[Chart] = []
    for source, counts in evidence.build.counts.items():
        lost = evidence.build.left_out.filter(source=source)["stage"]
        left = counts["ingested"]
        steps = [("rows and files", left)]
        for stage in tables.STAGES:
            if stage in lost:
                left -= int((lost == stage).sum())
                steps.append((_STAGES[stage], left))
        charts.append(Bars(source, [*steps, ("released", counts["released"])]))
    return charts


def guessers(evidence: Evidence) -> dict[str, str]:
    """Those that have a score in some task."""
    scored = {key for scores in evidence.scores.values() for key, own in scores["baselines"].items() if own}
    return {key: title for key, title in BASELINES.items() if key in scored}


def baselines(evidence: Evidence) -> list[Chart]:
    """Of the tasks whose scores rise to 1. A correlation under 0, as a guesser may have, stands at 0."""
    cells = []
    for name, scores in evidence.scores.items():
        metric, about = scores["main_metric"], evidence.release.info.tasks[name]
        own = {who: scores["baselines"].get(key, {}).get(metric) for key, who in BASELINES.items()}
        for part in [] if about.rules.several_questions else about.agreement:
            if part["human"] and part["human"].get("items", 0) == part["human"].get("task_items"):  # it covers the task
                by_metric = part["human"].get("scores") or {about.rules.main_metric: part["human"]["score"]}
                own[_RATERS[part["origin"] != "perceived"]] = by_metric.get(metric)
        known = {who: max(score, 0) for who, score in own.items() if score is not None}
        if all(score <= 1 for score in known.values()):
            cells += [(f"{name} ({metric})", who, score) for who, score in known.items()]
    frame = pl.DataFrame(cells, _CELLS, orient="row")
    return [Dots("Baselines and the human score", *_grid(frame, [*BASELINES.values(), *_RATERS]))]


def sweeps(sweep: pl.DataFrame) -> dict[str, list[Chart]]:
    charts: dict[str, list[Chart]] = {}
    for (panel, aspect), part in sweep.partition_by("panel", "aspect", as_dict=True).items():
        cells = part.select(row=pl.format("{} or more", "min_agreement"), column="value", value="clips")
        if aspect == "all":
            charts.setdefault(panel, []).append(Bars("Clips kept, by agreement", cells.select("row", "value").rows()))
        elif part["value"].n_unique() > 1:
            charts.setdefault(panel, []).append(_stacks(f"Share by {aspect}", cells))
    return charts


def confusions(evidence: Evidence) -> list[Chart]:
    charts: list[Chart] = []
    for panel in evidence.panels:
        if (shares := panel["confusion"]) and len(items_of(evidence, panel)):
            cells = [(one, other, shares[one].get(other, 0)) for one in shares for other in shares]
            charts.append(Heatmap(panel_name(panel), *_grid(pl.DataFrame(cells, _CELLS, orient="row"))))
    return charts


def label_distributions(evidence: Evidence) -> list[Chart]:
    return [Bars(name, label_counts(items)[:_MOST_BARS]) for name, items in evidence.labelled.items()]


def balance(evidence: Evidence) -> list[Chart]:
    aspects = {
        "source": pl.col("corpus"),
        "language": pl.col("language"),
        "sex": pl.col("sex"),
        "age": AGE_BAND,
        "difficulty": pl.col("difficulty"),
    }
    charts: list[Chart] = []
    for aspect, value in aspects.items():
        cells = evidence.items.group_by(row="task", column=value.fill_null(UNKNOWN), maintain_order=True).len("value")
        if set(cells["column"]) != {UNKNOWN}:
            charts.append(_stacks(f"By {aspect}", cells, ["easy", "medium", "hard"]))
    return charts


def cues_by_label(evidence: Evidence) -> list[Chart]:
    charts: list[Chart] = []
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
        cells = means.unpivot(index="column", variable_name="row").filter(pl.col("value").is_finite())
        if len(cells):
            charts.append(Heatmap(name, *_grid(cells, sorted(common)), form="{:+.1f}", fullest=1.5))
    return charts


def _grid(cells: pl.DataFrame, order: Sequence[str] | None = None) -> tuple[list[str], Rows]:
    """A chart's columns and rows, from `cells` that have a `row`, a `column` and a `value`."""
    values = {(row, column): value for row, column, value in cells.select("row", "column", "value").iter_rows()}
    present = cells["column"].unique(maintain_order=True).to_list()
    columns = present if order is None else [name for name in order if name in present]
    rows = cells["row"].unique(maintain_order=True)
    return columns, [(row, [values.get((row, column)) for column in columns]) for row in rows]


def _stacks(title: str, cells: pl.DataFrame, order: Sequence[str] = ()) -> Stacks:
    """The rarest columns become one, where there are more than colours."""
    totals = cells.group_by("column").agg(pl.sum("value")).sort("value", "column", descending=[True, False])
    common = totals["column"].head(COLOURS - 1 if len(totals) > COLOURS else COLOURS).to_list()
    named = pl.when(pl.col("column").is_in(common)).then("column").otherwise(pl.lit("others"))
    merged = cells.group_by("row", column=named, maintain_order=True).agg(pl.sum("value"))
    columns = dict.fromkeys([*order, *sorted(set(common) - {UNKNOWN}), "others", UNKNOWN])
    return Stacks(title, *_grid(merged, list(columns)))
