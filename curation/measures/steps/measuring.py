"""Run the cues on some clips, and make their tables."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import polars as pl

from curation.core import tables
from curation.core.tables import Row
from curation.core.workspace.layout import Workspace
from curation.measures.cues.columns import ByClip, measures_table, own_columns
from curation.measures.cues.declaration import CUES
from curation.measures.cues.speakers import with_usual_voice
from curation.measures.steps.clip_jobs import run_on_clips, successes
from curation.measures.steps.cues import MEASURING, chosen_cues, cue_steps, facts_for

_HAS = {"sound": pl.col("has_audio"), "picture": pl.col("has_video"), "transcript": pl.col("transcript").is_not_null()}


@dataclass(frozen=True)
class Cues:
    measures: pl.DataFrame
    columns: pl.DataFrame
    about: dict[str, Row]  # of each of those columns


def playable_clips(workspace: Workspace, dropped: pl.DataFrame) -> pl.DataFrame:
    """With `dropped`, which is true for the clips that no model may get."""
    clips = tables.CLIPS.scan(workspace.build).drop("context").collect()
    clips = clips.join(tables.LEVELS.read(workspace.build), on=tables.CLIP, maintain_order="left")
    clips = with_usual_voice(clips, workspace.settings.cues.min_speaker_clips)
    out = pl.col("withdrawn_speaker") | tables.among(dropped)
    return clips.with_columns(dropped=out, usual_voice=pl.col("usual_voice") & ~out)


def built_clips(workspace: Workspace) -> pl.DataFrame:
    """The playable clips after `split`, with `released`."""
    items = tables.ITEMS.read(workspace.build, columns=[*tables.CLIP, "answer_clip"])
    dropped = tables.OUTCOMES.scan(workspace.build).filter("withdrawn").select(tables.CLIP).collect()
    return playable_clips(workspace, dropped).with_columns(released=tables.among(tables.clips_in(items)))


def measure(
    workspace: Workspace,
    clips: pl.DataFrame,
    transcripts: pl.DataFrame,
    wanted: Callable[[str], pl.Expr],
    problems: list[Row],
) -> Cues:
    """Each cue measures the clips that `wanted` gives for its name. The others have just their levels."""
    spoken = transcripts.select(*tables.CLIP, "transcript", "words", transcribed=True)
    clips = clips.join(spoken, on=tables.CLIP, how="left", maintain_order="left")
    clips = clips.with_columns(transcript=pl.coalesce("transcript", "text"))
    values: dict[str, ByClip] = {}
    read: dict[str, set[str]] = {}
    unheard = pl.col("has_audio") & pl.col("transcribed").is_null() & ~tables.among(tables.UNTRANSCRIBED.of(problems))
    put_off = {"transcript": unheard & (workspace.settings.speech.model is not None)}
    for name, step in (cue_steps(workspace) if len(clips) else {}).items():
        fits = pl.all_horizontal(True, *(_HAS[need] for need in CUES[name].needs))
        costly = fits & _looks_for_faces(workspace) if name == "visual" else fits
        chosen = costly & wanted(name) & ~pl.col("dropped")
        put_off[name] = costly & ~chosen
        if name == "audio":  # a voice is compared with its speaker's usual one
            chosen |= pl.col("usual_voice") & chosen.any().over("source", "speaker")
        rows = clips.filter(chosen).drop("words").to_dicts()
        outcomes = run_on_clips(workspace, step, rows, partial(facts_for, CUES[name], workspace), CUES[name].seconds)
        done = list(successes("cues", rows, outcomes, problems))
        values[name] = {(row["source"], row["clip_id"]): result["values"] for row, result in done}
        read[name] = {need for _, result in done for need in result["read"]}

    names = (pl.when(waits).then(pl.lit(name)) for name, waits in put_off.items())
    clips = clips.with_columns(
        put_off=pl.concat_list(names).list.drop_nulls(),
        looks_for_faces=_looks_for_faces(workspace) if "visual" in values else False,
    )
    least = workspace.settings.cues.min_speaker_clips
    measures = measures_table(clips, values.get("audio"), values.get("visual"), least)
    columns, about = own_columns(clips, {name: own for name, own in values.items() if name not in MEASURING})
    return Cues(measures, columns, {name: own | {"read": sorted(read[own["cue"]])} for name, own in about.items()})


def _looks_for_faces(workspace: Workspace) -> pl.Expr:
    allowed = [name for name, source in workspace.sources.items() if source.faces]
    return pl.col("source").is_in(allowed if chosen_cues(workspace)["visual"]["faces"] else [])
