"""Run each cue that is on: the measures of sound and picture, and any others."""

from collections import defaultdict
from functools import partial

import polars as pl

from curation.core import tables
from curation.core.files import write_json
from curation.core.registry import CUES
from curation.core.tables import Row
from curation.cues.columns import measures_table, own_columns
from curation.media.clips import ClipStore, Recipe
from curation.steps.clip_jobs import run_on_clips, successes
from curation.steps.cues import MEASURING, cue_steps, facts_for
from curation.workspace.layout import Workspace

_HAS = {"sound": pl.col("has_audio"), "picture": pl.col("has_video"), "transcript": pl.col("transcript").is_not_null()}


def run(workspace: Workspace) -> None:
    build, store = workspace.build, ClipStore.of(workspace)
    spoken = tables.TRANSCRIPTS.read(build, columns=[*tables.CLIP, "transcript", "words"])
    clips = tables.CLIPS.read(build).filter(pl.col("duration").is_not_null()).drop("context")
    clips = clips.join(spoken, on=tables.CLIP, how="left", maintain_order="left")
    clips = clips.with_columns(transcript=pl.coalesce("transcript", "text"))
    values: dict[str, dict[tuple[str, str], Row]] = {}
    problems, decoded, signed = list[Row](), dict[str, float](), dict[str, Row]()
    read: dict[str, set[str]] = defaultdict(set)
    for name, step in (cue_steps(workspace) if len(clips) else {}).items():
        cue, values[name] = CUES[name], {}
        rows = clips.filter(True, *(_HAS[need] for need in cue.needs)).drop("words").to_dicts()
        outcomes = run_on_clips(workspace, step, rows, partial(facts_for, cue, workspace), cue.seconds)
        for row, result in successes("cues", rows, outcomes, problems):
            values[name][row["source"], row["clip_id"]] = result["values"]
            read[name].update(result["read"])
            decoded |= result["decoded"]
            if "signature" in result:
                signed[store.key(Recipe.of(row))] = result["signature"]

    least = workspace.settings.cues.min_speaker_clips
    tables.CUES.write(build, measures_table(clips, values.get("audio"), values.get("visual"), least))
    columns, about = own_columns(clips, {name: own for name, own in values.items() if name not in MEASURING})
    tables.CUE_COLUMNS.write(build, columns)
    write_json(
        workspace.cue_columns_file, {name: own | {"read": sorted(read[own["cue"]])} for name, own in about.items()}
    )
    tables.CUE_PROBLEMS.write(build, tables.CUE_PROBLEMS.of(problems))
    tables.DECODED.write(build, tables.DECODED.of({"sha256": file, "seconds": s} for file, s in decoded.items()))
    tables.SIGNATURES.write(build, tables.SIGNATURES.of({"clip": key, **parts} for key, parts in signed.items()))
