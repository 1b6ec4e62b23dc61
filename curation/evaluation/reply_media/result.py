"""What `score` says of replies' media. docs/results.md says what each field means."""

from typing import Any, NotRequired, TypedDict

import polars as pl

from curation.evaluation.intervals import Groups, Interval


class Mean(TypedDict):
    mean: float | None
    interval: Interval
    replies: int  # behind the mean
    left_out: NotRequired[dict[str, int]]  # the other replies, by why they were not measured
    ratings: NotRequired[int]
    raters: NotRequired[int]


class FileCounts(TypedDict):
    play: int | None  # None where that could not be tried
    missing: int
    broken: int | None


class ReplyMedia(TypedDict):
    replies: int
    files: dict[str, FileCounts]  # by kind, if any prediction names one
    speech_model: str | None
    measures: dict[str, Mean]
    lag: float | None  # the median, in seconds
    not_computed: dict[str, str]  # by measure: why
    people: dict[str, Mean]
    rating_pages: NotRequired[str]
    items: list[dict[str, Any]]  # `id`, the measures by their names, and `faults`


def mean_of(values: dict[str, float], scale: tuple[float, float], items: pl.DataFrame) -> Mean:
    """`values` are by the id of one of `items`, whose groups widen the interval."""
    if not values:
        return {"mean": None, "interval": None, "replies": 0}
    low, high = scale
    rows = pl.DataFrame({"id": list(values), "value": list(map(float, values.values()))}).join(items, on="id")
    shares = rows.select(((pl.col("value") - low) / (high - low)).clip(0, 1))
    interval = Groups(rows["group"]).mean_intervals(shares)["value"]
    return {
        "mean": sum(values.values()) / len(values),
        "interval": interval and [low + share * (high - low) for share in interval],
        "replies": len(values),
    }
