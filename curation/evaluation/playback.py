"""Decode a release's embedded media, in workers."""

import hashlib
from functools import lru_cache
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

from curation.engine.cache import Cache
from curation.engine.workers import Job, Result, Step, run_step
from curation.errors import ClipError
from curation.media.frames import read_frames
from curation.media.sound import SPEECH_RATE, read_wav
from curation.release.columns import MEDIA
from curation.release.reading import Release

VERSION = 1
_TOLERANCE = 0.35  # seconds between a stream's length and the item's stated duration


def playback_faults(release: Release, cache: Cache, workers: int) -> tuple[int, list[str]]:
    """How many different files were decoded, and what is wrong with any."""
    jobs, stated = [], []
    for _, _, shard in release.shards:
        for group in range(pq.ParquetFile(shard).num_row_groups):
            for index, row in enumerate(_row_group(shard, group)):
                for column in filter(row.get, MEDIA):
                    content = hashlib.sha256(row[column]["bytes"] or b"").hexdigest()
                    jobs.append(Job(f"{column} of item {row['id']}", content, (shard, group, index, column), 600))
                    stated.append(row["duration"] if column in ("video", "audio") else None)
    _row_group.cache_clear()
    faults = []
    for job, duration, result in zip(
        jobs, stated, run_step(Step("decode", {"version": VERSION}, _decode), jobs, cache, workers), strict=True
    ):
        if isinstance(result, ClipError):
            faults.append(f"the {job.name} does not decode: {result.detail}")
        elif duration and job.arguments[3] == "audio" and abs(result["seconds"] - duration) > _TOLERANCE:
            faults.append(f"the {job.name} lasts {result['seconds']:.2f} s, not {duration:.2f} s")
    return len({job.inputs for job in jobs}), faults


@lru_cache(maxsize=1)
def _row_group(shard: Path, group: int) -> Any:
    return pq.ParquetFile(shard).read_row_group(group, columns=["id", "duration", *MEDIA]).to_pylist()


def _decode(shard: Path, group: int, index: int, column: str) -> Result:
    content = _row_group(shard, group)[index][column]["bytes"]
    if not content:
        raise ClipError("damaged_media", "it has a name but no bytes")
    if column.endswith("audio"):
        return {"seconds": len(read_wav(content)) / SPEECH_RATE}
    return {"seconds": max(time for time, _ in read_frames(content, (64, 36)))}
