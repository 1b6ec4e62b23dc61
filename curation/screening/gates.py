"""The clip gates. quality/gates.yaml gives each its limit and says whether it drops or warns."""

import polars as pl

from curation import tables
from curation.workspace.gates import ClipGates


def _audio(name: str) -> pl.Expr:
    return pl.col("audio_measures").struct.field(name)


def _visual(name: str) -> pl.Expr:
    return pl.col("visual_measures").struct.field(name)


# What each gate measures, the side of its limit that trips it, and how the ledger words the value.
GATES = {
    "too_short": (pl.col("duration"), "<", "{} s long"),
    "too_long": (pl.col("duration"), ">", "{} s long"),
    "silent": (_audio("peak_dbfs"), "<", "peak of {} dBFS"),
    "clipped": (_audio("clipped_share"), ">", "{} of the samples are at full scale"),
    "black": (_visual("black_share"), ">", "{} of the frames are black"),
    "frozen": (_visual("frozen_share"), ">", "{} of the frames repeat the one before"),
    "no_face": (_visual("face_share"), "<", "a face in {} of the frames"),
    "transcript_mismatch": (pl.col("transcript_match"), "<", "the text matches what is heard by {}"),
}


def tripped_gates(clips: pl.DataFrame, gates: ClipGates) -> pl.DataFrame:
    """A row for each gate that a clip trips, with `reason`, `detail` and `action`. No measure trips no gate."""
    tripped = []
    for name, (value, side, wording) in GATES.items():
        gate = getattr(gates, name)
        tripped.append(
            clips.filter(value < gate.limit if side == "<" else value > gate.limit).select(
                *tables.CLIP,
                reason=pl.lit(name),
                detail=pl.format(f"{wording}; the limit is {gate.limit:g}", value.round(3)),
                action=pl.lit(gate.action),
            )
        )
    return pl.concat(tripped).filter(pl.col("action") != "off")
