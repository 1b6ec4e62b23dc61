"""A corpus of one's own: media, a table of clips and a table of votes."""

import re
from collections import defaultdict
from difflib import get_close_matches
from fnmatch import fnmatchcase
from pathlib import Path

import polars as pl

from curation.agreement.votes import read_votes, split_labels
from curation.corpora.corpus import Corpus, official_split
from curation.corpora.folder import File, MediaNames
from curation.engine.progress import say
from curation.errors import InputError
from curation.tables import Row
from curation.workspace.user_files import LINE, parse_numbers, parse_seconds, place, read_table, require_filled

_DETAILS = ["speaker", "text", "language", "age", "race", "ethnicity"]
_RESERVED = {"id", "file", "start", "end", "group", "split", "sex", *_DETAILS}
_FOUND_CLIP = re.compile(r"(.+)@(\d+)-(\d+)")


def read(corpus: Corpus) -> None:
    folder = corpus.folder
    clips, votes = folder.find_table("clips"), folder.find_table("votes")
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
    if votes:
        _read_votes(corpus, votes, footage, must_match=clips is None)


def _read_clips(corpus: Corpus, path: Path) -> set[File]:
    """Add the table's clips and final labels, and give the files that it names."""
    table = read_table(path, ["id", "file"])
    require_filled(path, table, ["id"])
    table = parse_numbers(path, table, {"age"} & set(table.columns))
    names = MediaNames(corpus.folder)
    questions = [column for column in table.columns if column not in _RESERVED and not column.startswith("_")]
    for column in questions:
        if meant := get_close_matches(column, _RESERVED - set(table.columns), n=1, cutoff=0.8):
            say(f"{path}: the column '{column}' is taken for a question's labels. If it means '{meant[0]}', rename it.")
    # "Ann" and "ann" as two speakers would let one person into both train and test.
    people = {"speaker", "group"} & set(table.columns)
    table = table.with_columns(pl.min(name).over(pl.col(name).str.to_lowercase()) for name in people)
    named: set[File] = set()
    seen: dict[str, Row] = {}
    for row in table.iter_rows(named=True):
        where = place(path, row)
        first = seen.setdefault(row["id"], row)
        if first is not row:
            if {**first, LINE: row[LINE]} == row:
                continue
            raise InputError(f"{where}: the id '{row['id']}' is already on line {first[LINE]}. Give each clip its own.")
        start, end = (parse_seconds(row.get(column), f"{where}, {column}") for column in ("start", "end"))
        if start is not None and end is not None and end < start:
            raise InputError(f"{where}: the clip ends ({row['end']}) before it starts ({row['start']}).")
        files = names.find(row["file"], path.parent, where) if row["file"] else []
        named.update(files)
        corpus.add_clip(
            row["id"],
            files,
            missing=row["file"] and f"{row['file']} was not found",
            start=start,
            end=end,
            dialogue=row.get("group"),
            sex=row.get("sex") and row["sex"].lower(),
            split=official_split(row.get("split"), where),
            **{name: row.get(name) for name in _DETAILS},
        )
        for question in filter(row.get, questions):
            answer = split_labels(row[question]) if question in corpus.multi_label else row[question]
            corpus.add_label(row["id"], question, answer, corpus.source.origin)
    return named


def _read_votes(corpus: Corpus, path: Path, footage: dict[str, list[File]], must_match: bool) -> None:
    votes = read_votes(path, corpus.multi_label)
    recordings = defaultdict(set)
    for name, files in footage.items():
        for alias in {name, files[0].stem, files[0].name, str(files[0])}:
            recordings[alias].add(name)
    renamed = {}
    strays = votes.filter(~pl.col("clip_id").is_in(list(corpus.spans))).unique("clip_id", keep="first")
    for clip_id, line in strays.sort("clip_id").select("clip_id", LINE).iter_rows():
        found = _FOUND_CLIP.fullmatch(clip_id)
        if found and len(recordings[found[1]]) == 1:
            # A vote on such a name defines its span, whatever the present settings would cut.
            (name,), start, end = recordings[found[1]], int(found[2]), int(found[3])
            renamed[clip_id] = f"{name}@{start}-{end}"
            if renamed[clip_id] not in corpus.spans:
                corpus.add_clip(renamed[clip_id], footage[name], start=start / 1000, end=end / 1000)
        elif must_match and not found:
            raise corpus.folder.mismatch(f"clips.csv, to say which file the id '{clip_id}' in {path.name} means")
        else:
            corpus.leave_out(clip_id, "votes_without_clip", f"{path.name}, line {line}: no clip has this id")
    corpus.add_votes(votes.with_columns(pl.col("clip_id").replace(renamed)))
