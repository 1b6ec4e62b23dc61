"""The one pass over every clip that needs no model: the levels of its sound and picture, and its signature."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from curation.core import tables
from curation.core.engine.jobs import Step, StepResult
from curation.core.tables import Row
from curation.core.workspace.layout import Workspace
from curation.measures.cues.measured import sound_levels
from curation.measures.steps.clip_jobs import key_of, run_on_clips, successes
from curation.measures.steps.cues import chosen_cues
from curation.media import signatures
from curation.media.clips import ClipStore, Recipe
from curation.media.programs import DECORD
from curation.media.sound import SPEECH_RATE, read_wav

if TYPE_CHECKING:
    from curation.media.frames import Image

VERSION = 1


@dataclass(frozen=True)
class Levels:
    table: pl.DataFrame
    signatures: dict[tuple[str, str], StepResult]  # by source and clip
    decoded: pl.DataFrame


def levels_step(workspace: Workspace) -> Step:
    rate = chosen_cues(workspace).get("visual", {}).get("frames_per_second")
    return Step(
        "levels",
        {"frames_per_second": rate},
        partial(_measure, rate),
        version=f"{VERSION}, signatures {signatures.VERSION}",
        libraries=[DECORD],
        needs=[ClipStore.of(workspace).step],
    )


def measure_levels(workspace: Workspace, clips: pl.DataFrame, problems: list[Row]) -> Levels:
    """A cue that is off has no levels either."""
    rows = clips.select("clip_id", "duration", *tables.RECIPE).to_dicts()
    outcomes = run_on_clips(workspace, levels_step(workspace), rows) if rows else []
    done = list(successes("segment", rows, outcomes, problems))
    table = tables.LEVELS.of(key_of(row) | result["levels"] for row, result in done)
    if done and "audio" not in chosen_cues(workspace):
        table = tables.LEVELS.conform(table.drop(tables.SOUND_LEVELS))
    lengths = {file: seconds for _, result in done for file, seconds in result["decoded"].items()}
    decoded = tables.DECODED.of({"sha256": file, "seconds": seconds} for file, seconds in lengths.items())
    return Levels(table, {(row["source"], row["clip_id"]): result["signature"] for row, result in done}, decoded)


def _measure(frames_per_second: float | None, store: ClipStore, recipe: Recipe, _: Row) -> StepResult:
    levels: Row = {}
    files, decoded, thumbnails = store.files(recipe), {}, None
    if files.audio:
        samples = read_wav(files.audio)
        levels |= sound_levels(samples).measures
        decoded[files.sha256[".wav"]] = len(samples) / SPEECH_RATE
    if files.video:
        thumbnails = signatures.Thumbnails()
        levels |= _picture_levels(_frames(files.video, thumbnails), frames_per_second)
        decoded[files.sha256[".mp4"]] = thumbnails.times[-1]
    return {"levels": levels, "decoded": decoded, "signature": signatures.sign_decoded(thumbnails, files.audio)}


def _frames(video: Path, thumbnails: signatures.Thumbnails) -> Iterator[tuple[float, "Image"]]:
    from curation.media.frames import read_frames  # decord stays out of the process that must not hang

    for time, frame in read_frames(video):
        thumbnails.add(time, frame)
        yield time, frame


def _picture_levels(frames: Iterator[tuple[float, "Image"]], frames_per_second: float | None) -> Row:
    if frames_per_second is None:
        for _ in frames:  # the signature still needs them all
            pass
        return {}
    from curation.measures.cues.visual import measure_frames

    seen = measure_frames(frames, None, frames_per_second)
    return {**seen["measures"], "shot_times": [event["start"] for event in seen["events"]]}
