"""A clip's picture and sound, from the release or from the workspace's cache. A request never names a path."""

from functools import cached_property, lru_cache
from io import BytesIO
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

from curation.core.errors import InputError
from curation.core.tables import Row
from curation.core.workspace.layout import Workspace
from curation.media.clips import ClipStore, Recipe
from curation.release.reader import Release

TYPES = {"video": "video/mp4", "audio": "audio/wav"}


class Playback:
    def __init__(self, release: Release | None, workspace: Workspace | None) -> None:
        self._release, self._workspace = release, workspace
        self._row_group = lru_cache(maxsize=4)(_row_group)  # a player asks for one clip in several ranges

    def of_item(self, id_: str, kind: str) -> BytesIO:
        if place := self._places.get(id_):
            shard, group, row = place
            if content := self._row_group(shard, group, kind)[row].as_py():
                return BytesIO(content)
        raise InputError(f"The release does not hold this {kind}. `mme-emotion hydrate` restores what it withholds.")

    def of_clip(self, clip: Row, kind: str) -> Path:
        """Cut now, if it is not in the cache."""
        if not self._workspace or not clip["path"]:
            raise InputError("It has no file.")
        # Not `ClipStore.of`: cached clips play even where a corpus's disk is not there.
        workspace, settings = self._workspace, self._workspace.settings
        folders = {name: workspace.resolve(folder).absolute() for name, folder in settings.sources.items()}
        if clip["source"] not in folders:
            raise InputError(f"params.yaml no longer lists the source {clip['source']}.")
        files = ClipStore(workspace.cache, folders, settings.segment).files(Recipe.of(clip))
        if not (path := files.video if kind == "video" else files.audio):
            raise InputError(f"It has no {kind}.")
        return path

    @cached_property
    def _places(self) -> dict[str, tuple[Path, int, int]]:
        places: dict[str, tuple[Path, int, int]] = {}
        for _, _, shard in self._release.shards if self._release else []:
            file = pq.ParquetFile(shard)
            for group in range(file.num_row_groups):
                ids = file.read_row_group(group, columns=["id"])["id"].to_pylist()
                places |= {id_: (shard, group, row) for row, id_ in enumerate(ids)}
        return places


def _row_group(shard: Path, group: int, kind: str) -> Any:
    return pq.ParquetFile(shard).read_row_group(group, columns=[kind]).flatten()[f"{kind}.bytes"]
