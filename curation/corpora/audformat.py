"""An audformat database: db.yaml and its tables, with each rater's column as votes.

The library is not used, because it loads the pickles that lie beside the tables.
"""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl
from pydantic import BaseModel, ConfigDict
from ruamel.yaml import YAMLError

from curation.agreement.ballots import VoteReader
from curation.core import tables
from curation.core.errors import InputError
from curation.core.io.frames import as_cell
from curation.core.io.text_files import read_text
from curation.core.io.user_files import LINE, column_name, place, read_table
from curation.core.io.yaml_files import parsed
from curation.core.tables import Row
from curation.corpora.annotation_files import shaped
from curation.corpora.corpus import Corpus
from curation.corpora.folder import File, MediaNames
from curation.corpora.rated_spans import span_name
from curation.corpora.rows import OUR_COLUMNS, WHERE_NAMED, ClipRow, require_columns

_DETAILS = OUR_COLUMNS | WHERE_NAMED
_USUAL_NAMES = {"transcription": "text", "gender": "sex"}
_RATER_KINDS = {"human": None, "machine": "model"}  # the other kinds give final labels
_REMEDY = "A clip can have only one. Leave out one of the tables, as in `exclude: [db.TABLE.*]`."
_read_vote = VoteReader()
Key = tuple[str, float | None, float | None]  # a file, a start and an end


class _Entry(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)


class _Column(_Entry):
    scheme_id: str | None = None
    rater_id: str | None = None


class _Table(_Entry):
    split_id: str | None = None
    levels: dict[str, str] = {}
    columns: dict[str, _Column] = {}


class _Header(_Entry):
    languages: list[str] = []
    schemes: dict[str, dict[str, Any]] = {}
    raters: dict[str, dict[str, Any]] = {}
    splits: dict[str, dict[str, Any]] = {}
    tables: dict[str, _Table]
    misc_tables: dict[str, _Table] = {}


def read(corpus: Corpus) -> None:
    path = corpus.folder.find("db.yaml")
    if path is None:
        raise corpus.folder.mismatch("db.yaml")
    database = _Database(corpus, path)
    rows: dict[Key, ClipRow] = {}
    votes: dict[Key, list[Row]] = defaultdict(list)
    for key, row, own_votes in database.rows():
        rows.setdefault(key, row).merge(row, _REMEDY)
        votes[key] += own_votes
    if not rows:
        raise corpus.folder.mismatch("the tables of db.yaml as CSV or Parquet (pickles are not read)")
    names, cast = MediaNames(corpus.folder), []
    segmented = {file for file, start, _ in rows if start is not None}
    for (file, start, end), row in rows.items():
        if start is None and file in segmented and not (row.labels or votes[file, start, end]):
            continue  # it only describes the file's segments
        if whole := rows.get((file, None, None)):
            row.cells = whole.cells | row.cells
        if len(database.header.languages) == 1 and not corpus.language:
            row.cells.setdefault("language", database.header.languages[0])
        name = str(File(file).with_suffix(""))
        clip_id = name if start is None else span_name(name, start, end)
        row.add_to(corpus, clip_id, names.find(file, path.parent, row.place), f"{file} was not found")
        cast += [{**vote, "clip_id": clip_id} for vote in votes[file, start, end]]
    corpus.add_votes(tables.VOTES.of(cast).unique(maintain_order=True))


class _Database:
    def __init__(self, corpus: Corpus, path: Path) -> None:
        try:
            content = parsed(read_text(path))
        except YAMLError as error:
            raise InputError(f"{path} is not valid YAML. Save the database again with audformat.") from error
        self.header = shaped(path, content, _Header)
        self._corpus, self._folder = corpus, path.parent
        self._names = _USUAL_NAMES | {column_name(old): column_name(new) for new, old in corpus.source.columns.items()}
        self._meanings = {scheme: self._labels_of(about) for scheme, about in self.header.schemes.items()}
        columns = [pair for table in self.header.tables.values() for pair in table.columns.items()]
        raters = defaultdict(set)
        for _, column in columns:
            if column.rater_id and self._kind_of(column.rater_id) in _RATER_KINDS:
                raters[column.scheme_id].add(column.rater_id)
        # One rater alone is the database's way to name who gave its final labels.
        self._voters = {(scheme, rater) for scheme, own in raters.items() if len(own) > 1 for rater in own}
        described = [about for own in self._meanings.values() for about in own.values() if isinstance(about, dict)]
        present = {*self.header.schemes, *dict(columns), *(name for about in described for name in about)}
        require_columns(corpus, set(map(column_name, present)), path)

    def _kind_of(self, rater: str | None) -> str:
        return str(self.header.raters.get(rater or "", {}).get("type", "human"))

    def _ours(self, name: str) -> str:
        return self._names.get(column_name(name), column_name(name))

    def _open(self, table: str, required: list[str]) -> tuple[Path, pl.DataFrame] | None:
        files = {self._corpus.folder.root / file for file in self._corpus.folder.files if file.name.startswith("db.")}
        found = (self._folder / f"db.{table}{suffix}" for suffix in (".parquet", ".csv"))
        return next(((path, read_table(path, required)) for path in found if path in files), None)

    def _labels_of(self, scheme: dict[str, Any]) -> dict[str, Any]:
        """What a scheme says of each label, such as a speaker's age or a sentence's words."""
        labels = scheme.get("labels")
        if isinstance(labels, str) and labels in self.header.misc_tables:
            index = column_name(next(iter(self.header.misc_tables[labels].levels)))
            opened = self._open(labels, [index])
            return {row.pop(index): row for row in opened[1].drop(LINE).to_dicts()} if opened else {}
        return {as_cell(label): about for label, about in labels.items()} if isinstance(labels, dict) else {}

    def rows(self) -> Iterator[tuple[Key, ClipRow, list[Row]]]:
        for name, table in self.header.tables.items():
            if opened := self._open(name, ["file"]):
                split = self.header.splits.get(table.split_id or "", {}).get("type")
                for row in opened[1].iter_rows(named=True):
                    start, end = (_seconds(row.get(column)) for column in ("start", "end"))
                    key = (row["file"], start, end) if start or end else (row["file"], None, None)
                    cells, votes = self._cells(table, row)
                    cells |= {"file": row["file"], "start": as_cell(key[1]), "end": as_cell(key[2])}
                    if split and split != "other":
                        cells["split"] = split
                    yield key, ClipRow.of(cells, place(opened[0], row), _DETAILS), votes

    def _cells(self, table: _Table, row: Row) -> tuple[Row, list[Row]]:
        cells, votes = {}, []
        for name, column in table.columns.items():
            value, scheme = row.get(column_name(name)), self._ours(column.scheme_id or name)
            about = self._meanings.get(column.scheme_id or "", {}).get(value or "")
            if (column.scheme_id, column.rater_id) in self._voters:
                if vote := value and _read_vote(value):
                    kind = _RATER_KINDS[self._kind_of(column.rater_id)]
                    votes.append({"question": scheme, "rater": column.rater_id, "rater_kind": kind, "value": vote})
                continue
            ours = self._ours(name)
            cells[ours] = about if ours == "text" and isinstance(about, str) else value
            if isinstance(about, dict):
                details = {self._ours(key): as_cell(detail) for key, detail in about.items()}
                cells = {key: detail for key, detail in details.items() if key in _DETAILS - {"id"}} | cells
        return cells, votes


def _seconds(time: str | None) -> float | None:
    import pandas

    span = pandas.to_timedelta(time or "NaT")
    return None if pandas.isna(span) else round(span.total_seconds(), 6)
