"""The edition that may leave the machine: a release with null in place of what its sources do not share."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

import polars as pl

from curation.core import tables
from curation.core.digests import digest, file_digest
from curation.core.files import write_json, write_text
from curation.core.tables import Row
from curation.core.workspace.sources import Sharing
from curation.core.workspace.where import columns_in
from curation.release import lock as lock_files
from curation.release.card import render_eval_file
from curation.release.columns import SHARING
from curation.release.croissant import croissant
from curation.release.info import Redaction, ReleaseInfo
from curation.release.lock import Lock
from curation.release.reader import ITEMS_FILE, Release
from curation.release.shards import read_rows
from curation.release.writer import write_release
from curation.tasks import ids

_LEVELS = get_args(Sharing)
_WITHHELD = "withheld"
_NAMING = {"speaker", "dialogue", "episode", "recording", "clip_id", "group"}  # columns whose values may be names


def published_info(release: Release, repository: str | None) -> ReleaseInfo:
    """The release's description, without what may name or quote the people of a source that shares only ids."""
    info = release.info.model_copy(deep=True, update={"edition": "published", "repository": repository})
    # A decision's reason can quote a label or a line.
    sharing = info.sources.keys() - info.closed_sources
    info.decisions = [row for row in info.decisions if row["source"] in sharing]
    if info.closed_sources:
        info.settings = _without_names(info.settings)
        for task in info.tasks.values():
            task.definition = _without_names(task.definition)
    info.redactions = {source: _coded_redactions(release, source) for source in info.redactions}
    return info


def write_edition(release: Release, info: ReleaseInfo, lock: Lock, folder: Path) -> tuple[Release, Lock]:
    """Write the edition that `info` describes. Gives it and its lock, which now lists its files."""
    names = _published_names(release)

    def rows_of(task: str, split: str) -> Iterator[Row]:
        rows = (row for shard in info.tasks[task].splits[split].shards for row in read_rows(release.folder / shard))
        own_names = names.filter(task=task, split=split).drop("split").iter_rows(named=True)
        for row, renamed in zip(rows, own_names, strict=True):
            yield _shareable(row, info.sources[row["source"]].license.share, info.cue_columns) | renamed

    edition = write_release(folder, info, rows_of)
    write_json(folder / "croissant.json", croissant(edition))
    write_text(folder / "eval.yaml", render_eval_file(info))
    if edition.items["has_video"].any() or edition.items["has_audio"].any():
        edition.items.write_parquet(folder / ITEMS_FILE)
    files = {
        path.relative_to(folder).as_posix(): file_digest(path) for path in sorted(folder.rglob("*")) if path.is_file()
    }
    listed = replace(lock, header=lock.header.model_copy(update={"files": files}))
    listed.write(folder / lock_files.FILE)
    return edition, listed


def _without_names(settings: dict[str, Any]) -> dict[str, Any]:
    """Without the speakers that `splits` lists, and any `where` that may name someone. `hydrate` needs neither."""
    kept = {}
    for key, value in settings.items():
        if key == "where" and isinstance(value, str) and ("'" in value or _NAMING.intersection(columns_in(value))):
            value = _WITHHELD
        elif key == "splits" and isinstance(value, dict):
            value = {side: [f"{_WITHHELD} ({side})"] if isinstance(who, list) else who for side, who in value.items()}
        elif isinstance(value, dict):
            value = _without_names(value)
        kept[key] = value
    return kept


def _coded_redactions(release: Release, source: str) -> dict[str, Redaction]:
    by_clip = release.info.redactions[source]
    clips = pl.DataFrame({"source": source, "clip_id": list(by_clip)})
    codes = ids.coded(clips, release.items, release.info.coded_sources)["clip_id"]
    return dict(sorted(zip(codes, by_clip.values(), strict=True)))


def _published_names(release: Release) -> pl.DataFrame:
    """The columns that name an item or its clip, as the edition has them, in the order of the release's rows."""
    info = release.info
    names = release.items.select("task", "split", "id", *tables.CLIP, "answer_clip", "group", "copy_of")
    names = ids.coded(names, release.items, info.coded_sources)
    has_coded_reply = pl.col("source").is_in(info.coded_sources) & pl.col("answer_clip").is_not_null()
    names = names.with_columns(answer_clip=pl.when(has_coded_reply).then(pl.lit(_WITHHELD)).otherwise("answer_clip"))
    return names.with_columns(
        _nameless(names, "group", info.closed_sources), _nameless(names, "copy_of", info.coded_sources)
    )


def _nameless(items: pl.DataFrame, column: str, sources: list[str]) -> pl.Expr:
    """New names for the groups or the sets of copies that `sources` have a part in, made from published item ids.

    Such a name may be a person's, and so gives itself away through any digest. Where copies have merged groups, an
    open source's items may bear it too.
    """
    named_by = pl.col(column).str.split("/").list.first()
    is_secret = (pl.col("source").is_in(sources) | named_by.is_in(sources)).any().over(column)
    firsts = items.drop_nulls(column).filter(is_secret).group_by(column).agg(pl.min("id"))
    return pl.col(column).replace({name: digest(column, first)[:12] for name, first in firsts.iter_rows()})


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
