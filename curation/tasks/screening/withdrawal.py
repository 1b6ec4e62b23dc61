"""Where a withdrawn person lives on outside their own clips: in copies, in shared footage, and in others' context."""

import re
from collections.abc import Iterable

import polars as pl

from curation.core import tables
from curation.core.io.user_files import LINE
from curation.core.tables import QUALIFIED
from curation.tasks.screening.decisions import by_speaker

REDACTIONS = tables.Table(
    "filter",
    "redactions",
    tables.CLIP,
    {
        **dict.fromkeys(tables.CLIP, tables.Text),
        "lost_turns": pl.List(tables.Count),  # positions in the clip's context
        "lost_notes": tables.Flag,  # its profile, `extra` and authors' prompt, which may describe or quote the person
        "lost_reply": tables.Flag,  # its reference reply is the person's
    },
)
FOOTAGE = ["sha256", "start", "end", "channel"]  # the columns that say which sound a clip holds
_TOUCHING = 0.1  # seconds by which neighbouring turns may overlap without holding a word of each other
_SHORTEST_NAME = 3  # in bytes, so that two Chinese characters count; a shorter name is found everywhere by chance
_NO_LETTER = r"[^\p{Lu}\p{Ll}\p{N}]"  # scripts without case have no spaces either, so they bound a name too


def with_same_footage(
    decided: pl.DataFrame, decisions: pl.DataFrame, clips: pl.DataFrame, recordings: pl.DataFrame
) -> pl.DataFrame:
    """`decided`, with a `drop` for every other clip that holds a dropped speaker, whoever it lists."""
    turns = recordings.select("source", "sha256", "turns").explode("turns").unnest("turns")
    spoken = by_speaker(decisions, turns).with_columns(what=pl.lit("a turn of theirs"))

    def dropped() -> pl.DataFrame:
        own = decided.drop_nulls("speaker").join(clips.drop("speaker"), on=tables.CLIP)
        return own.with_columns(what=QUALIFIED)

    def with_drops(found: pl.DataFrame, relation: str) -> pl.DataFrame:
        new = found.join(dropped(), on=tables.CLIP, how="anti").sort(LINE, "what").unique(tables.CLIP, keep="first")
        why = pl.format(f"{{}} (this clip {relation} {{}})", "reason", "what")
        added = new.select(*tables.CLIP, "speaker", LINE, action=pl.lit("drop"), reason=why)
        return pl.concat([decided, added], how="diagonal").sort(LINE, *tables.CLIP)

    decided = with_drops(_copies(clips, dropped()), "is a copy of")
    decided = with_drops(_overlapping(clips, pl.concat([dropped(), spoken], how="diagonal")), "overlaps")
    return with_drops(_copies(clips, dropped()), "is a copy of")


def _copies(clips: pl.DataFrame, dropped: pl.DataFrame) -> pl.DataFrame:
    first = dropped.sort(LINE, "what").unique("copy_of", keep="first")
    return clips.select(*tables.CLIP, "copy_of").join(first.drop(tables.CLIP), on="copy_of")


def _overlapping(clips: pl.DataFrame, stretches: pl.DataFrame) -> pl.DataFrame:
    """A channel of its own keeps a clip clear of a voice on another."""
    whole = [pl.col("start").fill_null(0), pl.col("end").fill_null(float("inf"))]
    theirs = stretches.lazy().select(*FOOTAGE, "speaker", "reason", "what", LINE).with_columns(whole)
    pairs = clips.lazy().select(*tables.CLIP, *FOOTAGE).with_columns(whole).join(theirs, on="sha256")
    shared = pl.min_horizontal("end", "end_right") - pl.max_horizontal("start", "start_right")
    apart = (pl.col("channel") != pl.col("channel_right")).fill_null(False)
    return pairs.filter(shared > _TOUCHING, ~apart).collect(engine="streaming")


def context_turns(clips: pl.LazyFrame) -> pl.DataFrame:
    """A row for each `turn` in each clip's context, with its `position` there and its speaker."""
    rows = clips.select(*tables.CLIP, "context", position=pl.int_ranges(pl.col("context").list.len()))
    rows = rows.filter(pl.col("context").list.len() > 0).explode("context", "position")
    field = pl.col("context").struct.field
    return rows.select(*tables.CLIP, "position", turn=field("clip_id"), speaker=field("speaker")).collect()


def dropped_turns(decisions: pl.DataFrame, turns: pl.DataFrame) -> pl.DataFrame:
    """The turns that a `drop` names, with its line. In some corpora a turn is no clip, and a speaker has none."""
    drops = decisions.filter(action="drop")
    by_id = turns.drop("speaker").join(drops.rename({"clip_id": "turn"}), on=["source", "turn"])
    return pl.concat([by_speaker(drops, turns), by_id], how="diagonal")


def find_redactions(
    clips: pl.DataFrame, turns: pl.DataFrame, named: pl.DataFrame, gone: pl.DataFrame, answers: pl.DataFrame
) -> pl.DataFrame:
    """What the other clips must do without. `named` is from `dropped_turns`, and `gone` lists withdrawn clips.

    In both, `person` tells that someone has withdrawn, and not that a single take was dropped.
    """
    of_clips = turns.join(gone.rename({"clip_id": "turn"}), on=["source", "turn"])
    lost = pl.concat(part.select(*tables.CLIP, "position", "person") for part in (named, of_clips))
    replies = answers.select(*tables.CLIP, "answer_clip").join(
        gone.rename({"clip_id": "answer_clip"}), on=["source", "answer_clip"]
    )
    dialogues = clips.join(gone.filter("person"), on=tables.CLIP, how="semi")
    partners = clips.join(dialogues, on=["source", "dialogue"], how="semi").select(*tables.CLIP, person=True)
    parts = pl.concat([lost, replies, partners], how="diagonal").join(gone, on=tables.CLIP, how="anti")
    return parts.group_by(tables.CLIP).agg(
        lost_turns=pl.col("position").drop_nulls().unique().sort(),
        lost_notes=pl.col("person").any(),
        lost_reply=pl.col("answer_clip").is_not_null().any(),
    )


def redact(rows: pl.DataFrame, redactions: pl.DataFrame) -> pl.DataFrame:
    """A task's rows without what `redactions` take from them. Their `lost_reply` says which have no answer left."""
    rows = rows.join(redactions, on=tables.CLIP, how="left", maintain_order="left")
    if rows["lost_turns"].list.len().sum():
        positions = pl.int_ranges(pl.col("context").list.len())
        left = positions.list.set_difference(pl.col("lost_turns").fill_null([])).list.eval(tables.IN_ORDER)
        rows = rows.with_columns(pl.col("context").list.gather(left))
    return rows.with_columns(
        pl.when(~pl.col("lost_notes").fill_null(False)).then(pl.col("profile", "extra", "prompt")),
        pl.col("lost_reply") & pl.col("answer_clip").is_not_null(),
    ).drop("lost_turns", "lost_notes")


def holds_name(text: pl.Expr, names: Iterable[str]) -> pl.Expr:
    """Whether a text has one of `names` as a word of its own, in any letter case."""
    words = [re.escape(name) for name in names if len(name.encode()) >= _SHORTEST_NAME]
    pattern = f"(?i)(^|{_NO_LETTER})({'|'.join(words)})($|{_NO_LETTER})"
    return text.str.contains(pattern).fill_null(False) if words else pl.lit(False)
