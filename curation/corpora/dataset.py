"""Parquet files with embedded media, as the Hub's datasets have them."""

import json
import re
from collections import Counter
from pathlib import Path
from typing import Any

import polars as pl

from curation.core.errors import InputError, some
from curation.core.io.user_files import LINE, column_name, read_table
from curation.corpora.corpus import Corpus
from curation.corpora.folder import MEDIA_SUFFIXES, File, Folder, MediaNames
from curation.corpora.rows import ClipRow, clip_rows, in_our_columns, require_columns
from curation.corpora.table import add_table_of_votes
from curation.corpora.values import SPLIT_NAMES

_SUFFIXES = {"Video": ".mp4", "Audio": ".wav"}  # in order of preference. ffmpeg goes by the content


def read(corpus: Corpus) -> None:
    shards = {path: schema for path, schema in shard_schemas(corpus.folder).items() if media_columns(schema)}
    if not shards:
        raise corpus.folder.mismatch("Parquet files with a column of sound or video")
    clips = [clip for path, schema in shards.items() for clip in _clips(corpus, path, schema)]
    uses = Counter(name for _, name, _ in clips)
    names = MediaNames(corpus.folder)
    for row, name, embedded in clips:
        # The media's own names make ids that outlast a new order of the rows.
        clip_id = name if name and uses[name] == 1 else str(row.cells["id"])
        files = [embedded] if embedded else []
        if not embedded and (written := row.cells.get("file")):  # a path on its maker's machine
            files = names.find(File(written.replace("\\", "/")).name, corpus.folder.root, row.place)
        row.add_to(corpus, clip_id, files, "the row holds no media")
    add_table_of_votes(corpus)


def shard_schemas(folder: Folder) -> dict[Path, Any]:
    import pyarrow.parquet

    shards = {}
    for path in folder.matching("*.parquet"):
        try:
            shards[path] = pyarrow.parquet.read_schema(path)
        except (OSError, ValueError) as error:
            raise InputError(f"{path} cannot be opened as Parquet. Download it again, or `exclude` it.") from error
    return shards


def media_columns(schema: Any) -> dict[str, str]:
    """The columns of bytes, best first, each with the suffix for media that have no name."""
    kinds = {name: feature.get("_type") for name, feature in _features(schema).items() if isinstance(feature, dict)}
    found = {}
    for name, kind in pl.DataFrame(schema.empty_table()).schema.items():
        has_bytes = kind == pl.Binary or (isinstance(kind, pl.Struct) and "bytes" in kind.to_schema())
        if has_bytes and kinds.get(name) != "Image":
            found[name] = _SUFFIXES.get(kinds.get(name) or "", ".mp4" if "video" in name.lower() else ".wav")
    return dict(sorted(found.items(), key=lambda column: column[1] != ".mp4"))


def annotations(path: Path, schema: Any) -> pl.DataFrame:
    """All columns but those of bytes, as text, with classes by their names. `LINE` is a row's position."""
    features = _features(schema)
    rows = pl.scan_parquet(path, glob=False).drop(*media_columns(schema)).with_row_index("position in the file")
    for name, feature in features.items():
        inner = feature[0] if isinstance(feature, list) else feature.get("feature", feature)
        if inner.get("_type") == "Image":
            rows = rows.drop(name)
        elif inner.get("_type") == "ClassLabel":
            classes, value = dict(enumerate(inner["names"])), pl.col(name) if inner is feature else pl.element()
            named = value.replace_strict(classes, default=None, return_dtype=pl.String)
            rows = rows.with_columns(named if inner is feature else pl.col(name).list.eval(named))
    return read_table(rows.collect(), []).drop("position_in_the_file")


def _features(schema: Any) -> dict[str, Any]:
    about = json.loads((schema.metadata or {}).get(b"huggingface", "{}"))
    return dict(about.get("info", {}).get("features", {}))


def _clips(corpus: Corpus, path: Path, schema: Any) -> list[tuple[ClipRow, str | None, File | None]]:
    """Each row, with its media's own name if it has no id, and with the path of its media if they are embedded."""
    column, suffix = _chosen_column(corpus, path, schema)
    inside = File(path.relative_to(corpus.folder.root).as_posix())
    media = _media(path, column)
    table = annotations(path, schema).with_columns(media["name"].alias(column_name(column)))
    require_columns(corpus, table.columns, path)
    table = in_our_columns(corpus, path, table).drop(column_name(column), strict=False)
    has_ids = "id" in table.columns
    words = re.findall(r"[a-z]+", str(inside).lower())
    defaults = {
        "id": pl.format("{}-{}", pl.lit("/".join(inside.with_suffix("").parts[-2:])), LINE),
        "split": pl.lit(next((word for word in reversed(words) if word in SPLIT_NAMES), None), pl.String),
    }
    absent = {name: default for name, default in defaults.items() if name not in table.columns}
    # With its position, no row is taken for a repeat of another.
    table = table.with_columns(file=media["name"], _position=LINE, **absent)
    clips = []
    for row, (position, (name, embedded)) in zip(clip_rows(corpus, path, table), enumerate(media.rows()), strict=True):
        own = File(name.replace("\\", "/")) if name else File("")
        ending = own.suffix.lower() if own.suffix.lower() in MEDIA_SUFFIXES else suffix
        file = inside / column / f"{position:07}{ending}" if embedded else None
        clips.append((row, None if has_ids else own.stem, file))
    return clips


def _chosen_column(corpus: Corpus, path: Path, schema: Any) -> tuple[str, str]:
    columns, wanted = media_columns(schema), corpus.source.columns.get("file")
    fitting = [name for name in columns if not wanted or column_name(name) == column_name(wanted)]
    if not fitting or [columns[name] for name in fitting].count(columns[fitting[0]]) > 1:
        raise InputError(
            f"{path} has media in {some(columns)}. Name one as `file` under `columns` in sources/{corpus.name}.yaml."
        )
    return fitting[0], columns[fitting[0]]


def _media(path: Path, column: str) -> pl.DataFrame:
    """For each row: the media's `name`, and whether they are `embedded`. The bytes pass through in small parts."""
    rows, cell = pl.scan_parquet(path, glob=False), pl.col(column)
    kind = rows.collect_schema()[column]
    parts = kind.to_schema() if isinstance(kind, pl.Struct) else {}
    name = cell.struct.field("path") if "path" in parts else pl.lit(None)
    content = cell.struct.field("bytes") if parts else cell
    return rows.select(name=name.cast(pl.String), embedded=content.is_not_null()).collect(engine="streaming")
