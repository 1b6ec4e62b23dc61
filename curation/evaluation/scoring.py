"""Score a model's raw responses against a release."""

from pathlib import Path
from statistics import fmean
from typing import Any

import polars as pl

from curation.errors import InputError, suggest
from curation.evaluation.metrics import label_scores
from curation.evaluation.parsing import read_labels
from curation.evaluation.predictions import Predictions, match_predictions
from curation.release.reading import Release


def score(release: str | Path, predictions: Predictions, *, split: str = "test") -> dict[str, Any]:
    """Score `predictions` on one split of the release in the folder `release`."""
    opened = Release.open(release)
    items = opened.items.filter(pl.col("answer").is_not_null(), split=split)
    if items.is_empty():
        raise InputError(f"{release} has no answers in '{split}'. {suggest(split, set(opened.items['split']))}")
    responses = match_predictions(predictions, opened.items)
    tasks = {}
    for name, task in opened.info.tasks.items():
        rows = items.filter(task=name).to_dicts()
        if rows:
            texts = [responses.by_id.get(row["id"]) for row in rows]
            given = [read_labels(t or "", r["choices"], task.kind == "multi") for r, t in zip(rows, texts, strict=True)]
            missing = texts.count(None)
            scores = label_scores([row["answer"] for row in rows], given)
            tasks[name] = {"items": len(rows), **scores, "missing": missing, "unreadable": given.count(None) - missing}
    overall = {key: sum(task[key] for task in tasks.values()) for key in ("items", "missing", "unreadable")}
    overall["accuracy"] = fmean([t["accuracy"] for t in tasks.values()], [t["items"] for t in tasks.values()])
    return {"overall": overall, "tasks": tasks, "unknown": responses.unknown, "repeated": responses.repeated}
