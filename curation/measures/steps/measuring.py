"""Run the transcription and the cues on some clips, and make their tables."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import polars as pl

from curation.core import tables
from curation.core.progress import say_once
from curation.core.tables import Row
from curation.core.workspace.layout import Workspace
from curation.measures.cues.columns import measures_table, own_columns
from curation.measures.cues.declaration import CUES
from curation.measures.cues.speakers import with_usual_voice
from curation.measures.steps.clip_jobs import key_of, run_on_clips, successes
from curation.measures.steps.cues import MEASURING, cue_steps, facts_for, looks_for_faces
from curation.measures.steps.transcription import transcription_step
from curation.media.clips import ClipStore, Recipe

_PATIENCE = 900  # seconds; a worker's first clip also loads the models
_HAS = {"sound": pl.col("has_audio"), "picture": pl.col("has_video"), "transcript": pl.col("transcript").is_not_null()}


@dataclass
class Cues:
    measures: pl.DataFrame = field(default_factory=tables.CUES.of)
    columns: pl.DataFrame = field(default_factory=tables.CUE_COLUMNS.of)
    about: dict[str, Row] = field(default_factory=dict)  # of each of those columns
    problems: list[Row] = field(default_factory=list)
    decoded: dict[str, float] = field(default_factory=dict)
    signatures: dict[str, Row] = field(default_factory=dict)


def playable_clips(workspace: Workspace) -> pl.DataFrame:
    clips = tables.CLIPS.scan(workspace.build).drop_nulls("duration").drop("context").collect()
    return with_usual_voice(clips, workspace.settings.cues.min_speaker_clips)


def transcribe(workspace: Workspace, clips: pl.DataFrame, problems: list[Row]) -> pl.DataFrame:
    rows = clips.filter("has_audio").sort("duration", descending=True).to_dicts()  # like lengths make a batch
    if not rows or not (step := transcription_step(workspace)):
        return tables.TRANSCRIPTS.of()

    def facts(row: Row) -> Row:
        return {"text": row["text"] if workspace.settings.speech.use_corpus_text else None, "language": row["language"]}

    done = successes("transcribe", rows, run_on_clips(workspace, step, rows, facts, _PATIENCE), problems)
    transcripts = tables.TRANSCRIPTS.of(key_of(row) | result for row, result in done)
    coarse = transcripts.filter(word_times="coarse")["language"].drop_nulls().unique()
    if unaligned := ", ".join(sorted(set(coarse) - step.models.keys())):
        say_once(f"Word times are coarse in: {unaligned}. For exact ones, add to speech.aligners in params.yaml.")
    return transcripts


def measure(
    workspace: Workspace, clips: pl.DataFrame, transcripts: pl.DataFrame, wanted: Callable[[str], pl.Expr]
) -> Cues:
    """Each cue measures the clips that `wanted` gives for its name.

    The others get just the levels of their sound and picture, which the default gates and the search for copies read.
    """
    spoken = transcripts.select(*tables.CLIP, "transcript", "words", transcribed=True)
    clips = clips.join(spoken, on=tables.CLIP, how="left", maintain_order="left")
    clips = clips.with_columns(transcript=pl.coalesce("transcript", "text"))
    found, store = Cues(), ClipStore.of(workspace)
    values: dict[str, dict[tuple[str, str], Row]] = {}
    read: dict[str, set[str]] = defaultdict(set)
    transcribes = workspace.settings.speech.model is not None
    put_off = {"transcript": pl.col("has_audio") & pl.col("transcribed").is_null() & transcribes}
    for name, step in (cue_steps(workspace) if len(clips) else {}).items():
        cue, values[name] = CUES[name], {}
        fits = pl.all_horizontal(True, *(_HAS[need] for need in cue.needs))
        put_off[name] = fits & ~wanted(name) & (looks_for_faces(workspace) if name == "visual" else True)
        chosen = clips.with_columns(levels_only=put_off[name]).filter(fits).drop("words")
        rows = (chosen if name in MEASURING else chosen.filter(~pl.col("levels_only"))).to_dicts()
        outcomes = run_on_clips(workspace, step, rows, partial(facts_for, cue, workspace), cue.seconds)
        for row, result in successes("cues", rows, outcomes, found.problems):
            values[name][row["source"], row["clip_id"]] = result["values"]
            read[name].update(result["read"])
            found.decoded |= result["decoded"]
            if "signature" in result:
                found.signatures[store.key(Recipe.of(row))] = result["signature"]

    names = (pl.when(waits).then(pl.lit(name)) for name, waits in put_off.items())
    clips = clips.with_columns(put_off=pl.concat_list(names).list.drop_nulls())
    least = workspace.settings.cues.min_speaker_clips
    found.measures = measures_table(clips, values.get("audio"), values.get("visual"), least)
    found.columns, about = own_columns(clips, {name: own for name, own in values.items() if name not in MEASURING})
    found.about = {name: own | {"read": sorted(read[own["cue"]])} for name, own in about.items()}
    return found
