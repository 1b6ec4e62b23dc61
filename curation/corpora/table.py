"""A corpus of one's own: media, a table of clips and a table of votes."""

from collections.abc import Iterator
from difflib import get_close_matches
from fnmatch import fnmatchcase
from pathlib import Path

import polars as pl

from curation.agreement.ballots import split_labels
from curation.agreement.votes import read_votes
from curation.core.errors import InputError
from curation.core.io.numbers import parse_seconds
from curation.core.io.table_formats import DATA_SUFFIXES
from curation.core.io.user_files import LINE, in_one_spelling, parse_numbers, place, read_table, require_filled
from curation.core.progress import say
from curation.core.tables import Row
from curation.corpora.corpus import Corpus, official_split
from curation.corpora.folder import File, MediaNames
from curation.corpora.rated_spans import FOUND_CLIP, add_own_votes
from curation.media.crop import parse_channel, parse_crop

_DETAILS = ["speaker", "text", "language", "age", "race", "ethnicity"]
_RESERVED = {"id", "file", "start", "end", "crop", "channel", "group", "split", "sex", *_DETAILS}


def read(corpus: Corpus) -> None:
    folder = corpus.folder
    clips = folder.find_table("clips")
    votes_file = folder.find_table("votes") or folder.find(*(f"votes{suffix}" for suffix in DATA_SUFFIXES))
    named = _read_clips(corpus, clips) if clips else set()
    patterns = corpus.source.uncut if clips else ["*"]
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
    if votes_file:
        votes = own_votes(corpus, votes_file)
        for clip_id in [] if clips else votes["clip_id"].unique().sort():
            if not FOUND_CLIP.fullmatch(clip_id):
                raise folder.mismatch(f"clips.csv, to say which file the id '{clip_id}' in {votes_file.name} means")
        add_own_votes(corpus, votes, votes_file)


def own_votes(corpus: Corpus, path: Path) -> pl.DataFrame:
    """A source's table of votes, read as its questions and tasks say."""
    questions = corpus.source.questions.items()
    numeric = [spec.of or name for name, spec in questions if spec.on_a_scale and not spec.order]
    return read_votes(path, corpus.multi_label, corpus.listed, numeric)


def _read_clips(corpus: Corpus, path: Path) -> set[File]:
    """Add the table's clips and final labels, and give the files that it names."""
    table = read_table(path, ["id", "file"])
    require_filled(path, table, ["id"])
    names = MediaNames(corpus.folder)
    named: set[File] = set()
    for row, fields, labels in clip_rows(path, table):
        files = names.find(row["file"], path.parent, place(path, row)) if row["file"] else []
        named.update(files)
        given = {name: value for name, value in fields.items() if value is not None}  # blanks would triple the memory
        corpus.add_clip(row["id"], files, missing=row["file"] and f"{row['file']} was not found", **given)
        add_labels(corpus, row["id"], labels)
    return named


def clip_rows(path: Path, table: pl.DataFrame, media: str = "file") -> Iterator[tuple[Row, Row, dict[str, str]]]:
    """Each distinct row, with its columns of the spans table and its final labels. `media` says where its media are."""
    table = parse_numbers(path, table, {"age"} & set(table.columns))
    # A column of that name with anything but whole numbers holds a question's labels.
    has_folds = "fold" in table.columns and table["fold"].str.contains(r"^[0-9]{1,9}(\.0*)?$").all()
    taken = {*_RESERVED, media, *(["fold"] if has_folds else [])}
    questions = [name for name in table.columns if name not in taken and not name.startswith("_")]
    for column in questions:
        if meant := get_close_matches(column, _RESERVED - set(table.columns), n=1, cutoff=0.8):
            say(f"{path}: the column '{column}' is taken for a question's labels. If it means '{meant[0]}', rename it.")
    table = in_one_spelling(table, ["speaker", "group"])
    seen: dict[str, Row] = {}
    for row in table.iter_rows(named=True):
        where = place(path, row)
        first = seen.setdefault(row["id"], row)
        if first is not row:
            if {**first, LINE: row[LINE]} == row:
                continue
            raise InputError(f"{where}: the id '{row['id']}' is already on line {first[LINE]}. Give each clip its own.")
        start, end = times_of(row, where)
        fields = {"start": start, "end": end, **details_of(row, where), **{name: row.get(name) for name in _DETAILS}}
        if has_folds and row["fold"]:
            fields["fold"] = int(float(row["fold"]))
        yield row, fields, {question: row[question] for question in questions if row[question]}


def details_of(row: Row, where: str) -> Row:
    """The columns that a table of clips or of recordings may have, and that need reading."""
    return {
        "crop": parse_crop(row.get("crop"), f"{where}, crop"),
        "channel": parse_channel(row.get("channel"), f"{where}, channel"),
        "dialogue": row.get("group"),
        "sex": row.get("sex") and row["sex"].lower(),
        "split": official_split(row.get("split"), where),
    }


def times_of(row: Row, where: str) -> tuple[float | None, float | None]:
    start, end = (parse_seconds(row.get(column), f"{where}, {column}") for column in ("start", "end"))
    if start is not None and end is not None and end < start:
        raise InputError(f"{where}: the clip ends ({row['end']}) before it starts ({row['start']}).")
    return start, end


def add_labels(corpus: Corpus, clip_id: str, labels: dict[str, str]) -> None:
    for question, label in labels.items():
        answer = split_labels(label) if question in corpus.multi_label else label
        corpus.add_label(clip_id, question, answer, corpus.source.origin)
