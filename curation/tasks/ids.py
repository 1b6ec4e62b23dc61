"""Item ids, and the codes that stand for clip ids which may not be published.

A clip id such as `ann/sad/2` spells a name and an answer, and a plain digest of it could be guessed. So a code also
takes in the hash of the clip's file, which only those who hold the corpus know.
"""

import polars as pl

from curation.core import tables
from curation.core.digests import digest

IS_CODE = pl.col("clip_id").str.contains(r"^code-[0-9a-f]{16}(@|$)")
# A clip that was found in footage is named after its recording and its span. The span is published anyway.
_SPAN = r"@\d+-(?:\d+|end)$"
_NAME = pl.col("clip_id").str.replace(_SPAN, "")


def item_ids(rows: pl.DataFrame) -> pl.Series:
    """From each row's task and clip. They are opaque, because many corpora put the label in a clip's name."""
    ids = [digest(*row)[:16] for row in rows.select("task", *tables.CLIP).iter_rows()]
    return pl.Series("id", ids, pl.String)


def coded(rows: pl.DataFrame, clips: pl.DataFrame, sources: list[str]) -> pl.DataFrame:
    """`rows` with codes for the clips of `sources`. The first row of a clip in `clips` gives its file's hash."""
    plain = rows.filter(pl.col("source").is_in(sources), ~IS_CODE).select("source", name=_NAME).unique()
    hashes = _hashes(clips).unique(["source", "name"], keep="first")
    codes = _with_codes(plain.join(hashes, on=["source", "name"], how="left"))
    return _renamed(rows, codes.select("source", "name", new="code"))


def decoded(rows: pl.DataFrame, clips: pl.DataFrame) -> pl.DataFrame:
    """`rows` with the real ids of those among `clips` that they hold as codes. Other codes stay."""
    sources = rows.filter(IS_CODE)["source"].unique()
    if sources.is_empty():
        return rows
    hashes = _hashes(clips.filter(pl.col("source").is_in(sources.implode()), ~IS_CODE))
    without_media = hashes.with_columns(sha256=pl.lit(None, pl.String))
    codes = _with_codes(pl.concat([hashes, without_media]).unique())
    return _renamed(rows, codes.select("source", name="code", new="name"))


def _hashes(clips: pl.DataFrame) -> pl.DataFrame:
    """A build's tables and a release call the column by different names."""
    return clips.select("source", name=_NAME, sha256="media_sha256" if "media_sha256" in clips else "sha256")


def _with_codes(hashes: pl.DataFrame) -> pl.DataFrame:
    codes = [f"code-{digest(*clip)[:16]}" for clip in hashes.select("source", "name", "sha256").iter_rows()]
    return hashes.with_columns(code=pl.Series(codes, dtype=pl.String))


def _renamed(rows: pl.DataFrame, names: pl.DataFrame) -> pl.DataFrame:
    """An item's id follows its clip's."""
    found = rows.select("source", name=_NAME).join(names, on=["source", "name"], how="left", maintain_order="left")
    span = pl.col("clip_id").str.extract(f"({_SPAN})").fill_null("")
    new = pl.lit(found["new"])
    rows = rows.with_columns(clip_id=pl.coalesce(new + span, "clip_id"))
    if "id" not in rows or not found["new"].count():
        return rows
    is_renamed_item = new.is_not_null() & pl.col("id").is_not_null()
    return rows.with_columns(id=pl.when(is_renamed_item).then(item_ids(rows)).otherwise("id"))
