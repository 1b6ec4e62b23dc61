"""Choose the metric of each task, and make its column from the results."""

from dataclasses import replace
from typing import Any, cast

import numpy as np

from curation.core.errors import InputError, suggest
from curation.core.tables import Row
from curation.evaluation.headline import pooled, tasks_to_pool
from curation.evaluation.intervals import Groups, Interval
from curation.evaluation.leaderboard.entries import Entry
from curation.evaluation.leaderboard.paired import differences
from curation.evaluation.leaderboard.standings import Column, aligned, make_column
from curation.evaluation.metrics.measures import Mean
from curation.evaluation.score_result import are_shares, item_scores


def score_columns(entries: list[Entry], tasks: list[str], metric: str | None) -> list[Column]:
    """The column to rank by comes first. It pools the tasks with labels, or else all, that are on its scale."""
    metrics = _metrics(entries, tasks, metric)
    abouts = {task: described(entries, task, name)["about_metrics"][name] for task, name in metrics.items()}
    ranked = [task for task in metrics if entries[0].has_labels(task)] or list(metrics)
    ranked = tasks_to_pool({task: [entry.scores["tasks"][task] for entry in entries] for task in ranked})
    scales = {task: (about["higher_is_better"], list(about["bounds"])) for task, about in abouts.items()}
    ranked = [task for task in ranked if scales[task] == scales[ranked[0]]]
    parts = [("Overall", ranked)] if len(ranked) > 1 else []
    parts += [(task, [task]) for task in sorted(metrics, key=lambda task: task not in ranked)]
    return [score_column(entries, title, {task: metrics[task] for task in names}) for title, names in parts]


def _metrics(entries: list[Entry], tasks: list[str], wanted: str | None) -> dict[str, str]:
    """By task. One on which no result has the `wanted` metric is left out."""
    if not wanted:
        return {task: described(entries, task)["main_metric"] for task in tasks}
    offered = {task: {name for entry in entries for name in entry.scores["tasks"][task]["metrics"]} for task in tasks}
    spelling = {name.lower(): name for names in offered.values() for name in names}
    if not (name := spelling.get(wanted.lower())):
        raise InputError(f"--metric: no result has '{wanted}'. {suggest(wanted, spelling.values())}")
    return {task: name for task in tasks if name in offered[task]}


def described(entries: list[Entry], task: str, metric: str | None = None) -> Row:
    """The task in the result that says most about it, for what all share: baselines, raters and the main metric."""
    results: list[Row] = [entry.scores["tasks"][task] for entry in entries]
    return max(results, key=lambda one: (metric in one["metrics"], len(one["metrics"])))


def blind_score(entries: list[Entry], metrics: dict[str, str], baseline: str) -> float | None:
    results = {task: described(entries, task, metric) for task, metric in metrics.items()}
    return _pooled(results, {task: results[task]["baselines"][baseline].get(name) for task, name in metrics.items()})


def _pooled(results: Row, values: dict[str, float | None]) -> float | None:
    if None in values.values():
        return None
    return pooled(cast(dict[str, float], values), {task: results[task]["items"] for task in values})


def score_column(entries: list[Entry], title: str, metrics: dict[str, str], alike: bool = False) -> Column:
    """A run that missed what a task is about has no pooled score and no paired test, unless all count as `alike`."""
    abouts = [described(entries, task, name)["about_metrics"][name] for task, name in metrics.items()]
    about = abouts[0].copy()
    about["per_item"] = all(each["per_item"] for each in abouts)
    missed = {entry.name: what for entry in entries for task in metrics if (what := entry.shown(task)["missed"])}
    apart = set() if alike or len(missed) == len(entries) else set(missed)
    items = {entry.name: rows for entry in entries if (rows := _item_scores(entry, metrics))}
    column = make_column(title, metrics, {name: rows for name, rows in items.items() if name not in apart}, about)

    values, intervals = {}, {}
    (task, name), *others = metrics.items()
    for entry in entries:
        results = entry.scores["tasks"]
        value = _pooled(results, {task: results[task].get(name) for task, name in metrics.items()})
        if value is None or (others and entry.name in apart):
            continue
        values[entry.name], intervals[entry.name] = value, column.intervals.get(entry.name)
        if entry.name in items and (entry.name in apart or not are_shares(about)):
            stated = results[task]["intervals"].get(name)
            intervals[entry.name] = _pooled_interval(items[entry.name], column) if others else stated
    column = replace(
        column,
        values=values,
        intervals=intervals,
        constant=blind_score(entries, metrics, "majority"),
        given={entry.name: entry.given(list(metrics)) for entry in entries},
        missed=missed,
    )
    constant = next(filter(None, (_item_scores(entry, metrics, constant=True) for entry in entries)), [])
    beating = {model for model in values if model in items and _beats_constant(column, model, items[model], constant)}
    return replace(column, beat_constant=beating)


def _item_scores(entry: Entry, metrics: dict[str, str], constant: bool = False) -> list[Row]:
    """Empty unless the result has them for every task."""
    parts = [item_scores(entry.scores, task, name, constant) or [] for task, name in metrics.items()]
    return [dict(row) for part in parts for row in part] if all(parts) else []


def _pooled_interval(items: list[Row], column: Column) -> Interval:
    """Student's, from a jackknife over the groups, for item scores that are no shares."""
    scores, names = aligned({"score": items}, column.tasks)
    interval = Mean(scores["score"].to_numpy()).interval(Groups(names), (None, None))
    bounds: Any = column.about["bounds"]  # an open end is None
    return interval and np.clip(interval, *bounds).tolist()


def _beats_constant(column: Column, name: str, items: list[Row], constant: list[Row]) -> bool:
    """By a paired test. Where no result has the constant's item scores, the model's interval decides."""
    if column.constant is None:
        return False
    if constant:
        scores, groups = aligned({"model": items, "constant": constant}, column.tasks)
        (found,) = differences(scores * column.sign, groups, shares=False)
        return found.better == "model" and found.is_real
    interval = column.intervals.get(name)
    return bool(interval) and all(column.sign * (end - column.constant) > 0 for end in interval or [])
