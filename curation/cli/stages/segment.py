"""Cut the clips, measure their levels, and find the ones that are copies of each other."""

import polars as pl

from curation.cli.stages._shortlist import spared_clips
from curation.core import tables
from curation.core.tables import Row
from curation.core.workspace.layout import Workspace
from curation.core.workspace.sources import sharing_media
from curation.corpora.consent import refused_copies
from curation.measures.steps import footage
from curation.measures.steps.clip_jobs import key_of, successes
from curation.measures.steps.levels import Levels, measure_levels
from curation.media.clips import ClipStore, Recipe
from curation.tasks.screening.duplicates import find_copies
from curation.tasks.screening.erasure import erased_clips, withdrawn_clips


def run(workspace: Workspace) -> None:
    build, problems = workspace.build, list[Row]()
    spared = spared_clips(workspace)
    clips = _cut(workspace, _spans(workspace, problems), spared, problems)
    levels = measure_levels(workspace, clips.drop_nulls("duration"), problems)
    copies = _copies(workspace, clips, levels)
    withdrawn = withdrawn_clips(
        workspace, clips.join(copies, on=tables.CLIP, how="left"), tables.RECORDINGS.read(build)
    )
    tables.CLIPS.write(build, erased_clips(workspace, clips, withdrawn))
    tables.PASSED_OVER.write(build, spared)
    tables.LEVELS.write(build, levels.table)
    tables.DECODED.write(build, levels.decoded)
    tables.COPIES.write(build, copies)
    tables.SEGMENT_PROBLEMS.write(build, tables.SEGMENT_PROBLEMS.of(problems))


def _spans(workspace: Workspace, problems: list[Row]) -> pl.DataFrame:
    """At the corpus's times, and where the utterances of uncut footage are found."""
    recordings, spans = tables.RECORDINGS.read(workspace.build), tables.SPANS.read(workspace.build)
    files = recordings.select("source", "recording", "path", "sha256", "url")
    spans = spans.join(files, on=["source", "recording"], how="left").with_columns(found=False)
    uncut = recordings.filter("uncut").with_columns(clip_id="path")
    # What one source has no consent for may lie in another too. Its hash shows that, so it is never decoded.
    refused = [*refused_copies(workspace, spans), *refused_copies(workspace, uncut)]
    problems += refused
    spans, uncut = (rows.filter(~tables.among(tables.SEGMENT_PROBLEMS.of(refused))) for rows in (spans, uncut))
    return footage.add_utterances(workspace, uncut, spans, problems)


def _cut(workspace: Workspace, spans: pl.DataFrame, spared: pl.DataFrame, problems: list[Row]) -> pl.DataFrame:
    wanted = spans.join(spared, on=tables.CLIP, how="anti").filter(pl.col("path").is_not_null())
    # A recording's clips go one after another, so that each worker reads its headers once.
    rows = wanted.select("clip_id", *tables.RECIPE).sort("source", "path", "start").to_dicts()
    outcomes = ClipStore.of(workspace).make_all([Recipe.of(row) for row in rows], workspace.workers)
    made = tables.CLIPS.of(key_of(row) | cut for row, cut in successes("segment", rows, outcomes, problems))
    made = made.select(*tables.CLIP, "duration", "has_video", "has_audio", "copied")
    return spans.join(made, on=tables.CLIP, how="left").sort(tables.CLIP)


def _copies(workspace: Workspace, clips: pl.DataFrame, levels: Levels) -> pl.DataFrame:
    signed = pl.DataFrame(list(levels.signatures), dict.fromkeys(tables.CLIP, pl.String), orient="row")
    signed = signed.join(clips, on=tables.CLIP, maintain_order="left")
    return find_copies(signed, list(levels.signatures.values()), sharing_media(workspace.sources))
