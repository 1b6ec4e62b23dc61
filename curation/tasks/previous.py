"""Hold a new version to the items and splits of the one before, wherever they still qualify."""

from collections.abc import Collection
from typing import Protocol, Self

import polars as pl

from curation.core import tables
from curation.tasks.exclusions import rule_out


class PreviousVersion(Protocol):
    """What a published version's lock says of its clips."""

    @property
    def items(self) -> pl.DataFrame: ...

    @property
    def ever_tested(self) -> pl.DataFrame: ...

    def decoded(self, clips: pl.DataFrame) -> Self: ...

    def binding(self, task: str, stands_apart: bool) -> Self: ...


def with_history(clips: pl.DataFrame, task: str, previous: PreviousVersion | None) -> pl.DataFrame:
    """Add each clip's past.

    That is `was_item` and `was_fold` in this task, `was_tested` in any version, and `was_in`: its last split, the most
    guarded one. Folds are no splits here: their items were both trained and tested on.
    """
    if previous is None:
        return clips.with_columns(
            was_item=False, was_tested=False, was_in=pl.lit(None, pl.String), was_fold=pl.lit(None, tables.Count)
        )
    rank = pl.col("split").replace_strict(tables.SPLITS, range(len(tables.SPLITS)))
    in_task = pl.col("task") == task
    history = (
        previous.items.with_columns(pl.when(pl.col("fold").is_null()).then("split"))
        .group_by(tables.CLIP)
        .agg(
            was_item=in_task.any(),
            was_in=pl.col("split").sort_by(rank).last(),
            was_fold=pl.col("fold").filter(in_task).first(),
        )
    )
    tested = previous.ever_tested.select(tables.CLIP).unique().with_columns(was_tested=True)
    known = clips.join(history, on=tables.CLIP, how="left").join(tested, on=tables.CLIP, how="left")
    return known.with_columns(pl.col("was_item", "was_tested").fill_null(False))


def pinned_splits(clips: pl.DataFrame, splits: Collection[str]) -> dict[str, str]:
    """The groups whose split is settled by their past: test before validation before train."""
    past = clips.select("group", past=pl.when("was_tested").then(pl.lit("test")).otherwise("was_in"))
    return {
        group: split
        for split in tables.SPLITS
        if split in splits
        for group in past.filter(past=split)["group"].unique()
    }


def pinned_folds(clips: pl.DataFrame) -> dict[str, int]:
    """The fold that each group was in; the lowest, where groups have merged since."""
    return dict(clips.drop_nulls("was_fold").group_by("group").agg(pl.min("was_fold")).iter_rows())


def guard_test_clips(rows: pl.DataFrame) -> pl.DataFrame:
    """Where a task has no test split, or an official split has changed, pinning alone would let such a clip through."""
    to_train = pl.col("was_tested") & (pl.col("split") == "train")
    return rule_out(
        rows, to_train, "split", "was_in_test", "an earlier version tested on it, so it is not for training"
    )
