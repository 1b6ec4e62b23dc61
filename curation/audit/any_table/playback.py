"""Play the media that a table names, for their lengths, their copies and their damage. This needs ffmpeg."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from curation.audit.any_table.media import PICTURES
from curation.core import tables
from curation.core.digests import file_digest
from curation.core.engine.cache import Cache
from curation.core.engine.jobs import Job, Step, StepResult
from curation.core.engine.workers import run_step
from curation.core.errors import ClipError
from curation.core.workspace.settings import SegmentSettings
from curation.media import signatures
from curation.media.clips import ClipStore, Recipe

_SETTINGS = SegmentSettings(max_seconds=600)
_TIMEOUT = 600
_WORKERS = 2
_SCHEMA = {"media": pl.String, "content": pl.String, "duration": pl.Float64, "damage": pl.String}


@dataclass(frozen=True)
class Examined:
    rows: pl.DataFrame  # for each file: `content`, which its copies share, its `duration`, and any `damage`
    store: ClipStore
    recipes: dict[str, Recipe]  # of the files that play


def examine(files: Mapping[str, Path], scratch: Path) -> Examined:
    store, digests = ClipStore(Cache(scratch), {"": Path()}, _SETTINGS), {n: file_digest(p) for n, p in files.items()}
    recipes = {
        name: Recipe("", str(path.absolute()), digests[name], None, None)
        for name, path in files.items()
        if path.suffix.lower() not in PICTURES  # which are compared by their bytes alone
    }
    jobs = [Job(name, recipe.content, (store, recipe), _TIMEOUT) for name, recipe in recipes.items()]
    step = Step("media", {}, _cut_and_sign, needs=[store.step])
    results = dict(zip(recipes, run_step(step, jobs, store.cache, _WORKERS), strict=True))
    signed = {name: result for name, result in results.items() if not isinstance(result, ClipError)}
    originals = _originals(signed, digests)
    rows = [
        (
            name,
            digests[originals.get(name, name)],
            signed[name]["duration"] if name in signed else None,
            fault.detail if isinstance(fault := results.get(name), ClipError) and not _is_too_long(fault) else None,
        )
        for name in files
    ]
    return Examined(pl.DataFrame(rows, _SCHEMA, orient="row"), store, {name: recipes[name] for name in signed})


def _is_too_long(fault: ClipError) -> bool:
    """That is our limit and no fault of the file, which is then compared by its bytes."""
    return fault.reason in ("over_length_limit", "too_large")


def _originals(signed: Mapping[str, StepResult], digests: Mapping[str, str]) -> dict[str, str]:
    from curation.tasks.screening.duplicates import find_copies  # slow to import, and the workers have no use for it

    clips = ({"source": "", "clip_id": n, "sha256": digests[n], "duration": s["duration"]} for n, s in signed.items())
    copies = find_copies(tables.CLIPS.of(clips), list(signed.values()), [])
    return dict(copies.select("clip_id", pl.col("copy_of").str.slice(1)).rows())


def _cut_and_sign(store: ClipStore, recipe: Recipe) -> StepResult:
    duration = store.make(recipe)["duration"]
    files = store.files(recipe)
    return {"duration": duration, **signatures.sign(files.video, files.audio)}
