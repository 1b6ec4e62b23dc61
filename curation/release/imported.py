"""Write a release of somebody's finished benchmark, with no workspace."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import polars as pl

from curation.core import tables
from curation.core.errors import InputError, some
from curation.core.tables import Row
from curation.core.workspace.manifest import Task
from curation.core.workspace.sources import Source
from curation.release import columns
from curation.release.card import ALL
from curation.release.fingerprint import item_digests
from curation.release.info import ReleaseInfo, TaskInfo
from curation.release.reader import Release
from curation.release.shards import media_cell
from curation.release.writer import release_folder, write_release
from curation.tasks.ids import item_ids

SOURCE = "table"
_ANY_TABLE = Source(reader="table")
_CLIP_FILES = ["video", "audio"]


def describe_imported(
    items: pl.DataFrame,
    *,
    benchmark: str,
    kinds: Mapping[str, str],
    description: str | None = None,
    source: Source = _ANY_TABLE,
    own_protocols: Collection[str] = (),
) -> tuple[ReleaseInfo, pl.DataFrame]:
    """The description and the rows of a release that holds `items` as they are given.

    Each needs a `task`, a `split`, the table's own id as `clip_id`, a `prompt` and an `answer`. It may have any other
    column of a release, and the paths of its files as `video` and `audio`. `kinds` gives each task's kind.
    """
    names, (name,) = _folder_names(kinds), _folder_names([benchmark]).values()
    rows = _as_release_rows(items.with_columns(pl.col("task").replace(names)))
    tasks = {}
    for title, kind in kinds.items():
        own = rows.filter(task=names[title])
        definition = {
            "title": None if title == names[title] else title,
            "question": "answer",
            "kind": kind,
            "select": "given",
            "splits": {"folds": "official"} if own["fold"].count() else "official",
            "own_protocol": title in own_protocols,
            "from": {SOURCE: "all"},
        }
        tasks[names[title]] = TaskInfo.of(Task.model_validate(definition), own)
    info = ReleaseInfo.of(
        tasks, benchmark=name, title=benchmark, description=description, sources={SOURCE: source}, imported=True
    )
    return info, rows


def write_imported(folder: Path, items: pl.DataFrame, *, force: bool = False, **facts: Any) -> Release:
    """Write the release that `describe_imported` makes of `items` and `facts`, in place of an earlier import of it."""
    _require_complete(items)
    info, rows = describe_imported(items, **facts)
    output = release_folder(folder, info.benchmark, "import", force)

    def rows_of(task: str, split: str) -> Iterator[Row]:
        for row in rows.filter(task=task, split=split).iter_rows(named=True):
            files = {kind: media_cell(Path(row[kind]), row["id"]) for kind in _CLIP_FILES if row[kind]}
            yield row | dict.fromkeys(columns.MEDIA) | files

    with output.replacing() as new:
        written = write_release(new, info, rows_of)
    return Release(folder, written.info)


def _require_complete(items: pl.DataFrame) -> None:
    faults = {
        "share their id with another item of their task": pl.struct("task", "clip_id").is_duplicated(),
        "have no prompt or no answer": pl.col("prompt").is_null() | pl.col("answer").is_null(),
        f"are in none of the splits {', '.join(tables.SPLITS)}": ~pl.col("split").is_in(tables.SPLITS).fill_null(False),
    }
    for fault, applies in faults.items():
        if len(wrong := items.filter(applies)):
            raise InputError(f"Nothing was written, because {len(wrong):,} items {fault}: {some(wrong['clip_id'])}.")


def _folder_names(titles: Iterable[str]) -> dict[str, str]:
    """Each title as the name of a folder and of a config. No two differ only in letter case."""
    names, taken = {}, {ALL, "default"}
    for title in titles:
        name = stem = re.sub(r"[^A-Za-z0-9_.-]+", "-", title)[:56].strip("_.-") or "task"
        number = 1
        while name.lower() in taken:
            number += 1
            name = f"{stem}-{number}"
        names[title] = name
        taken.add(name.lower())
    return names


def _as_release_rows(items: pl.DataFrame) -> pl.DataFrame:
    schema = columns.SCHEMA | dict.fromkeys([*_CLIP_FILES, "split"], tables.Text)
    given = (pl.col(name) if name in items else pl.lit(None).alias(name) for name in schema)
    rows = items.with_columns(given).select(pl.col(name).cast(kind) for name, kind in schema.items())
    rows = rows.with_columns(source=pl.lit(SOURCE))
    has_video, has_audio = (pl.col(name).is_not_null() for name in _CLIP_FILES)
    shown = pl.when(has_video == has_audio).then(pl.lit("audiovisual")).when(has_video).then(pl.lit("face"))
    rows = rows.with_columns(
        item_ids(rows),
        pl.col("corpus").fill_null(SOURCE),
        pl.col("label_origin", "prompt_origin").fill_null("authors"),
        group=pl.coalesce("group", "copy_of", "speaker", "media_sha256", "clip_id"),
        modality=shown.otherwise(pl.lit("voice")),
        media_sha256=pl.when(has_video | has_audio).then("media_sha256"),
        duration=pl.when(has_video | has_audio).then("duration"),
        transcript_origin=pl.when(pl.col("transcript").is_not_null()).then(pl.lit("corpus")),
    )
    return rows.with_columns(item_digests(rows)).sort("task", "split", "id")
