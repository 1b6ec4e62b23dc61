"""Measure the released clips, and those that a rule has read. Then note what each clip must be warned of."""

import polars as pl

from curation.core import tables
from curation.core.files import write_json
from curation.core.progress import say
from curation.core.workspace.layout import Workspace
from curation.measures.steps.measuring import built_clips, measure
from curation.measures.steps.needs import Needs
from curation.tasks.screening.verdicts import tripped_by


def run(workspace: Workspace) -> None:
    build, needs = workspace.build, Needs.of_build(workspace)
    clips, transcripts = built_clips(workspace), tables.TRANSCRIPTS.read(build)
    problems = tables.UNTRANSCRIBED.read(build).to_dicts()
    cues = measure(workspace, clips, transcripts, lambda cue: pl.col("released") | needs.measured_by(cue), problems)

    failed = tables.UNTRANSCRIBED.of(problems)
    if count := clips.filter("released", tables.among(failed)).height:
        say(f"cues: a step failed on {count:,} of the released clips. They stay in, with nulls and a warning.")
    parts = tables.CLIPS.scan(build), transcripts.lazy(), cues.measures.lazy(), cues.columns.lazy()
    # A gate that drops is a warning too, for the clips that the curator keeps all the same.
    notes = pl.concat([tripped_by(workspace.clip_gates, tables.with_measures(*parts)), failed], how="diagonal")
    warnings = notes.group_by(tables.CLIP).agg(warnings=pl.struct(name="reason", detail="detail"))
    tables.CUES.write(build, cues.measures.drop("warnings").join(warnings, on=tables.CLIP, how="left"))
    tables.CUE_COLUMNS.write(build, cues.columns)
    write_json(tables.about_cue_columns(build), cues.about)
