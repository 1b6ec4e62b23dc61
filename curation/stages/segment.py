"""Make playable clips: at the corpus's times, or at the pauses in uncut footage."""

import polars as pl

from curation import tables
from curation.engine.workers import Job, Step, run_step
from curation.media import clips
from curation.media.clips import Recipe
from curation.speech import pauses
from curation.stages.shared import clip_store, passed_over, successes
from curation.tables import Row
from curation.workspace.layout import Workspace


def stamp(workspace: Workspace) -> dict[str, object]:
    """What the stage depends on besides its input tables."""
    return {"cut": clips.VERSION, "pauses": pauses.identity(), **workspace.settings.segment.model_dump()}


def run(workspace: Workspace) -> None:
    recordings, spans = tables.RECORDINGS.read(workspace.build), tables.SPANS.read(workspace.build)
    problems: list[Row] = []
    files = recordings.select("source", "recording", "path", "sha256", "url")
    named = spans.join(files, on=["source", "recording"], how="left").with_columns(found=False)
    found = _find_spans(workspace, recordings.filter("uncut"), named, problems).with_columns(found=True)
    spans = pl.concat([named, found.join(files, on=["source", "recording"])], how="diagonal")

    wanted = spans.join(passed_over(workspace), on=tables.CLIP, how="anti")
    rows = wanted.filter(pl.col("path").is_not_null()).select("clip_id", *tables.RECIPE).to_dicts()
    outcomes = clip_store(workspace).make_all([Recipe.of(row) for row in rows], workspace.workers)
    made = tables.CLIPS.of(row | cut for row, cut in successes("segment", rows, outcomes, problems))
    made = made.select(*tables.CLIP, "duration", "has_video", "has_audio", "copied")
    tables.CLIPS.write(workspace.build, spans.join(made, on=tables.CLIP, how="left"))
    tables.SEGMENT_PROBLEMS.write(workspace.build, tables.SEGMENT_PROBLEMS.of(problems))


def _find_spans(workspace: Workspace, footage: pl.DataFrame, named: pl.DataFrame, problems: list[Row]) -> pl.DataFrame:
    settings = workspace.settings.segment.uncut
    rows = footage.with_columns(clip_id="path").to_dicts()
    jobs = [
        Job(row["path"], row["sha256"], (workspace.source_folder(row["source"]) / row["path"], settings))
        for row in rows
    ]
    step = Step("pauses", {**pauses.identity(), **settings.model_dump()}, pauses.find_utterances)
    spans = []
    for row, result in successes("segment", rows, run_step(step, jobs, workspace.cache, workspace.workers), problems):
        rated = named.filter(source=row["source"], path=row["path"]).select("start", "end").rows()
        # A stretch that has votes keeps its own span, and is not found a second time.
        new = [
            (start, end)
            for start, end in result["spans"]
            if sum(max(0, min(end, last) - max(start, first)) for first, last in rated) < (end - start) / 2
        ]
        language = workspace.sources[row["source"]].language
        for start, end in new:
            name = f"{row['recording']}@{round(1000 * start)}-{round(1000 * end)}"
            spans.append({**row, "clip_id": name, "start": start, "end": end, "language": language})
        detail = f"{len(rated)} clips named by votes and {len(new)} more found; each has its own entry"
        problems.append({**row, "stage": "segment", "reason": "cut_into_clips", "detail": detail})
    return tables.SPANS.of(spans)
