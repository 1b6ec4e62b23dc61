"""The clip gates. quality/gates.yaml gives each its limit and says whether it drops or warns."""

from typing import NamedTuple

import polars as pl

from curation.core import tables
from curation.workspace.gates import ClipGates


class Gate(NamedTuple):
    fault: str  # completes "clips that are ..."
    measure: pl.Expr
    trips_when: str  # the side of the limit
    wording: str  # of the value, for the ledger


_audio, _visual = pl.col("audio_measures").struct.field, pl.col("visual_measures").struct.field
GATES = {
    "too_short": Gate("too short", pl.col("duration"), "<", "{} s long"),
    "too_long": Gate("too long", pl.col("duration"), ">", "{} s long"),
    "silent": Gate("silent", _audio("peak_dbfs"), "<", "peak of {} dBFS"),
    "clipped": Gate("distorted by clipping", _audio("clipped_share"), ">", "{} of the samples are at full scale"),
    "black": Gate("black", _visual("black_share"), ">", "{} of the frames are black"),
    "frozen": Gate("frozen", _visual("frozen_share"), ">", "{} of the frames repeat the one before"),
    "no_face": Gate("without a face", _visual("face_share"), "<", "a face in {} of the frames"),
    "transcript_mismatch": Gate(
        "at odds with their transcript", pl.col("transcript_match"), "<", "text and sound match by {}"
    ),
}
GATED = sorted({name for gate in GATES.values() for name in gate.measure.meta.root_names()})  # the columns they read


def tripped_gates(clips: pl.DataFrame, gates: ClipGates) -> pl.DataFrame:
    """A row for each gate that a clip trips, with `reason`, `detail` and `action`. No measure trips no gate."""
    tripped = []
    for name, rule in GATES.items():
        gate, value = getattr(gates, name), rule.measure
        tripped.append(
            clips.filter(value < gate.limit if rule.trips_when == "<" else value > gate.limit).select(
                *tables.CLIP,
                reason=pl.lit(name),
                detail=pl.format(f"{rule.wording}; the limit is {gate.limit:g}", value.round(3)),
                action=pl.lit(gate.action),
            )
        )
    return pl.concat(tripped).filter(pl.col("action") != "off")
