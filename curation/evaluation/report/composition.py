"""A task's items, speakers and hours, by split, class and source."""

from itertools import product

import polars as pl

from curation.core import tables
from curation.evaluation.parts import has_own_choices
from curation.release.info import TaskInfo

_SPEAKER = pl.format("{}/{}", "source", "speaker").drop_nulls()
_KEY = ["source", "class", "split"]


def with_classes(items: pl.DataFrame, task: TaskInfo) -> pl.DataFrame:
    """Each item with its `classes`, and with its fold in place of its `split` where it has one."""
    answers, has_classes = items["answer"].to_list(), task.has_labels and not has_own_choices(items, task.rules)
    classes = [task.rules.classes(answer) if answer and has_classes else [] for answer in answers]
    return items.select(
        "source",
        "speaker",
        "group",
        "corpus",
        "duration",
        classes=pl.Series(classes, dtype=pl.List(pl.String)),
        split=pl.coalesce(pl.format("fold {}", "fold"), "split"),
    )


def splits_in_order(items: pl.DataFrame) -> list[str]:
    found = set(items["split"].drop_nulls())
    folds = sorted(found - set(tables.SPLITS), key=lambda name: (len(name), name))
    return [*(split for split in tables.SPLITS if split in found), *folds]


def composition(items: pl.DataFrame) -> pl.DataFrame:
    """From `with_classes`. A null source, class or split stands for all of them together."""
    by_class = items.explode("classes").drop_nulls("classes").rename({"classes": "class"})
    parts = []
    for chosen in product([False, True], repeat=len(_KEY)):
        key = [name for name, used in zip(_KEY, chosen, strict=True) if used]
        counts = {
            "items": pl.len(),
            "speakers": pl.when(pl.col("speaker").count() > 0).then(_SPEAKER.n_unique()),
            "hours": pl.when(pl.col("duration").count() > 0).then((pl.col("duration").sum() / 3600).round(6)),
        }
        rows = by_class if "class" in key else items
        parts.append(rows.group_by(key).agg(**counts) if key else rows.select(**counts))
    return pl.concat(parts, how="diagonal").select(*_KEY, "items", "speakers", "hours").sort(_KEY, nulls_last=True)
