"""A task's scores for each corpus, language, fold or speaker, and for each sex and age."""

import math
from collections.abc import Mapping
from statistics import fmean, stdev
from typing import Any

import numpy as np
import polars as pl

from curation.evaluation.intervals import LEVEL, Bounds, Groups
from curation.evaluation.metrics.declaration import Scores
from curation.evaluation.metrics.measures import Measure, Positions
from curation.evaluation.score_result import Breakdown
from curation.evaluation.scored import Scored
from curation.release.info import TaskInfo

_SPEAKER = pl.format("{}/{}", "source", "speaker")
_DECADE = (pl.col("age").fill_nan(None) // 10 * 10).cast(pl.Int64, strict=False)
# Each with the units that vary freely inside one of its parts.
_PEOPLE = {
    "sex": (pl.col("sex"), pl.coalesce(_SPEAKER, "group")),
    "age": (pl.format("{}-{}", _DECADE, _DECADE + 9), pl.coalesce(_SPEAKER, "group")),
    "speaker": (_SPEAKER, pl.coalesce("dialogue", "id")),
}


def by_items(items: pl.DataFrame, measures: dict[str, Measure], bounds: dict[str, Bounds]) -> dict[str, Any]:
    """Every metric by what the items are. Corpora and languages also get intervals, and their unweighted mean."""
    found: dict[str, Any] = {"by_difficulty": _breakdown(items["difficulty"], measures)}
    for trait, column in (("source", "corpus"), ("language", "language")):
        parts = found[f"by_{trait}"] = _breakdown(items[column], measures)
        for name, positions in _parts(items[column]).items():
            groups = Groups(items["group"][positions])
            parts[name]["intervals"] = {
                key: whole.take(positions).interval(groups, bounds[key]) if parts[name][key] is not None else None
                for key, whole in measures.items()
            }
        known = [key for key in measures if len(parts) > 1 and all(part[key] is not None for part in parts.values())]
        found[f"over_{trait}s"] = {key: _unweighted_mean(list(parts.values()), key) for key in known}
    return found


def _unweighted_mean(parts: list[dict[str, Any]], metric: str) -> dict[str, Any]:
    """The parts' intervals are joined as Newcombe joins those of independent shares."""
    values, intervals = np.array([part[metric] for part in parts]), [part["intervals"][metric] for part in parts]
    mean = float(values.mean())
    if not all(intervals):
        return {"mean": mean, "interval": None}
    below, above = np.linalg.norm(np.array(intervals) - values[:, None], axis=0) / len(parts)
    return {"mean": mean, "interval": [float(mean - below), float(mean + above)]}


def matrix_column(task: TaskInfo) -> str:
    return task.fold_by or "corpus"


def train_by_test(task: TaskInfo, items: pl.DataFrame, records: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
    """The main metric on each corpus or language, of a model that was trained on each. Empty for most predictions."""
    stated = [records.get(id_, {}).get("trained_on") for id_ in items["id"]]
    responses = [own if isinstance(own, Mapping) else {} for own in stated]
    by = matrix_column(task)
    cells: dict[str, Breakdown] = {}
    for trained in sorted({name for own in responses for name in own}):
        for tested, positions in _parts(items[by]).items():
            given = [responses[at].get(trained) for at in positions]
            if any(given):
                scored = Scored.of(task, items[positions], given)
                cell = {"items": len(positions), "score": scored.value, "interval": scored.interval}
                cells.setdefault(trained, {})[tested] = cell
    return {"matrix": {"by": by, "metric": scored.metric, "about": scored.about, "cells": cells}} if cells else {}


def by_folds(items: pl.DataFrame, measures: dict[str, Measure]) -> dict[str, Any]:
    """Every metric in each fold, with its mean and standard deviation over the folds. Empty without folds."""
    if "fold" not in items or items["fold"].drop_nulls().n_unique() < 2:
        return {}
    folds = _breakdown(items["fold"], measures)
    values = {name: [fold[name] for fold in folds.values() if fold[name] is not None] for name in measures}
    spread = {name: {"mean": fmean(own), "sd": stdev(own)} for name, own in values.items() if len(own) > 1}
    return {"by_fold": folds, "over_folds": spread}


def by_people(items: pl.DataFrame, scores: Scores) -> dict[str, Any]:
    """The main metric with its interval, by who is in the clip, and each `worst` part that is really so."""
    main, declared = scores.main, scores.declared[scores.main]
    found: dict[str, Any] = {"worst": {}}
    for trait, (part_of, unit) in _PEOPLE.items():
        names, units = items.select(part=part_of, unit=unit).get_columns()
        parts: Breakdown = {}
        for name, positions in _parts(names).items():
            measure = scores.measures[main].take(positions)
            interval = measure.interval(Groups(units[positions]), declared.bounds)
            parts[name] = {"items": len(positions), main: _known(measure.value), "interval": interval}
        found[f"by_{trait}"] = parts
        scored = [name for name, part in parts.items() if part[main] is not None]
        tested = {name: parts[name][main] for name in scored if parts[name]["interval"]}
        if tested and len(scored) > 1:
            worst = (min if declared.higher_is_better else max)(tested, key=tested.__getitem__)
            level = LEVEL / (len(scored) - 1)  # one of many parts is always the worst
            if _is_really_worse(scores, names == worst, units, level):
                found["worst"][trait] = worst
    return found


def _is_really_worse(scores: Scores, within: pl.Series, units: pl.Series, level: float) -> bool:
    """Whether the part's interval lies wholly on the bad side of that of all other parts together."""
    declared, intervals = scores.declared[scores.main], []
    for side in (within, ~within):
        positions = side.fill_null(False).arg_true().to_numpy().astype(np.intp)
        groups = Groups(units[positions], level=level)
        intervals.append(scores.measures[scores.main].take(positions).interval(groups, declared.bounds))
    lower, higher = intervals if declared.higher_is_better else intervals[::-1]
    return bool(lower and higher and lower[1] < higher[0])


def _breakdown(names: pl.Series, measures: dict[str, Measure]) -> Breakdown:
    return {
        name: {"items": len(positions), **{key: _known(whole.take(positions).value) for key, whole in measures.items()}}
        for name, positions in _parts(names).items()
    }


def _parts(names: pl.Series) -> dict[str, Positions]:
    """The positions of each name's items. An item whose name is unknown is in no part."""
    parts = names.to_frame("name").with_row_index().drop_nulls().group_by("name").agg("index").sort("name")
    return {str(name): np.array(positions) for name, positions in parts.iter_rows()}


def _known(value: float) -> float | None:
    return None if math.isnan(value) else value
