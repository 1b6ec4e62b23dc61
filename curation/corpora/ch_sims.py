"""CH-SIMS and its second version: Mandarin clips, scored as a whole and by text, voice and face alone."""

import re
from pathlib import Path

from curation.core.io.table_formats import TABLE_SUFFIXES
from curation.core.tables import Row
from curation.corpora import mmsa
from curation.corpora.annotation_files import read_rows
from curation.corpora.corpus import Corpus
from curation.corpora.folder import Folder

# The second version's unlabelled part has a table of the same name, in ch-simsv2u or CH-SIMS v2(u).
_UNLABELLED = re.compile(r"v2[\W_]*u", re.IGNORECASE)


def read(corpus: Corpus) -> None:
    found = corpus.folder.find_tables({"repack": "label", "original": "label_M"}, "label.csv or label_M.csv")
    path = found.get("repack") or found["original"]
    mmsa.add_scores(corpus, path, mmsa.read_scores(path) if "repack" in found else _original(corpus.folder, path))


def read_v2(corpus: Corpus) -> None:
    tables = (path for suffix in TABLE_SUFFIXES for path in corpus.folder.matching(f"meta{suffix}"))
    labelled = [path for path in tables if not _UNLABELLED.search(path.parent.name)]
    if len(labelled) != 1:
        raise corpus.folder.mismatch("one meta.csv of the supervised part, as in ch-simsv2s/meta.csv")
    (found,) = labelled
    mmsa.add_scores(corpus, found, mmsa.read_scores(found))


def _original(folder: Folder, path: Path) -> list[Row]:
    """The first release has a file for each column."""
    rows = mmsa.read_scores(path)
    columns = {f"label_{part}": (f"label_{part}", "label") for part in "tav"} | {"text": ("Translation", "chinese")}
    for name, (stem, column) in columns.items():
        if other := folder.find_table(stem):
            values = {mmsa.clip_name(row): row[column] for row in read_rows(other, mmsa.KEYS, [column], ["label"])}
            rows = [{**row, name: values.get(mmsa.clip_name(row))} for row in rows]
    modes: dict[float, str] = {}
    for split in ("train", "val", "test"):
        if index := folder.find_table(f"{split}_index"):
            modes |= {row["index"]: split for row in read_rows(index, ["index"], numbers=["index"])}
    return [{**row, "mode": modes.get(number)} for number, row in enumerate(rows)]
