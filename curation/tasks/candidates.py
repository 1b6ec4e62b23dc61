"""Give each of a source's clips its answer for one task, or the earliest reason why the task cannot use it."""

from typing import get_args

import polars as pl

from curation import tables
from curation.errors import InputError, suggest
from curation.screening.verdicts import CURATOR, DROPPED
from curation.workspace.manifest import Draw, Task
from curation.workspace.sources import Origin
from curation.workspace.user_files import column_name

_ANSWER_COLUMNS = ["answer", "choices", "prompt", "answer_clip", "extra", "votes", "raters", "agreement", "difficulty"]


def rule_out(
    rows: pl.DataFrame, when: pl.Expr, stage: str, reason: str | pl.Expr, detail: str | pl.Expr
) -> pl.DataFrame:
    """Record a reason on the rows that meet `when`, unless the same or an earlier stage has ruled them out."""
    earlier = tables.STAGES[: tables.STAGES.index(stage) + 1]
    applies = when.fill_null(False) & ~pl.col("stage").is_in(earlier).fill_null(False)
    values = {"stage": stage, "reason": reason, "detail": detail}
    return rows.with_columns(
        pl.when(applies).then(pl.lit(value) if isinstance(value, str) else value).otherwise(name).alias(name)
        for name, value in values.items()
    )


def candidates(clips: pl.DataFrame, answers: pl.DataFrame, task: Task, draw: Draw, where: str) -> pl.DataFrame:
    """`clips` carry their verdicts. The result has the same rows, with a null `reason` where the task can use one."""
    rows = _with_shipped_media(clips, task, draw)
    rows = _with_answer(rows, answers, str(draw.question), draw.origin, where)
    missing = pl.format(f"no {draw.question} label from {{}} votes or the corpus", "modality")
    rows = rule_out(rows, pl.col("answer").is_null(), "agree", "no_label", missing)
    if task.select == "gated":
        rows = rule_out(
            rows, pl.col("objection").is_not_null(), "filter", pl.col("objection"), pl.col("objection_detail")
        )
    if draw.within:
        outside = ~pl.col("split").is_in(draw.within).fill_null(False)
        rows = rule_out(
            rows, outside, "split", "other_split", pl.format("official split {}", pl.col("split").fill_null("none"))
        )
    return rows


def _with_shipped_media(clips: pl.DataFrame, task: Task, draw: Draw) -> pl.DataFrame:
    media_failed = (pl.col("stage") != "filter").fill_null(False)
    excused = (media_failed & (task.media == "optional")) | (~media_failed & (task.select == "given"))
    rows = clips.with_columns(
        pl.col("has_video", "has_audio").fill_null(False) & ~media_failed,
        pl.when(~excused).then(pl.col("stage", "reason", "detail")),
    )
    rows = rule_out(rows, pl.col("withdrawn"), "filter", DROPPED, pl.col("decision"))
    video, audio = pl.col("has_video"), pl.col("has_audio")
    if variant := draw.variant:
        needs_sound = variant.noise_snr_db is not None or variant.drop == "video"
        needs_picture = variant.blur is not None or variant.drop == "audio"
        for lacking, what in ((~audio & needs_sound, "sound"), (~video & needs_picture, "picture")):
            rows = rule_out(rows, lacking & (video | audio), "split", "variant_impossible", f"the clip has no {what}")
        rows = rows.with_columns(video & (variant.drop != "video"), audio & (variant.drop != "audio"))
    modality = pl.when(video & ~audio).then(pl.lit("face")).when(audio & ~video).then(pl.lit("voice"))
    return rows.with_columns(modality=modality.otherwise(pl.lit("audiovisual")))


def _with_answer(
    rows: pl.DataFrame, answers: pl.DataFrame, question: str, origin: str | None, where: str
) -> pl.DataFrame:
    asked = answers.filter(pl.col("question") == column_name(question))
    if asked.is_empty():
        hint = suggest(column_name(question), answers["question"].unique())
        raise InputError(f"{where}: the source has no votes or labels for the question '{question}'. {hint}")
    present = [name for name in get_args(Origin) if name in set(asked["origin"].unique())]
    if origin and origin not in present:
        raise InputError(f"{where}: the source has no {origin} labels for '{question}'. {suggest(origin, present)}")
    # The curator's word, else the votes on just what the item ships, else a label that holds for any modality.
    best = (
        asked.filter(pl.col("origin").is_in([CURATOR, *([origin] if origin else present[:1])]))
        .join(rows.select("clip_id", shipped="modality"), on="clip_id")
        .filter((pl.col("modality") == pl.col("shipped")) | (pl.col("modality") == "any"))
        .sort(pl.col("origin") != CURATOR, pl.col("modality") == "any")
        .with_columns(pl.col("choices", "prompt", "answer_clip", "extra").backward_fill().over("clip_id"))
        .unique("clip_id", keep="first")
        .select("clip_id", *_ANSWER_COLUMNS, label_origin="origin", objection="reason", objection_detail="detail")
    )
    return rows.join(best, on="clip_id", how="left")
