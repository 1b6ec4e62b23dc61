"""Work on a release's embedded media, in workers."""

import hashlib
from collections.abc import Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

import polars as pl
import pyarrow.parquet as pq

from curation.core import tables
from curation.core.engine.cache import Cache
from curation.core.engine.jobs import Job, Step, StepResult
from curation.core.engine.workers import run_step
from curation.core.errors import ClipError
from curation.core.tables import Row
from curation.core.workspace.sources import sharing_media
from curation.media import signatures
from curation.media.sound import SPEECH_RATE, read_wav
from curation.release.columns import MEDIA
from curation.release.reader import Release

VERSION = 1
_TOLERANCE = 0.1  # seconds between the sound's length and the item's stated duration
_TIMEOUT = 600
Place = tuple[Path, int, int]  # shard, row group and row


def playback_faults(
    release: Release, cache: Cache, workers: int, decoded: Mapping[str, float]
) -> tuple[dict[str, set[str]], list[str]]:
    """The SHA-256 of each task's files, which were all decoded, and what is wrong with any.

    `decoded` has the seconds, by SHA-256, of files that the build has just decoded in full with the same reader.
    """
    jobs, stated = [], []
    files: dict[str, set[str]] = {task: set() for task in release.info.tasks}
    for place, row in embedded_media(release):
        for column in filter(row.get, MEDIA):
            jobs.append(Job(f"{column} of item {row['id']}", _content(row[column]), (place, column), _TIMEOUT))
            files[row["task"]].add(str(jobs[-1].inputs))
            stated.append(row["duration"] if column == "audio" else None)
    faults = []
    step = Step("decode", {}, _decode, version=VERSION, libraries=["decord2"])
    made = iter(run_step(step, [job for job in jobs if job.inputs not in decoded], cache, workers))
    results = [{"seconds": decoded[str(job.inputs)]} if job.inputs in decoded else next(made) for job in jobs]
    for job, duration, result in zip(jobs, stated, results, strict=True):
        if isinstance(result, ClipError):
            faults.append(f"the {job.name} does not decode: {result.detail}")
        elif duration and abs(result["seconds"] - duration) > _TOLERANCE:
            faults.append(f"the {job.name} lasts {result['seconds']:.2f} s, not {duration:.2f} s")
    return files, faults


def embedded_copies(release: Release, cache: Cache, workers: int) -> pl.DataFrame:
    """The duplicates among a release's clips, found from their bytes rather than from what the release says."""
    from curation.tasks.screening.duplicates import find_copies  # slow to import, and the workers have no use for it

    clips: dict[tuple[str, str], tuple[Row, Job]] = {}
    for place, row in embedded_media(release):
        clip = (row["source"], row["clip_id"])
        if (row["video"] or row["audio"]) and (clip not in clips or row["variant"] is None):
            content = _content(row["video"]) + _content(row["audio"])
            about = {name: row[name] for name in (*tables.CLIP, "dialogue", "duration")}
            clips[clip] = about | {"sha256": content}, Job(row["clip_id"], content, (place,), _TIMEOUT)
    step = Step("signatures", {}, _sign, version=signatures.VERSION)
    results = run_step(step, [job for _, job in clips.values()], cache, workers)
    signed = [
        (row, result) for (row, _), result in zip(clips.values(), results, strict=True) if isinstance(result, dict)
    ]
    shared = sharing_media(release.info.sources)
    return find_copies(tables.CLIPS.of(row for row, _ in signed), [result for _, result in signed], shared)


def embedded_media(release: Release) -> Iterator[tuple[Place, Row]]:
    """Each item's names and media, one row group in memory at a time."""
    for _, _, shard in release.shards:
        for group in range(pq.ParquetFile(shard).num_row_groups):
            yield from (((shard, group, index), row) for index, row in enumerate(_row_group(shard, group)))
    _row_group.cache_clear()


@lru_cache(maxsize=1)
def _row_group(shard: Path, group: int) -> Any:
    columns = ["id", "task", *tables.CLIP, "dialogue", "variant", "duration", *MEDIA]
    return pq.ParquetFile(shard).read_row_group(group, columns=columns).to_pylist()


def _content(cell: Row | None) -> str:
    return hashlib.sha256(cell["bytes"] or b"").hexdigest() if cell else ""


def _bytes(place: Place, column: str) -> bytes | None:
    shard, group, index = place
    cell = _row_group(shard, group)[index][column]
    return cell["bytes"] if cell else None


def _decode(place: Place, column: str) -> StepResult:
    from curation.media.frames import read_frames  # decord stays out of the process that must not hang

    if not (content := _bytes(place, column)):
        raise ClipError("damaged_media", "it has a name but no bytes")
    if column.endswith("audio"):
        return {"seconds": len(read_wav(content)) / SPEECH_RATE}
    return {"seconds": max(time for time, _ in read_frames(content, (64, 36)))}


def _sign(place: Place) -> StepResult:
    return signatures.sign(_bytes(place, "video"), _bytes(place, "audio"))
