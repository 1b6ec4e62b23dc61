"""A task's scores for each source, fold or speaker, and for each sex and age."""

import math
from statistics import fmean, stdev
from typing import Any

import numpy as np
import polars as pl

from curation.evaluation.intervals import Groups
from curation.evaluation.metrics.declaration import Scores
from curation.evaluation.metrics.measures import Measure, Positions
from curation.evaluation.score_result import Breakdown

_FEWEST_FOR_WORST = 10  # items; a smaller group is often the worst by luck
_SPEAKER = pl.format("{}/{}", "source", "speaker")
_DECADE = (pl.col("age").fill_nan(None) // 10 * 10).cast(pl.Int64, strict=False)
# Each with the units that vary freely inside one of its parts.
_PEOPLE = {
    "sex": (pl.col("sex"), pl.coalesce(_SPEAKER, "group")),
    "age": (pl.format("{}-{}", _DECADE, _DECADE + 9), pl.coalesce(_SPEAKER, "group")),
    "speaker": (_SPEAKER, pl.coalesce("dialogue", "id")),
}


def by_items(items: pl.DataFrame, measures: dict[str, Measure]) -> dict[str, Breakdown]:
    """Every metric, by what the items are."""
    columns = {"by_source": "corpus", "by_language": "language", "by_difficulty": "difficulty"}
    return {key: _breakdown(items[column], measures) for key, column in columns.items()}


def by_folds(items: pl.DataFrame, measures: dict[str, Measure]) -> dict[str, Any]:
    """Every metric in each fold, with its mean and standard deviation over the folds. Empty without folds."""
    if "fold" not in items or items["fold"].drop_nulls().n_unique() < 2:
        return {}
    folds = _breakdown(items["fold"], measures)
    values = {name: [fold[name] for fold in folds.values() if fold[name] is not None] for name in measures}
    spread = {name: {"mean": fmean(own), "sd": stdev(own)} for name, own in values.items() if len(own) > 1}
    return {"by_fold": folds, "over_folds": spread}


def by_people(items: pl.DataFrame, scores: Scores) -> dict[str, Any]:
    """The main metric with its interval, by who is in the clip, and the name of each `worst` part."""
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
        scored = {name: part[main] for name, part in parts.items() if part[main] is not None}
        large = [name for name in scored if parts[name]["items"] >= _FEWEST_FOR_WORST]
        if len(compared := large if len(large) > 1 else list(scored)) > 1:
            found["worst"][trait] = (min if declared.higher_is_better else max)(compared, key=scored.__getitem__)
    return found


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
