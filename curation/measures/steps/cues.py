"""From a cue's declaration and the curator's settings to a step."""

import math
import re
from dataclasses import dataclass
from functools import partial
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from curation.core import plugins, tables
from curation.core.engine.jobs import Step, StepResult
from curation.core.engine.models import Checkpoint
from curation.core.errors import InputError
from curation.core.io.yaml_files import from_options
from curation.core.tables import Row
from curation.core.workspace.layout import Workspace
from curation.measures.clients.approval import require_approval, unshared
from curation.measures.cues.clip import Clip
from curation.measures.cues.declaration import CUES, Cue
from curation.measures.cues.face_model import fetch_face_model
from curation.media.clips import ClipStore, Recipe

MEASURING = ["visual", "audio"]  # these fill the table of cues; every other cue gives columns of its own
_STORED_AS = "signatures 2"  # part of every cache key: any other text would have all cues measure again


def chosen_cues(workspace: Workspace) -> dict[str, dict[str, Any]]:
    """The cues that are on, each with its settings."""
    shared, given = workspace.settings.cues.shared, workspace.settings.cues.by_name
    chosen = {}
    for name in sorted(CUES, key=lambda name: name not in MEASURING):  # the face model is the likeliest to be missing
        schema = CUES[name].schema
        own = given.get(name, not any(field.is_required() for field in schema.model_fields.values()))
        if own not in (False, None):
            inherited = {key: value for key, value in shared.items() if key in schema.model_fields}
            settings = from_options(schema, inherited | ({} if own is True else own), f"params.yaml, cues.{name}")
            chosen[name] = settings.model_dump(mode="json")
    return chosen


def cue_steps(workspace: Workspace) -> dict[str, Step]:
    """By the cue's name. A transcript is among a job's own inputs, so the step that made it is not in `needs`."""
    steps = {}
    for name, settings in chosen_cues(workspace).items():
        cue, plugin = CUES[name], CUES.plugin_of.get(name)
        _require_approval(workspace, name, settings)
        finds_faces = name == "visual" and settings["faces"]
        models = {key: workspace.find_model(settings[key]) for key in cue.models(settings) if settings[key]}
        work = _Work(name, settings, models, list(plugins.loaded_files), workspace.models_folder)
        steps[name] = Step(
            f"{name}-cues",
            {key: value for key, value in settings.items() if key not in {*models, *_unkeyed(settings)}},
            partial(_measure, work),
            prepare=partial(fetch_face_model, workspace.models_folder) if finds_faces else None,
            uses_gpu=cue.uses_gpu,
            version=f"{cue.version}, code {plugin and plugin.code}, {_STORED_AS}",
            libraries=() if name == "visual" and not finds_faces else cue.libraries,  # the levels then suffice
            models=models,
            needs=[ClipStore.of(workspace).step],
        )
    return steps


def _unkeyed(settings: dict[str, Any]) -> list[str]:
    """The settings that say how an endpoint is reached, and so change no result."""
    return ["approve", "timeout", "retries"] if "endpoint" in settings else []


def _require_approval(workspace: Workspace, cue: str, settings: dict[str, Any]) -> None:
    """For any cue with an `endpoint`, a plug-in's too."""
    if endpoint := settings.get("endpoint"):
        approve = settings.get("approve") or []
        closed = unshared(workspace.settings.benchmark, workspace.sources, "media")
        how = f"`approve: {{}}` under cues.{cue} in params.yaml"
        require_approval(endpoint, closed, [approve] if isinstance(approve, str) else approve, how)


def facts_for(cue: Cue, workspace: Workspace, row: Row) -> Row:
    """All that a cue is told of a clip besides its media."""
    return {
        "duration": row["duration"],
        "language": row["language"],
        "faces": cue.may_read("picture") and workspace.sources[row["source"]].faces,
        "transcript": row["transcript"] if cue.may_read("transcript") else None,
    }


@dataclass(frozen=True)
class _Work:
    """What a worker needs to find a cue again: a plug-in's function cannot be sent to it."""

    name: str
    settings: dict[str, Any]
    models: dict[str, Checkpoint]
    plugin_files: list[Path]
    models_folder: Path | None


def _measure(work: _Work, store: ClipStore, recipe: Recipe, facts: Row) -> StepResult:
    plugins.load_in_worker(work.plugin_files)
    cue, files = CUES.named(work.name, "a worker"), store.files(recipe)
    known = facts["duration"], facts["language"], facts["faces"]
    clip = Clip(*known, cue, files, facts["transcript"], work.models_folder)
    values = cue.work(clip, **work.settings | {key: str(model.fetch()) for key, model in work.models.items()})
    return {"values": values if cue.name in MEASURING else _as_columns(cue.name, values), "read": sorted(clip._read)}


def _as_columns(cue: str, values: Any) -> Row:
    if values is not None and not hasattr(values, "items"):
        raise InputError(f"The cue {cue} gave a {type(values).__name__}. Return a dictionary of columns, or None.")
    for name in values or {}:
        if not re.fullmatch(r"[a-z][a-z0-9_]*", str(name)) or name in tables.TAKEN_NAMES:
            raise InputError(
                f"The cue {cue} cannot call a column '{name}'. Use small letters, digits and _, and no name that a "
                "release already has."
            )
    return {name: _as_value(value, f"The cue {cue}, column {name}") for name, value in (values or {}).items()}


def _as_value(value: Any, where: str) -> str | float | list[float] | None:
    """What is not finite was not measured."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, Real):
        return float(value) if math.isfinite(value) else None
    array = np.asarray(value)
    if array.ndim > 1 or array.dtype.kind not in "biuf":
        raise InputError(f"{where}: {type(value).__name__} is no number, text or vector. Give one of these.")
    if not np.isfinite(array).all():
        return None
    return [float(f"{number:.8g}") for number in array.tolist()] if array.ndim else float(array)
