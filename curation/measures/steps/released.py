"""After selection: measure the chosen clips, and complete the tables that the earlier stages began."""

import polars as pl

from curation.core import tables
from curation.core.files import read_json, write_json
from curation.core.tables import Row
from curation.core.workspace.layout import Workspace
from curation.measures.steps.demand import Demand
from curation.measures.steps.measuring import Cues, measure, playable_clips, transcribe


def measure_released(workspace: Workspace) -> pl.DataFrame:
    """Gives the problems of the clips on which a step failed."""
    released = _released_with_media(workspace)
    if released.is_empty() or Demand.of(workspace).leaves_nothing(workspace.sources):
        return tables.CUE_PROBLEMS.of()
    build, chosen, problems = workspace.build, pl.col("chosen"), list[Row]()
    clips = playable_clips(workspace).join(released.with_columns(chosen=True), on=tables.CLIP, how="left")
    clips = clips.with_columns(chosen.fill_null(False)).sort(tables.CLIP)
    transcripts = transcribe(workspace, clips.filter(chosen), problems)
    clips = clips.filter(chosen | (pl.col("usual_voice") & chosen.any().over("source", "speaker")))
    cues = measure(workspace, clips, transcripts, lambda cue: pl.lit(True) if cue == "audio" else chosen)

    def complete(table: tables.Table, rows: pl.DataFrame, earlier: pl.DataFrame) -> None:
        parts = [earlier.join(released, on=tables.CLIP, how="anti"), rows.join(released, on=tables.CLIP, how="semi")]
        table.completed.write(build, pl.concat(parts, how="diagonal"))

    complete(tables.TRANSCRIPTS, transcripts, tables.TRANSCRIPTS.begun.read(build))
    complete(tables.CUES, cues.measures, tables.CUES.begun.read(build))
    earlier = _agree_on_columns(workspace, cues)
    complete(tables.CUE_COLUMNS, cues.columns, earlier)
    write_json(tables.about_cue_columns(build), cues.about)
    return tables.CUE_PROBLEMS.of([*problems, *cues.problems]).join(released, on=tables.CLIP, how="semi")


def _released_with_media(workspace: Workspace) -> pl.DataFrame:
    """A task may take the label of a clip whose media have failed."""
    outcomes = tables.OUTCOMES.read(workspace.build, columns=[*tables.CLIP, "stage"])
    items = tables.ITEMS.read(workspace.build, columns=[*tables.CLIP, "answer_clip"])
    sound = outcomes.filter(pl.col("stage").fill_null("filter") == "filter")
    return tables.clips_in(items).join(sound, on=tables.CLIP, how="semi")


def _agree_on_columns(workspace: Workspace, cues: Cues) -> pl.DataFrame:
    """The columns from before selection. One that is null for every chosen clip takes its type from those."""
    earlier = tables.CUE_COLUMNS.begun.read_if_built(workspace.build)
    names = tables.cue_columns(workspace.build, begun=True)
    about = read_json(tables.about_cue_columns(workspace.build, begun=True)) if names else {}
    for name in names:
        if earlier[name].count():
            cues.about[name] = about[name]
            cues.columns = cues.columns.cast({name: earlier[name].dtype}) if name in cues.columns else cues.columns
        elif name in cues.about:
            earlier = earlier.drop(name)
        else:
            cues.about[name] = about[name]
    return earlier
