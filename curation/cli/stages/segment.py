"""Make playable clips: at the corpus's times, or where the utterances of uncut footage are found."""

import polars as pl

from curation.core import tables
from curation.core.tables import Row
from curation.core.workspace.layout import Workspace
from curation.measures.steps import footage
from curation.measures.steps.clip_jobs import key_of, successes
from curation.media.clips import ClipStore, Recipe
from curation.tasks.shortlist import passed_over


def run(workspace: Workspace) -> None:
    recordings, spans = tables.RECORDINGS.read(workspace.build), tables.SPANS.read(workspace.build)
    problems: list[Row] = []
    files = recordings.select("source", "recording", "path", "sha256", "url")
    spans = spans.join(files, on=["source", "recording"], how="left").with_columns(found=False)
    spans = footage.add_utterances(workspace, recordings.filter("uncut"), spans, problems)

    wanted = spans.join(passed_over(workspace), on=tables.CLIP, how="anti").filter(pl.col("path").is_not_null())
    # A recording's clips go one after another, so that each worker reads its headers once.
    rows = wanted.select("clip_id", *tables.RECIPE).sort("source", "path", "start").to_dicts()
    outcomes = ClipStore.of(workspace).make_all([Recipe.of(row) for row in rows], workspace.workers)
    made = tables.CLIPS.of(key_of(row) | cut for row, cut in successes("segment", rows, outcomes, problems))
    made = made.select(*tables.CLIP, "duration", "has_video", "has_audio", "copied")
    tables.CLIPS.write(workspace.build, spans.join(made, on=tables.CLIP, how="left"))
    tables.SEGMENT_PROBLEMS.write(workspace.build, tables.SEGMENT_PROBLEMS.of(problems))
