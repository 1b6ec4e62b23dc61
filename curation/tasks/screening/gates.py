"""The clip gates. quality/gates.yaml may change each one's limit, and whether it drops or warns."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import polars as pl

from curation.core import tables
from curation.core.errors import InputError
from curation.core.io.yaml_files import from_options
from curation.core.progress import say_once
from curation.core.registry import Function, Registry, audible, registry
from curation.core.workspace.gates import ClipGate
from curation.core.workspace.where import columns_in, meets, values_read

_ADVICE = "Play them. Mark the ones that you judge otherwise, or change the gate in quality/gates.yaml."
_PLAIN = ["duration", "transcript_match"]
MEASURED = [*_PLAIN, "audio_measures", "visual_measures"]  # the stored columns that a gate may read, besides cues' own
NONE_TRIPPED = pl.DataFrame(schema=dict.fromkeys([*tables.CLIP, "reason", "detail", "action"], pl.String))


@dataclass(frozen=True)
class Gate:
    measure: Callable[[pl.DataFrame], Any]
    trips: Literal["above", "below"]
    default: ClipGate
    title: str
    advice: str
    wording: str
    columns: tuple[str, ...] | None  # what it reads; None is everything


GATES: Registry[Gate] = registry("gate")


def gate(
    *,
    title: str,
    trips: Literal["above", "below"] = "above",
    limit: float = 0,
    action: Literal["drop", "warn", "off"] = "warn",
    advice: str = _ADVICE,
    wording: str = "measured {}",
    name: str | None = None,
    columns: Sequence[str] | None = None,
) -> Callable[[Function], Function]:
    """Register a function that is given a frame of clips with their measures, and returns a value for each.

    It may return a polars series or expression, or an array, of numbers or booleans. A null trips nothing.

    Args:
        title: The heading of its row in the audit.
        trips: On which side of the limit a value trips the gate.
        limit: The default, as is `action`. quality/gates.yaml may change both.
        advice: What the audit tells the curator to do.
        wording: How the ledger gives a clip's value, which stands for `{}`.
        name: By default the function's name. It is the reason in the ledger.
        columns: The measures and cues that it reads; it is shown no others. Without this list, a gate that drops has
            every clip transcribed and measured.
    """
    default = from_options(ClipGate, {"action": action, "limit": limit}, f"the gate '{title}'")
    if trips not in ("above", "below") or wording.count("{}") != 1:
        raise InputError(f"The gate '{title}' must trip 'above' or 'below', and have one {{}} in its wording.")

    def register(measure: Function) -> Function:
        declared = Gate(
            audible(measure), trips, default, title, advice, wording, None if columns is None else tuple(columns)
        )
        GATES.add(name or measure.__name__, declared, measure.__module__)
        return measure

    return register


def _on_column(name: str, column: str, trips: Any, limit: float, action: Any, fault: str, wording: str) -> None:
    title = f"Clips that are {fault}"
    declare = gate(name=name, title=title, trips=trips, limit=limit, action=action, wording=wording, columns=[column])
    declare(lambda _: pl.col(column))


_on_column("too_short", "duration", "below", 0.5, "drop", "too short", "{} s long")
_on_column("too_long", "duration", "above", 60, "drop", "too long", "{} s long")
_on_column("silent", "peak_dbfs", "below", -60, "drop", "silent", "peak of {} dBFS")
_on_column(
    "clipped", "clipped_share", "above", 0.01, "warn", "distorted by clipping", "{} of the samples are at full scale"
)
_on_column("black", "black_share", "above", 0.9, "drop", "black", "{} of the frames are black")
_on_column("frozen", "frozen_share", "above", 0.95, "warn", "frozen", "{} of the frames repeat the one before")


@gate(title="Clips that are copies of others", action="drop", columns=[])
def duplicate(_: pl.DataFrame) -> None:
    """No clip trips this alone. Each task applies it, since two copies may answer different questions."""


_on_column("no_face", "face_share", "below", 0.1, "warn", "without a face", "a face in {} of the frames")
_on_column(
    "transcript_mismatch",
    "transcript_match",
    "below",
    0.4,
    "warn",
    "at odds with their transcript",
    "text and sound match by {}",
)


def gate_of(name: str, setting: ClipGate) -> Gate:
    """The registered gate of this name, or the one that the setting's `where` makes."""
    if not (rule := setting.where):
        return GATES[name]

    def fails(clips: pl.DataFrame) -> pl.Series | None:
        return ~meets(clips, rule, place_of_gate(name)) if {*columns_in(rule)} <= {*clips.columns} else None

    return Gate(fails, "above", setting, f"Clips that fail `{rule}`", _ADVICE, "{}", tuple(columns_in(rule)))


def place_of_gate(name: str) -> str:
    return f"quality/gates.yaml, clip.{name}"


def flat_measures(clips: tables.Frame, cue_columns: Collection[str]) -> tables.Frame:
    """What a registered gate is shown: a column for each measure and cue, and no label."""
    measures = pl.col("audio_measures", "visual_measures").struct.unnest()
    return clips.select(*tables.CLIP, *_PLAIN, measures, *cue_columns)


def gate_values(measures: pl.DataFrame, gates: Mapping[str, ClipGate]) -> dict[str, pl.Series]:
    """Each clip's value for each gate that is on and that judges single clips."""
    values = {}
    for name in (name for name, setting in gates.items() if setting.action != "off"):
        try:
            declared = gate_of(name, gates[name])
            shown = measures if declared.columns is None else _only(measures, declared.columns)
            if (given := declared.measure(shown)) is not None:
                column = given if isinstance(given, pl.Expr) else pl.Series(given)
                values[name] = shown.with_columns(_value=column)["_value"].cast(pl.Float64).fill_nan(None)
        except pl.exceptions.ColumnNotFoundError:
            values[name] = pl.repeat(None, len(measures), dtype=pl.Float64, eager=True)
            say_once(f"The gate {name} reads a column that no cue gave or its `columns` lack, so it trips on nothing.")
        except (pl.exceptions.ShapeError, pl.exceptions.InvalidOperationError) as error:
            raise InputError(f"The gate {name} must give one number or boolean for each clip.") from error
    return values


def _only(measures: pl.DataFrame, columns: Collection[str]) -> pl.DataFrame:
    """The others may not have been measured yet, and their nulls would trip nothing."""
    return measures.select(name for name in measures.columns if name in tables.CLIP or name in columns)


def tripped_gates(clips: pl.DataFrame, values: Mapping[str, pl.Series], gates: Mapping[str, ClipGate]) -> pl.DataFrame:
    """A row for each gate that a clip trips, with `reason`, `detail` and `action`."""
    tripped = [NONE_TRIPPED]
    for name, series in values.items():
        setting, value = gates[name], pl.col("_value")
        declared = gate_of(name, setting)
        if setting.where:
            detail = pl.lit(f"`{setting.where}` is false: ") + values_read(setting.where, clips.schema)
        else:
            before, after = declared.wording.split("{}")
            detail = pl.concat_str(pl.lit(before), value.round(3), pl.lit(f"{after}; the limit is {setting.limit:g}"))
        tripped.append(
            clips.with_columns(_value=series)
            .filter(value < setting.limit if declared.trips == "below" else value > setting.limit)
            .select(*tables.CLIP, reason=pl.lit(name), detail=detail, action=pl.lit(setting.action))
        )
    return pl.concat(tripped)
