"""Find the shards of the last build that a rebuild would write again, byte for byte."""

import hashlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from io import BytesIO
from pathlib import Path

import polars as pl

from curation.core.code import code_digest
from curation.core.digests import digest, file_digest
from curation.core.engine.claims import claim
from curation.core.io.outputs import OutputFolder
from curation.media.clips import ClipStore
from curation.release import shards
from curation.release.assembly import recipes
from curation.release.info import CueColumn

_STEP = "shards"
_ROWS_AT_ONCE = 20_000


@dataclass(frozen=True)
class EarlierShards:
    """The cache holds the names and digests of the shards that some rows gave. The shards lie only in the release."""

    release: OutputFolder
    store: ClipStore
    cue_columns: Mapping[str, CueColumn]

    def link(self, rows: pl.DataFrame, folder: Path) -> dict[str, str] | None:
        """If the release has the shards of one split's `rows`, link them into `folder`, and give their digests."""
        digests: dict[str, str] = self.store.cache.get(_STEP, self._key(rows)) or {}
        written, earlier = self.release.written(), self.release.path
        with suppress(OSError):  # a shard is gone, or this disk has no links
            if digests and all(
                sha256 in written.get(name, ()) and file_digest(earlier / name) == sha256
                for name, sha256 in digests.items()
            ):
                for name in digests:
                    (folder / name).parent.mkdir(parents=True, exist_ok=True)
                    (folder / name).hardlink_to(earlier / name)
                return digests
        return None

    def remember(self, rows: pl.DataFrame, digests: Mapping[str, str]) -> None:
        self.store.cache.put(_STEP, self._key(rows), digests)

    @cached_property
    def _code(self) -> str:
        return code_digest("polars", "pyarrow", "datasets")

    def _key(self, rows: pl.DataFrame) -> str:
        content = hashlib.sha256()
        for piece in rows.iter_slices(_ROWS_AT_ONCE):
            piece.rechunk().write_parquet(stored := BytesIO(), compression="uncompressed", statistics=False)
            content.update(stored.getbuffer())
        clips = [self.store.key(recipe) for recipe in recipes(rows)]
        claim("clips", clips)
        media = [self.store.cache.get("clips", clip) for clip in clips]  # the digests of each clip's files
        layout = shards.ROW_GROUP_BYTES, shards.SHARD_BYTES, [(n, c.holds) for n, c in self.cue_columns.items()]
        key = digest(self._code, layout, content.hexdigest(), media)
        claim(_STEP, [key])
        return key
