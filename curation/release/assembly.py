"""Join the stages' tables into a release's rows, and describe it."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from curation import tables
from curation.media.clips import ClipStore, Recipe
from curation.release.fingerprint import item_digests, release_fingerprint, split_fingerprint
from curation.release.info import ReleaseInfo, SplitInfo, TaskInfo
from curation.tables import Row
from curation.version import __version__
from curation.workspace.layout import Workspace

_HAS_MEDIA = pl.col("has_video") | pl.col("has_audio")
_FROM_SOUND = ["transcript_match", "words", "word_times", "turns", "audio_cues", "audio_measures"]
_FROM_PICTURE = ["visual_cues", "visual_measures"]


def joined_items(workspace: Workspace) -> pl.DataFrame:
    """Each item with its clip's recipe and evidence."""
    items = tables.ITEMS.read(workspace.build)
    for table in (tables.TRANSCRIPTS, tables.CUES, tables.CLIPS, tables.VERDICTS):
        part = table.read(workspace.build)
        items = items.join(part, on=tables.CLIP, how="left", suffix=f"_{table.name}", maintain_order="left")
    heard = pl.when("has_audio")
    items = items.with_columns(
        pl.when(_HAS_MEDIA).then(pl.col("duration", "start", "end")),
        # Evidence about a modality that the item does not ship would mislead a judge.
        heard.then(pl.col(_FROM_SOUND)),
        pl.when("has_video").then(pl.col(_FROM_PICTURE)),
        transcript=pl.coalesce(heard.then("transcript"), "text"),
        transcript_origin=pl.coalesce(
            heard.then("transcript_origin"), pl.when(pl.col("text").is_not_null()).then(pl.lit("corpus"))
        ),
        media_sha256=pl.when(_HAS_MEDIA).then("sha256"),
        language=pl.coalesce("language_clips", "language"),
        corpus=pl.coalesce("corpus", "source"),
    )
    return items.with_columns(item_digests(items))


def recipes(items: pl.DataFrame) -> list[Recipe]:
    return [Recipe.of(row) for row in items.filter(_HAS_MEDIA).iter_rows(named=True)]


def with_media(items: pl.DataFrame, store: ClipStore) -> Iterator[Row]:
    for row in items.iter_rows(named=True):
        files = store.files(Recipe.of(row)) if row["media_sha256"] else None
        for name in ("video", "audio"):
            path = getattr(files, name, None)
            # Named after the item, because a corpus's own file name often tells the label.
            row[name] = path and {"bytes": path.read_bytes(), "path": row["id"] + path.suffix}
        yield row


def describe(
    workspace: Workspace, items: pl.DataFrame, screening: dict[str, Any], models: dict[str, str]
) -> ReleaseInfo:
    tasks = {}
    for name, task in workspace.tasks.items():
        draws = {source: task.draw(source) for source in task.draws}
        digests = {s: items.filter(task=name, split=s)["digest"] for s in tables.SPLITS}
        tasks[name] = TaskInfo(
            title=task.title,
            kind=task.kind,
            select=task.select,
            questions={source: str(draw.question) for source, draw in draws.items()},
            quotas={source: draw.items for source, draw in draws.items() if draw.items},
            official_splits=[source for source, draw in draws.items() if draw.splits is None],
            splits={
                split: SplitInfo(items=len(part), fingerprint=split_fingerprint(part), shards=[])
                for split, part in digests.items()
                if len(part)
            },
        )
    fingerprints = {
        name: {split: part.fingerprint for split, part in task.splits.items()} for name, task in tasks.items()
    }
    manifest, used = workspace.manifest, set(items["source"])
    return ReleaseInfo(
        benchmark=workspace.settings.benchmark,
        version=workspace.settings.release.version,
        fingerprint=release_fingerprint(fingerprints),
        toolkit=__version__,
        title=manifest.title,
        description=manifest.description,
        citation=manifest.citation,
        tasks=tasks,
        absent_tasks={name: list(task.draws) for name, task in manifest.tasks.items() if name not in tasks},
        sources={name: source for name, source in workspace.sources.items() if name in used},
        agreement=[panel for panel in screening["agreement"] if panel["source"] in used],
        decisions=screening["decisions"],
        settings=recorded_settings(workspace),
        models=models,
        files={},
    )


def recorded_settings(workspace: Workspace) -> dict[str, Any]:
    """The settings that shape a release. None of them is a path on the curator's machine."""
    shaping = workspace.settings.model_dump(include={"seed", "segment", "cues", "agreement"})
    return {**shaping, "gates": workspace.gates.model_dump()}
