"""Translate a corpus's labels into a task's."""

from collections.abc import Mapping

import polars as pl

from curation.agreement.ticks import TICKS
from curation.core import tables
from curation.core.errors import InputError, suggest
from curation.core.spelling import as_vote, fold_label
from curation.tasks.exclusions import rule_out
from curation.tasks.recount import recount
from curation.tasks.screening.decided_labels import CURATOR


def label_rules(labels: list[str], mapping: Mapping[str, str | None]) -> dict[str, str | None]:
    """From a label in lower case to the task's own spelling of what it becomes; None drops it."""
    spelling = {fold_label(label): label for label in labels}
    # A joint task's map also holds the targets of its other questions.
    own = {old: new for old, new in mapping.items() if new is None or fold_label(new) in spelling}
    rules = {**spelling, **{fold_label(old): new and spelling[fold_label(new)] for old, new in own.items()}}
    return {as_vote(old): new for old, new in rules.items() if as_vote(old)} | rules


def map_labels(rows: pl.DataFrame, labels: list[str], mapping: Mapping[str, str | None], where: str) -> pl.DataFrame:
    """Spell answers and votes as the task does. A label that is neither the task's nor mapped is an error."""
    rules = label_rules(labels, mapping)
    # A misspelt vote would only weaken a majority in silence, so the losing votes are checked too.
    voted = pl.col("votes").list.eval(pl.element().struct.field("label"))
    used = pl.concat([rows.select("clip_id", label=column) for column in (pl.col("answer"), voted)]).explode("label")
    used = used.drop_nulls().group_by("label").agg(pl.min("clip_id"))
    used = used.with_columns(pl.col("label").str.split(TICKS)).explode("label")
    translation = {}
    for label, clip_id in used.sort("label", "clip_id").iter_rows():
        if fold_label(label) not in rules:
            clip = rows.filter(clip_id=clip_id).row(0, named=True)
            place = "its votes" if clip["votes"] else "its source"
            place = "quality/decisions.csv" if clip["label_origin"] == CURATOR else place
            raise InputError(
                f"{where}: the label '{label}' (clip {clip_id}), from {place}, is not one of the task's. "
                f"{suggest(fold_label(label), labels)} Correct it, or add "
                f"`map: {{{label}: <a task label, or null to drop such clips>}}`."
            )
        translation[label] = rules[fold_label(label)]

    translated = pl.element().replace_strict(translation, default=None, return_dtype=pl.String)
    answer = pl.col("answer").list.eval(translated).list.drop_nulls().list.unique().list.eval(tables.IN_ORDER)
    detail = pl.format("{} is mapped to null", pl.col("answer").list.join(", "))
    rows = rule_out(rows, answer.list.len() == 0, "split", "label_dropped", detail)
    # Dawid-Skene's soft label also names labels that nobody gave to any of these clips.
    believed = rows["soft_label"].explode().struct.field("label").drop_nulls().unique()
    names = {label: new for label in {*translation, *believed} if (new := rules.get(fold_label(label)))}
    return recount(rows.with_columns(answer=answer, choices=pl.lit(labels, tables.Texts)), names)


def add_own_choices(rows: pl.DataFrame, labels: list[str] | None) -> pl.DataFrame:
    """For items taken as given: their own choices, else the task's labels and any other that an answer uses.

    A stray label joins the choices of all items that share them, so that it gives no single answer away.
    """
    rows = rows.with_columns(pl.col("choices").fill_null(pl.lit(labels or [], tables.Texts)))
    offered = rows.group_by("choices").agg(used=pl.col("answer").explode().drop_nulls().unique().sort())
    completed = []
    for choices, used in offered.iter_rows():
        spelling = {fold_label(label): label for label in [*used, *choices]}
        strays = [label for label in used if spelling[fold_label(label)] == label and label not in choices]
        mine = rows.filter(pl.col("choices") == pl.lit(choices, tables.Texts))
        respelt = pl.element().replace({label: spelling[fold_label(label)] for label in used})
        completed.append(
            mine.with_columns(pl.col("answer").list.eval(respelt), choices=pl.lit([*choices, *strays], tables.Texts))
        )
    return pl.concat(completed)
