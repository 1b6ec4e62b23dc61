"""What a probe sees of an item: an encoder's vector, or the numbers of a cue."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from hashlib import sha256
from io import BytesIO
from pathlib import Path
from typing import Any, get_args

import numpy as np
import polars as pl
import pyarrow.parquet as pq

from curation.core import plugins, tables
from curation.core.engine.cache import Cache
from curation.core.engine.jobs import Job, Step, StepResult
from curation.core.engine.models import Checkpoint, find_model
from curation.core.engine.workers import run_step
from curation.core.errors import ClipError, InputError, suggest
from curation.core.tables import Row
from curation.evaluation.intervals import Floats
from curation.measures.cues import embedding
from curation.measures.cues.clip import Clip
from curation.measures.cues.declaration import CUES, Need
from curation.media.clips import ClipFiles
from curation.media.stills import spread_times, stills
from curation.release.reader import Release

COLUMNS: dict[Need, str] = {"sound": "audio", "picture": "video", "transcript": "transcript"}
_MEASURES = {"audio": tables.AUDIO_MEASURES, "visual": tables.VISUAL_MEASURES}
_FRAMES = 8  # spread over the clip, as `run` shows them
_SECONDS = 180  # with 30 times the clip's length, after which its work is taken to hang


@dataclass(frozen=True)
class _InShard:
    """Where a medium lies, since a release's may not fit in memory."""

    shard: Path
    group: int
    column: str
    id: str
    sha256: str


@dataclass(frozen=True)
class Features:
    """One encoder or cue. Its cache is keyed on content, so a clip is measured once for all tasks and versions."""

    name: str
    needs: tuple[Need, ...]
    step: Step
    facts: tuple[str, ...] = ()  # what it reads of a row besides
    stored_in: Sequence[str] = ()  # the release's columns that hold a cue's numbers for the clean clip

    def measured(self, rows: Sequence[Row], cache: Cache, workers: int) -> list[Floats | None]:
        """From each row's own media and words. None where it lacks them, or they cannot be measured."""
        columns, jobs = [COLUMNS[need] for need in self.needs], {}
        for at, row in enumerate(rows):
            if any(row.get(column) for column in columns):
                given = {name: row.get(name) for name in (*columns, *self.facts, "duration")}
                inputs = [_identity(given[name]) for name in (*columns, *self.facts)]
                seconds = _SECONDS + 30 * (given["duration"] or 0)
                jobs[at] = Job(row["id"], inputs if inputs[1:] else inputs[0], (given,), seconds)
        outcomes = dict(
            zip(jobs, run_step(self.step, list(jobs.values()), cache, workers) if jobs else [], strict=True)
        )
        found = {at: outcome["vector"] for at, outcome in outcomes.items() if not isinstance(outcome, ClipError)}
        return [_if_known(np.array(found.get(at, []), float)) for at in range(len(rows))]

    def stored(self, items: pl.DataFrame) -> list[Floats | None]:
        return [_if_known(row) for row in np.column_stack([_as_matrix(items[name]) for name in self.stored_in])]


def _if_known(vector: Floats) -> Floats | None:
    return vector if np.isfinite(vector).any() else None


def _as_matrix(column: pl.Series) -> Floats:
    if column.dtype == pl.List:
        column = column.list.to_struct(fields=[str(index) for index in range(column.list.len().max() or 1)])  # type: ignore[arg-type]
    frame = column.struct.unnest() if column.dtype == pl.Struct else column.to_frame()
    return np.asarray(frame.cast(pl.Float64).to_numpy())


def rows_with_media(release: Release, items: pl.DataFrame, needs: Sequence[Need]) -> list[Row]:
    rows = {row["id"]: row for row in items.select("id", "source", "transcript", "duration", "language").to_dicts()}
    shards = [path for task, _, path in release.shards if task in items["task"]]
    for column in {COLUMNS[need] for need in needs} - {"transcript"}:
        for shard, group in ((path, n) for path in shards for n in range(pq.ParquetFile(path).num_row_groups)):
            for id_, media in _row_group(shard, group, column).items():
                if id_ in rows:
                    rows[id_][column] = _InShard(shard, group, column, id_, sha256(media).hexdigest())
    return list(rows.values())


def _row_group(shard: Path, group: int, column: str) -> dict[str, bytes]:
    rows = pq.ParquetFile(shard).read_row_group(group, columns=["id", column]).to_pylist()
    return {row["id"]: row[column]["bytes"] for row in rows if row[column]}


_last_row_groups = lru_cache(maxsize=2)(_row_group)


def _content(medium: bytes | Path | _InShard) -> bytes:
    if isinstance(medium, _InShard):
        return _last_row_groups(medium.shard, medium.group, medium.column)[medium.id]
    return medium.read_bytes() if isinstance(medium, Path) else medium


def _identity(value: Any) -> Any:
    if isinstance(value, _InShard):
        return value.sha256
    return sha256(_content(value)).hexdigest() if isinstance(value, bytes | Path) else value


def of_encoder(model: Checkpoint, layers: embedding.Layers) -> Features:
    work, takes = partial(_encode, model, layers), embedding.encoder_takes(model.fetch())
    step = Step(
        "baseline",
        {"layers": layers},
        work,
        version=embedding.VERSION,
        libraries=embedding.LIBRARIES,
        models={"model": model},
    )
    return Features(Path(model.name).name, (takes,), step)


def _encode(model: Checkpoint, layers: embedding.Layers, row: Row) -> StepResult:
    import soundfile
    from PIL.Image import open as open_image

    encoder = embedding.load_encoder(str(model.fetch()))
    if encoder.takes == "transcript":
        vector = encoder.of_words(row["transcript"], layers)
    elif encoder.takes == "sound":
        samples, rate = soundfile.read(BytesIO(_content(row["audio"])), dtype="float32")
        vector = encoder.of_sound(samples, rate, layers)
    else:
        jpegs = stills(_content(row["video"]), spread_times(row["duration"], _FRAMES), 1024)
        vector = encoder.of_frames([np.array(open_image(BytesIO(jpeg))) for jpeg in jpegs], layers)
    if not np.isfinite(vector).all():
        raise ClipError("step_failed", f"{model.name} gave no finite vector")
    return {"vector": [float(f"{number:.8g}") for number in vector.tolist()]}


def of_cue(release: Release, name: str, cache: Cache) -> Features:
    """With the settings that the release was built with."""
    columns = {own: [f"{own}_measures"] for own in _MEASURES}
    for column, about in release.info.cue_columns.items():
        if about.holds != "text":
            columns.setdefault(about.cue, []).append(column)
    if name not in columns:
        raise InputError(f"{release.folder} has no numbers from a cue '{name}'. {suggest(name, columns)}")
    release.info.require(CUES, name)
    cue = CUES.named(name, "--cue")
    recorded = release.info.settings.get("cues", {}).get(name)
    changed = recorded if isinstance(recorded, dict) else {}  # or `true`, for the usual settings
    settings = cue.schema(**{key: changed[key] for key in changed.keys() & cue.schema.model_fields}).model_dump()
    models = {key: find_model(settings[key], Path(), None, cache) for key in cue.models(settings) if settings[key]}
    work = partial(_measure, name, settings, models, _MEASURES.get(name, columns[name]), list(plugins.loaded_files))
    plugin = CUES.plugin_of.get(name)
    version = f"{cue.version}, code {plugin and plugin.code}"
    step = Step(f"baseline-{name}", settings, work, version=version, libraries=cue.libraries, models=models)
    return Features(f"{name} cues", cue.needs or get_args(Need), step, ("language", "faces"), columns[name])


def _measure(
    name: str, settings: Row, models: dict[str, Checkpoint], columns: list[str], plugin_files: list[Path], row: Row
) -> StepResult:
    plugins.load_files(path for path in plugin_files if path not in plugins.loaded_files)
    cue = CUES.named(name, "a worker")
    with tempfile.TemporaryDirectory() as folder:
        paths = {"video": Path(folder, "clip.mp4"), "audio": Path(folder, "clip.wav")}
        for column in filter(row.get, paths):
            paths[column].write_bytes(_content(row[column]))
        video, audio = (path if path.exists() else None for path in paths.values())
        known = row["duration"], row["language"], row["faces"]
        clip = Clip(*known, cue, ClipFiles(video, audio, {}), row.get("transcript"), None)
        values = cue.work(clip, **settings | {key: str(model.fetch()) for key, model in models.items()}) or {}
    numbers = values["measures"] if name in _MEASURES else values
    vector = np.concatenate([np.array(numbers.get(column), float).ravel() for column in columns])
    return {"vector": [number if np.isfinite(number) else None for number in vector.tolist()]}
