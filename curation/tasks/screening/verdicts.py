"""Put clips through the gates."""

from collections.abc import Iterator, Mapping

import polars as pl

from curation.core import tables
from curation.core.workspace.gates import ClipGate
from curation.core.workspace.where import columns_in, meets
from curation.tasks.screening.clip_rows import as_rules_see, cue_columns_of
from curation.tasks.screening.gates import flat_measures, gate_values, place_of_gate, tripped_gates


def tripped_by(gates: Mapping[str, ClipGate], measured: pl.LazyFrame) -> pl.DataFrame:
    """A row for each gate that a playable clip trips. `measured` is as `tables.with_measures` gives it."""
    playable = measured.drop_nulls("duration")
    measures = flat_measures(playable, cue_columns_of(measured)).collect()
    registered = {name: setting for name, setting in gates.items() if not setting.where}
    values = gate_values(measures, registered) if len(measures) else {}
    return pl.concat([tripped_gates(measures, values, gates), *_tripped_rules(gates, as_rules_see(playable))])


def _tripped_rules(gates: Mapping[str, ClipGate], rows: pl.LazyFrame) -> Iterator[pl.DataFrame]:
    """For each gate with a `where`, the clips that trip it."""
    for name, setting in gates.items():
        if setting.where and setting.action != "off":
            meets(rows.clear().collect(), setting.where, place_of_gate(name))  # refuses a misspelt column
            read = rows.select(*{*tables.CLIP, *columns_in(setting.where)}).collect()
            yield tripped_gates(read, gate_values(read, {name: setting}), {name: setting})
