"""Give each of a source's clips its answer for one task, or the earliest reason why the task cannot use it."""

import json
from collections.abc import Collection
from typing import get_args

import polars as pl

from curation.agreement.scales import on_one_scale
from curation.core import tables
from curation.core.errors import InputError, suggest
from curation.core.io.user_files import column_name
from curation.core.progress import say_once
from curation.core.workspace.manifest import SourceEntry, Task
from curation.core.workspace.merged_questions import counted_question
from curation.core.workspace.sources import Origin
from curation.tasks.exclusions import rule_out
from curation.tasks.kinds.base import KINDS
from curation.tasks.label_maps import add_own_choices, map_labels
from curation.tasks.recount import released_votes
from curation.tasks.screening.decided_labels import CURATOR
from curation.tasks.screening.outcomes import DROPPED

_FIXED = [
    "choices",
    "prompt",
    "answer_clip",
    "extra",
    "label_split",
    "label_fold",
]  # by a published benchmark, for each item
SHOWN_MODALITY = (
    pl.when(pl.col("has_video") & ~pl.col("has_audio"))
    .then(pl.lit("face"))
    .when(pl.col("has_audio") & ~pl.col("has_video"))
    .then(pl.lit("voice"))
    .otherwise(pl.lit("audiovisual"))
)


def candidates(clips: pl.DataFrame, answers: pl.DataFrame, task: Task, entry: SourceEntry, where: str) -> pl.DataFrame:
    """`clips` carry their verdicts. The result has the same rows, with a null `reason` where the task can use one."""
    shipped = _with_shipped_media(clips, task, entry)
    asked = {}
    for question, labels in entry.questions.items():
        rows = _with_answer(shipped, answers, question, entry, where)
        missing = pl.format(f"no {column_name(question)} label from {{}} votes or the corpus", "modality")
        rows = rule_out(rows, pl.col("answer").is_null(), "agree", "no_label", missing)
        if task.select == "gated":
            objection = pl.col("objection")
            rows = rule_out(rows, objection.is_not_null(), "filter", objection, pl.col("objection_detail"))
        if entry.numeric:
            rows = on_one_scale(rows, where)
        elif not KINDS[task.kind].has_labels:
            rows = rows.with_columns(choices=pl.lit(labels, tables.Texts))
        elif task.select == "given":
            rows = add_own_choices(rows, labels)
        else:
            rows = map_labels(rows, labels or [], entry.map, where)
        rows = released_votes(rows).drop("measure")
        asked[column_name(question)] = rows.sort("clip_id")
    rows = _joined(asked) if KINDS[task.kind].several_questions else rows
    if entry.within:
        outside = ~pl.col("split").is_in(entry.within).fill_null(False)
        detail = pl.format("official split {}", pl.col("split").fill_null("none"))
        rows = rule_out(rows, outside, "split", "other_split", detail)
    if entry.corpus:
        rows = rule_out(
            rows, pl.col("corpus").ne_missing(entry.corpus), "split", "other_corpus", f"not in {entry.corpus}"
        )
    return _without_extra(rows, task.drop_extra, where) if task.drop_extra else rows


def _without_extra(rows: pl.DataFrame, dropped: Collection[str], where: str) -> pl.DataFrame:
    notes = [json.loads(extra or "{}") for extra in rows["extra"]]
    keys = {key for own in notes for key in own}
    for key in dropped:
        if keys and key not in keys:
            say_once(f"{where}: `drop_extra` names '{key}', which no item has. {suggest(key, keys)}")
    kept = ({key: note for key, note in own.items() if key not in dropped} for own in notes)
    extras = [json.dumps(own, ensure_ascii=False) if own else None for own in kept]
    return rows.with_columns(extra=pl.Series(extras, dtype=pl.String))


def _with_shipped_media(clips: pl.DataFrame, task: Task, entry: SourceEntry) -> pl.DataFrame:
    media_failed = (pl.col("stage") != "filter").fill_null(False)
    excused = (media_failed & (task.media == "optional")) | (~media_failed & (task.select == "given"))
    rows = clips.with_columns(
        pl.col("has_video", "has_audio").fill_null(False) & ~media_failed,
        pl.when(~excused).then(pl.col("stage", "reason", "detail")),
    )
    rows = rule_out(rows, pl.col("withdrawn"), "filter", DROPPED, pl.col("decision"))
    video, audio = pl.col("has_video"), pl.col("has_audio")
    if variant := entry.variant:
        needs_sound = "sound" in variant.changes or variant.drop == "video"
        needs_picture = "picture" in variant.changes or variant.drop == "audio"
        for lacking, what in ((~audio & needs_sound, "sound"), (~video & needs_picture, "picture")):
            rows = rule_out(rows, lacking & (video | audio), "split", "variant_impossible", f"the clip has no {what}")
        rows = rows.with_columns(video & (variant.drop != "video"), audio & (variant.drop != "audio"))
    return rows.with_columns(modality=SHOWN_MODALITY)


def _with_answer(
    rows: pl.DataFrame, answers: pl.DataFrame, question: str, entry: SourceEntry, where: str
) -> pl.DataFrame:
    origin, name = entry.origin, pl.col("question")
    relabelled = (name == column_name(question)) & (pl.col("origin") == CURATOR)
    asked = answers.filter((name == counted_question(entry, question)) | relabelled)
    if asked.is_empty():
        hint = suggest(column_name(question), answers["question"].unique())
        raise InputError(f"{where}: the source has no votes or labels for the question '{question}'. {hint}")
    present = [name for name in get_args(Origin) if name in set(asked["origin"].unique())]
    if origin and origin not in present:
        raise InputError(f"{where}: the source has no {origin} labels for '{question}'. {suggest(origin, present)}")
    origins = [origin] if origin else present[:1]
    if not origin and origins == ["perceived"]:
        origins.append("given")  # the table's own label stands in where raters have not voted
    # The curator's word, else the votes on just what the item ships, else a label that holds for any modality.
    best = (
        asked.filter(pl.col("origin").is_in([CURATOR, *origins]))
        .join(rows.select("clip_id", shipped="modality"), on="clip_id")
        .filter((pl.col("modality") == pl.col("shipped")) | (pl.col("modality") == "any"))
        .sort(pl.col("origin") != CURATOR, pl.col("modality") == "any")
        .with_columns(pl.col(*_FIXED, "votes", "soft_label", "raters", "measure").backward_fill().over("clip_id"))
        .unique("clip_id", keep="first")
        .select(
            "clip_id",
            "answer",
            *_FIXED,
            *tables.CERTAINTY,
            "measure",
            label_origin="origin",
            objection="reason",
            objection_detail="detail",
        )
    )
    return rows.join(best, on="clip_id", how="left").with_columns(
        split=pl.coalesce("label_split", "split"), fold=pl.coalesce("label_fold", "fold")
    )


def _joined(asked: dict[str, pl.DataFrame]) -> pl.DataFrame:
    """One answer for each question. Choices and votes say which question they belong to; the least sure part counts."""
    rows, *others = asked.values()
    for other in others:
        for stage in tables.STAGES:
            failed = pl.lit(other["stage"] == stage)
            rows = rule_out(rows, failed, stage, pl.lit(other["reason"]), pl.lit(other["detail"]))

    def named(question: str, part: pl.DataFrame) -> pl.DataFrame:
        prefixed = pl.element().struct.with_fields(label=f"{question}: " + pl.field("label"))
        return part.with_columns(
            pl.col("choices").list.eval(f"{question}: " + pl.element()),
            pl.col("votes", "soft_label").list.eval(prefixed),
        )

    parts = pl.concat(named(question, part) for question, part in asked.items())
    lists = ["answer", "choices", "votes", "soft_label"]
    merged = parts.group_by("clip_id").agg(
        pl.col(lists).explode().drop_nulls(),
        pl.col("raters", "agreement").min(),
        pl.col("difficulty").sort_by("agreement").first(),
        pl.col("modalities_disagree").max(),
    )
    merged = merged.with_columns(pl.when(pl.col(name).list.len() > 0).then(name) for name in lists)
    return rows.drop(set(merged.columns) - {"clip_id"}).join(merged, on="clip_id")
