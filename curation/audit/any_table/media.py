"""The media that a table names: where they are, and which are the same."""

import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from curation.audit.any_table.formats import StoredTable
from curation.core.digests import digest, file_digest
from curation.core.progress import say

if TYPE_CHECKING:
    from curation.audit.any_table.playback import Examined

PICTURES = {".png", ".jpg", ".jpeg", ".webp", ".bmp", ".tif", ".tiff"}
_VIDEOS = {".mp4", ".avi", ".mkv", ".mov", ".webm", ".flv"}


@dataclass(frozen=True)
class TableMedia:
    files: Mapping[str, Path] = field(default_factory=dict)  # those that are here, by their `media` in the rows
    played: "Examined | None" = None

    def clip(self, media: str | None) -> dict[str, Path | None]:
        """Its `video` and `audio`: cut like a build's clips, or else the file as it is."""
        if self.played and (recipe := self.played.recipes.get(media or "")):
            cut = self.played.store.files(recipe)
            return {"video": cut.video, "audio": cut.audio}
        file = self.files.get(media or "")
        is_video = file is not None and file.suffix.lower() in _VIDEOS
        return {"video": file if is_video else None, "audio": None if is_video else file}


def with_media(rows: pl.DataFrame, tables: Sequence[StoredTable], scratch: Path) -> tuple[pl.DataFrame, TableMedia]:
    """Adds `media_sha256`, which copies share, `duration` and `damage`. Absent files are compared by name."""
    found = {
        (number, name): next((path for folder in tables[number].folders if _is_file(path := folder / name)), None)
        for number, name in rows.select("table", "media").drop_nulls().unique(maintain_order=True).rows()
    }
    names = {name: digest(name) for _, name in found}
    by_name = pl.col("media").replace_strict(names, default=None, return_dtype=pl.String)
    unknown = {"duration": pl.lit(None, pl.Float64), "damage": pl.lit(None, pl.String)}
    if not (files := {str(path): path for path in found.values() if path}):
        if found:
            say(f"No media file is beside the table, such as {next(iter(names))[:200]}. Their names are compared.")
        return rows.with_columns(media_sha256=by_name, **unknown), TableMedia()

    played = None
    if shutil.which("ffmpeg") and find_spec("decord"):
        from curation.audit.any_table.playback import examine

        played = examine(files, scratch)
        known = played.rows
    else:
        say("Without ffmpeg and the `eval` extra, the media are not played, and are compared by their bytes.")
        known = pl.DataFrame({"media": [*files], "content": [*map(file_digest, files.values())]}).with_columns(
            **unknown
        )
    paths = [str(found.get(key) or key[1]) if key[1] else None for key in rows.select("table", "media").rows()]
    rows = rows.with_columns(by_name=by_name, media=pl.Series(paths, dtype=pl.String))
    missing = pl.col("media").is_not_null() & pl.col("content").is_null()
    rows = rows.join(known, on="media", how="left", maintain_order="left").with_columns(
        media_sha256=pl.coalesce("content", "by_name"),
        damage=pl.when(missing).then(pl.lit("there is no such file")).otherwise("damage"),
    )
    return rows, TableMedia(files, played)


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:  # a cell that is too long to be a name
        return False
