"""Media, with one or several tables of clips and a table of votes."""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path

import polars as pl

from curation.agreement.votes import read_votes
from curation.core.errors import some
from curation.core.io.table_formats import DATA_SUFFIXES
from curation.core.io.user_files import column_name, read_table
from curation.corpora.corpus import Corpus
from curation.corpora.folder import File, Folder, MediaNames
from curation.corpora.rated_spans import FOUND_CLIP, add_own_votes
from curation.corpora.rows import ClipRow, clip_rows, columns_in, in_our_columns, require_columns


def read(corpus: Corpus) -> None:
    folder, source = corpus.folder, corpus.source
    paths = _find(folder, source.table or ["clips"])
    if not paths and (source.table or source.columns):
        raise folder.mismatch(some(source.table or ["clips.csv"]))
    named = _read_clips(corpus, paths) if paths else set()
    patterns = source.uncut if paths else ["*"]
    footage = folder.media_by(
        lambda file: (
            str(file.with_suffix(""))
            if file not in named and any(fnmatchcase(str(file), pattern) for pattern in patterns)
            else None
        )
    )
    if not corpus.spans and not footage:
        raise folder.mismatch("clips.csv with at least one row, or uncut footage")
    for name, files in footage.items():
        corpus.add_recording(files, uncut_name=name)
    add_table_of_votes(corpus, has_clips=bool(paths))


def add_table_of_votes(corpus: Corpus, has_clips: bool = True) -> None:
    folder = corpus.folder
    if path := folder.find_table("votes") or folder.find(*(f"votes{suffix}" for suffix in DATA_SUFFIXES)):
        votes = own_votes(corpus, path)
        for clip_id in [] if has_clips else votes["clip_id"].unique().sort():
            if not FOUND_CLIP.fullmatch(clip_id):
                raise folder.mismatch(f"clips.csv, to say which file the id '{clip_id}' in {path.name} means")
        add_own_votes(corpus, votes, path)


def own_votes(corpus: Corpus, path: Path) -> pl.DataFrame:
    """A source's table of votes, read as its questions and tasks say."""
    questions = corpus.source.questions.items()
    numeric = [spec.of or name for name, spec in questions if spec.on_a_scale and not spec.order]
    return read_votes(path, corpus.multi_label, corpus.listed, numeric)


def _find(folder: Folder, names: list[str]) -> list[Path]:
    """Those of the tables that are there. One that is named without a suffix may be in any format."""
    return [path for name in names if (path := folder.find_table(name) or folder.find(name))]


def _read_clips(corpus: Corpus, paths: list[Path]) -> set[File]:
    """Add the tables' clips and final labels, and give the files that they name."""
    names, named = MediaNames(corpus.folder), set()
    for clip_id, row, beside in _merged_rows(corpus, paths):
        name = row.cells.get("file")
        if not _names_files(corpus):
            files, missing = corpus.folder.named(clip_id), f"no file like {clip_id}.*"
        elif name:
            files, missing = names.find(name, beside, row.place), f"{name} was not found"
        else:
            files, missing = [], None
        named.update(files)
        row.add_to(corpus, clip_id, files, missing)
    return named


def _names_files(corpus: Corpus) -> bool:
    """Where `columns` has an `id` and no `file`, the media are named after their ids."""
    ours = set(map(column_name, corpus.source.columns))
    return "file" in ours or "id" not in ours


def _merged_rows(corpus: Corpus, paths: list[Path]) -> Iterator[tuple[str, ClipRow, Path]]:
    """Each clip's id, all that the tables say of it, and the folder of the table that lists it."""
    joined = _find(corpus.folder, corpus.source.join)
    tables = {path: read_table(path, _key_columns(corpus)) for path in [*paths, *joined]}
    if len(tables) == len([*(corpus.source.table or ["clips"]), *corpus.source.join]):  # else an absent one may have it
        require_columns(corpus, {name for table in tables.values() for name in table.columns}, some(map(str, tables)))
    rows: dict[str, tuple[ClipRow, Path]] = {}
    for path, written in tables.items():
        table = in_our_columns(corpus, path, written)
        if "id" not in table.columns:
            table = table.with_columns(id=_id_from_file(table))
        if path in joined:
            table = table.filter(pl.col("id").is_in(list(rows)))
        for row in clip_rows(corpus, path, table):
            first, _ = rows.setdefault(str(row.cells["id"]), (row, path.parent))
            if first is not row:
                first.merge(row, "Give each clip its own id, or make its rows agree.")
    return ((clip_id, row, beside) for clip_id, (row, beside) in rows.items())


def _key_columns(corpus: Corpus) -> list[str]:
    """The columns by which a table's header is known."""
    written = {column_name(ours): theirs for ours, theirs in corpus.source.columns.items()}
    if not written:
        return ["id", "file"]
    return [name for name in columns_in(written.get("id") or written.get("file", "file")) if name != "table"]


def _id_from_file(table: pl.DataFrame) -> pl.Expr:
    name = pl.col("file").str.replace_all("\\", "/", literal=True).str.replace(r"\.[A-Za-z]\w{1,3}$", "")
    return pl.concat_str(name, "start", separator=" at ", ignore_nulls=True) if "start" in table.columns else name
