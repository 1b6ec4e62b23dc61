"""What the probe sees of each item: an encoder's vector, or the columns of a cue."""

from collections.abc import Iterator
from functools import lru_cache, partial
from hashlib import sha256
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import pyarrow.parquet as pq

from curation.core.engine.cache import Cache
from curation.core.engine.jobs import Job, Step, StepResult
from curation.core.engine.models import Checkpoint
from curation.core.engine.workers import run_step
from curation.core.errors import ClipError, InputError, suggest
from curation.evaluation.intervals import Floats
from curation.measures.cues import embedding
from curation.measures.cues.declaration import Need
from curation.media.stills import spread_times, stills
from curation.release.reader import Release

Features = dict[str, Floats]  # by item id; an item with nothing to encode is absent
COLUMNS: dict[Need, str] = {"sound": "audio", "picture": "video", "transcript": "transcript"}
_FRAMES = 8  # spread over the clip, as `run` shows them
_SECONDS = 180  # with 30 times the clip's length, after which its work is taken to hang


def encoded(
    release: Release, items: pl.DataFrame, model: Checkpoint, layers: embedding.Layers, cache: Cache, workers: int
) -> Features:
    """The cache is keyed on content, so a clip is encoded once for all tasks and versions that ask about it."""
    takes = embedding.encoder_takes(model.fetch())
    step = Step(
        "baseline",
        {"layers": layers},
        partial(_encode, model, layers),
        version=embedding.VERSION,
        libraries=embedding.LIBRARIES,
        models={"model": model},
    )
    if takes == "transcript":
        rows = items.filter(pl.col("transcript") != "").select("id", "transcript").rows()
        jobs = [Job(id_, text, (text,), _SECONDS) for id_, text in rows]
    else:
        jobs = list(_media_jobs(release, items, COLUMNS[takes]))
    if not jobs:
        raise InputError(
            f"{model.name} encodes a clip's {takes}, and none of these items has one. Name another --encoder, or "
            "complete a published edition with `mme-emotion hydrate`."
        )
    outcomes = zip(jobs, run_step(step, jobs, cache, workers), strict=True)
    return {job.name: np.array(found["vector"]) for job, found in outcomes if not isinstance(found, ClipError)}


def _media_jobs(release: Release, items: pl.DataFrame, column: str) -> Iterator[Job]:
    """A job says where its media lie, since a release's may not fit in memory."""
    durations, tasks = dict(items.select("id", "duration").rows()), set(items["task"])
    for shard in (path for task, _, path in release.shards if task in tasks):
        for group in range(pq.ParquetFile(shard).num_row_groups):
            for id_, media in _row_group(shard, group, column).items():
                if id_ in durations:
                    place = (id_, shard, group, durations[id_])
                    yield Job(id_, sha256(media).hexdigest(), place, _SECONDS + 30 * durations[id_])


def _row_group(shard: Path, group: int, column: str) -> dict[str, bytes]:
    rows = pq.ParquetFile(shard).read_row_group(group, columns=["id", column]).to_pylist()
    return {row["id"]: row[column]["bytes"] for row in rows if row[column]}


_last_row_group = lru_cache(maxsize=1)(_row_group)


def _encode(model: Checkpoint, layers: embedding.Layers, given: str, *place: Any) -> StepResult:
    """`given` is a transcript, or the id of an item whose shard, row group and duration are in `place`."""
    import soundfile

    encoder = embedding.load_encoder(str(model.fetch()))
    if encoder.takes == "transcript":
        vector = encoder.of_words(given, layers)
    else:
        shard, group, duration = place
        media = _last_row_group(shard, group, COLUMNS[encoder.takes])[given]
        if encoder.takes == "sound":
            samples, rate = soundfile.read(BytesIO(media), dtype="float32")
            vector = encoder.of_sound(samples, rate, layers)
        else:
            vector = encoder.of_frames(_frames(media, duration), layers)
    if not np.isfinite(vector).all():
        raise ClipError("step_failed", f"{model.name} gave no finite vector")
    return {"vector": [float(f"{number:.8g}") for number in vector.tolist()]}


def _frames(video: bytes, duration: float) -> list[Any]:
    from PIL.Image import open as open_image

    return [np.array(open_image(BytesIO(jpeg))) for jpeg in stills(video, spread_times(duration, _FRAMES), 1024)]


def measured(release: Release, items: pl.DataFrame, cue: str) -> Features:
    """The numbers and vectors that a cue left in the release. One that was not measured on a clip is NaN."""
    columns = {name: [f"{name}_measures"] for name in ("audio", "visual")}
    for name, about in release.info.cue_columns.items():
        if about.holds != "text":
            columns.setdefault(about.cue, []).append(name)
    if cue not in columns:
        raise InputError(f"{release.folder} has no numbers from a cue '{cue}'. {suggest(cue, columns)}")
    matrix = np.column_stack([_as_matrix(items[name]) for name in columns[cue]])
    features = {id_: row for id_, row in zip(items["id"], matrix, strict=True) if np.isfinite(row).any()}
    if not features:
        raise InputError(f"The cue '{cue}' measured none of these items. Build the release with it, or name another.")
    return features


def _as_matrix(column: pl.Series) -> Floats:
    if column.dtype == pl.List:
        column = column.list.to_struct(fields=[str(index) for index in range(column.list.len().max() or 1)])  # type: ignore[arg-type]
    frame = column.struct.unnest() if column.dtype == pl.Struct else column.to_frame()
    return np.asarray(frame.cast(pl.Float64).to_numpy())
