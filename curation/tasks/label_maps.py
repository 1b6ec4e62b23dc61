"""Translate a corpus's labels into a task's."""

import polars as pl

from curation.errors import InputError, suggest
from curation.tasks.candidates import rule_out
from curation.workspace.manifest import Draw


def _fold(label: str) -> str:
    return " ".join(label.lower().split())


def map_labels(rows: pl.DataFrame, draw: Draw, where: str) -> pl.DataFrame:
    """Spell answers and votes as the task does. A label that is neither the task's nor mapped is an error."""
    labels = draw.labels or []
    spelling = {_fold(label): label for label in labels}
    rules = spelling | {_fold(old): new and spelling[_fold(new)] for old, new in draw.map.items()}
    # A misspelt vote would only weaken a majority in silence, so the losing votes are checked too.
    voted = pl.col("votes").list.eval(pl.element().struct.field("label"))
    used = pl.concat([rows.select("clip_id", label=column) for column in (pl.col("answer"), voted)]).explode("label")
    translation = {}
    for label, clip_id in used.drop_nulls().group_by("label").agg(pl.col("clip_id").min()).sort("label").iter_rows():
        if _fold(label) not in rules:
            raise InputError(
                f"{where}: the label '{label}' (clip {clip_id}) is not one of the task's. {suggest(label, labels)} "
                f"Correct it, or add `map: {{{label}: <a task label, or null to drop such clips>}}`."
            )
        translation[label] = rules[_fold(label)]

    translated = pl.element().replace_strict(translation, default=None, return_dtype=pl.String)
    answer = pl.col("answer").list.eval(translated).list.drop_nulls().list.unique().list.sort()
    detail = pl.format("{} is mapped to null", pl.col("answer").list.join(", "))
    rows = rule_out(rows, answer.list.len() == 0, "split", "label_dropped", detail)
    votes = (
        rows.select("clip_id", "votes")
        .explode("votes")
        .unnest("votes")
        .drop_nulls()
        .group_by("clip_id", pl.col("label").replace({old: new for old, new in translation.items() if new}))
        .agg(pl.col("count").sum())
        .sort("count", "label", descending=[True, False])
        .group_by("clip_id")
        .agg(votes=pl.struct("label", "count"))
    )
    mapped = rows.drop("votes").join(votes, on="clip_id", how="left")
    return mapped.with_columns(answer=answer, choices=pl.lit(labels, pl.List(pl.String)))
