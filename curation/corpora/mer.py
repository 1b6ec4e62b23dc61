"""The MER2023 and MER2024 challenges: Mandarin clips from films and series, each with one emotion."""

from pathlib import Path

from curation.corpora.annotation_files import read_rows
from curation.corpora.corpus import Corpus

_PARTS = ["train", "test1", "test2", "test3"]
_NO_VALENCE = -10  # as the organisers' tools write it


def read_2023(corpus: Corpus) -> None:
    found = corpus.folder.find_tables({part: f"{part}-label" for part in _PARTS}, "train-label.csv or test1-label.csv")
    for part, path in found.items():
        _add(corpus, path, {}, corpus=part, split="train" if part == "train" else "test")


def read_2024(corpus: Corpus) -> None:
    path, lines = map(corpus.folder.find_table, ("label-disdim", "label-transcription"))
    if path is None:
        raise corpus.folder.mismatch("label-disdim.csv")
    _add(
        corpus, path, {row["name"]: row["chinese"] for row in read_rows(lines, ["name"], ["chinese"])} if lines else {}
    )


def _add(into: Corpus, path: Path, texts: dict[str, str], **fields: str) -> None:
    for row in read_rows(path, ["name"], ["discrete"], numbers=["valence"]):
        name, valence = row["name"], row.get("valence")
        into.add_named_clip(name, name, text=texts.get(name), **fields)
        into.add_labels(name, emotion=row["discrete"], valence=None if valence == _NO_VALENCE else valence)
