"""What a check reports."""

from collections.abc import Callable
from dataclasses import dataclass, field

import polars as pl

from curation.audit.evidence import Evidence
from curation.core import tables

_NO_CLIPS = pl.DataFrame(schema=dict.fromkeys([*tables.CLIP, "note"], pl.String))


@dataclass(frozen=True)
class Fault:
    text: str
    clips: pl.DataFrame = field(default_factory=lambda: _NO_CLIPS)  # source, clip_id and a note on each
    minor: bool = False  # warns at most, whatever the gate's action


@dataclass(frozen=True)
class Skipped:
    """A check that could not be made. That is not a pass."""

    why: str


Outcome = list[Fault] | Skipped


@dataclass(frozen=True)
class Check:
    trouble: str  # what the check looks for, as a heading
    remedy: str
    look: Callable[[Evidence, float], Outcome]  # given the gate's limit


@dataclass(frozen=True)
class Finding:
    gate: str
    status: str  # fail, warn, note, pass, skipped or off
    trouble: str
    remedy: str = ""
    faults: list[Fault] = field(default_factory=list)
    why_skipped: str = ""


def noted(rows: pl.DataFrame, note: pl.Expr) -> pl.DataFrame:
    return rows.select(*tables.CLIP, note=note).unique(tables.CLIP, keep="first", maintain_order=True)
