"""The edition that may leave the machine: a release with null in place of what its sources do not share."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import get_args

import polars as pl

from curation.core.digests import digest, file_digest
from curation.core.files import write_json
from curation.core.tables import Row
from curation.core.workspace.sources import Sharing
from curation.release import lock as lock_files
from curation.release.columns import SHARING
from curation.release.croissant import croissant
from curation.release.lock import Lock
from curation.release.reader import Release
from curation.release.shards import read_rows
from curation.release.writer import write_release

_LEVELS = get_args(Sharing)


def write_edition(release: Release, lock: Lock, folder: Path, repository: str | None = None) -> Lock:
    """Write the edition, and give its lock, which now lists the edition's files."""
    shares = {name: source.license.share for name, source in release.info.sources.items()}
    groups = _nameless_groups(release.items, [name for name, share in shares.items() if share == "ids"])

    def rows_of(task: str, split: str) -> Iterator[Row]:
        for shard in release.info.tasks[task].splits[split].shards:
            for row in read_rows(release.folder / shard):
                yield _shareable(row, shares[row["source"]], release.info.cue_columns) | {
                    "group": groups.get(row["group"], row["group"])
                }

    # A decision's reason can quote a label or a line.
    decisions = [row for row in release.info.decisions if shares.get(row["source"], "ids") != "ids"]
    info = release.info.model_copy(update={"edition": "published", "repository": repository, "decisions": decisions})
    write_json(folder / "croissant.json", croissant(write_release(folder, info, rows_of)))
    files = {
        path.relative_to(folder).as_posix(): file_digest(path) for path in sorted(folder.rglob("*")) if path.is_file()
    }
    listed = replace(lock, header=lock.header.model_copy(update={"files": files}))
    listed.write(folder / lock_files.FILE)
    return listed


def _nameless_groups(items: pl.DataFrame, closed: list[str]) -> dict[str, str]:
    """New names for the groups of sources that share only ids, made from item ids, which are published anyway.

    A group's name may be a person's, and so gives itself away through any digest. Where copies have merged groups,
    an open source's items may bear it too.
    """
    named_by = pl.col("group").str.split("/").list.first()
    secret = (pl.col("source").is_in(closed) | named_by.is_in(closed)).any().over("group")
    firsts = items.select("id", "source", "group").filter(secret).group_by("group").agg(pl.min("id"))
    return {group: digest("group", first)[:12] for group, first in firsts.iter_rows()}


def _shareable(row: Row, share: Sharing, cue_columns: Iterable[str]) -> Row:
    if share == "media":
        return row
    blanks: Row = {name: None for name, level in SHARING.items() if _LEVELS.index(level) > _LEVELS.index(share)}
    blanks |= dict.fromkeys(cue_columns)  # like every cue, they are drawn from the media
    if row["transcript_origin"] == "model":  # it is drawn from the sound, and withheld with it
        blanks |= {"transcript": None, "transcript_origin": None}
    if share == "ids" and row["media_sha256"] is None:
        blanks["digest"] = None  # with no secret in it, trying each label would reveal the answer
    lacks_media = row["media_sha256"] or row["answer_clip"]
    return row | blanks | {"withheld": "annotations" if share == "ids" else "media" if lacks_media else None}
