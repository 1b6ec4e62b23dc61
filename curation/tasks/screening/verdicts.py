"""Put a build's clips through the gates and the curator's decisions."""

from collections.abc import Iterator, Mapping

import polars as pl

from curation.core import tables
from curation.core.workspace.gates import ClipGate
from curation.core.workspace.layout import Workspace
from curation.core.workspace.where import columns_in, meets
from curation.tasks.screening.clip_rows import clip_rows, note_model_columns
from curation.tasks.screening.gates import flat_measures, gate_values, place_of_gate, tripped_gates
from curation.tasks.screening.outcomes import DECIDED_BY, clip_outcomes, decisions_on


def screen_clips(workspace: Workspace, problems: pl.DataFrame, begun: bool) -> pl.DataFrame:
    """Write each clip's outcome, and give the decisions that apply. `problems` adds to those of the stages.

    With `begun`, this is before selection. The gates that only warn then wait, since their measures may be missing.
    """
    build, every_gate = workspace.build, workspace.gates.clip
    gates = {name: gate for name, gate in every_gate.items() if gate.action == "drop" or not begun}
    clips = tables.CLIPS.scan(build).join(tables.COPIES.scan(build), on=tables.CLIP, how="left", maintain_order="left")
    clips_now = clips.select(DECIDED_BY).collect()
    decided = decisions_on(workspace, clips_now, tables.CONSENSUS.read(build))
    playable = tables.measured_clips(build, begun).drop_nulls("duration")
    measures = flat_measures(playable, tables.cue_columns(build, begun)).collect()
    registered = {name: setting for name, setting in gates.items() if not setting.where}
    values = gate_values(measures, registered) if len(measures) else {}
    tripped = pl.concat([tripped_gates(measures, values, gates), *_tripped_rules(workspace, gates, begun)])
    problems = pl.concat([*(table.read(build) for table in tables.PROBLEMS), problems])
    outcomes = clip_outcomes(clips_now, problems, tripped, decided)
    table = tables.OUTCOMES.begun if begun else tables.OUTCOMES.completed
    table.write(build, outcomes.drop("copy_of") if every_gate["duplicate"].action == "off" else outcomes)
    return decided


def _tripped_rules(workspace: Workspace, gates: Mapping[str, ClipGate], begun: bool) -> Iterator[pl.DataFrame]:
    """For each gate with a `where`, the playable clips that trip it."""
    for name, setting in gates.items():
        if setting.where and setting.action != "off":
            rows, place = clip_rows(workspace.build, begun).drop_nulls("duration"), place_of_gate(name)
            meets(rows.clear().collect(), setting.where, place)  # refuses a misspelt column, with the nearest one
            read = rows.select(*{*tables.CLIP, *columns_in(setting.where)}).collect()
            if begun:
                note_model_columns(setting.where, tables.cue_columns(workspace.build, begun), place)
            yield tripped_gates(read, gate_values(read, {name: setting}), {name: setting})
