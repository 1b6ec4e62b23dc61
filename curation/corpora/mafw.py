"""MAFW: faces in films and shows, with one of eleven emotions or several, and a description of the scene."""

import re
from collections.abc import Iterator

from curation.core.io.text_files import read_text
from curation.core.io.user_files import place, read_headless
from curation.core.tables import Row
from curation.corpora.annotation_files import decoded, official_folds, read_rows
from curation.corpora.corpus import Corpus
from curation.corpora.folder import Folder

EMOTIONS = "anger disgust fear happiness neutral sadness surprise contempt anxiety helplessness disappointment".split()
_CODES = {str(code): name for code, name in enumerate(EMOTIONS, start=1)} | {name: name for name in EMOTIONS}
_SHEETS = {"emotion": ("single-set", "single_label"), "emotions": ("multi-set", "multi_label")}


def read(corpus: Corpus) -> None:
    folder = corpus.folder
    splits: dict[str, str | None] = {}
    compound_splits: dict[str, str] = {}
    answers: dict[tuple[str, str], list[str]] = {}
    for kind, split, clip_id, labels in _first_fold(folder):
        splits.setdefault(clip_id, split)
        if kind == "compound":  # the two sets share their clips, and divide them differently
            compound_splits[clip_id] = split
        if kind == "single" or len(labels) > 1:  # the compound folds hold single labels too
            answers[clip_id, "emotion" if kind == "single" else "emotions"] = labels
    for question, (stem, column) in _SHEETS.items():
        if path := folder.find_table(stem):
            for row in read_rows(path, ["clip", column]):
                answers[_clip_id(row["clip"]), question] = _labels(row[column], place(path, row))
    if not answers:
        raise folder.mismatch("single-set.xlsx, multi-set.xlsx or single/no_caption/set_1/train.txt")
    if path := folder.find_table("descriptive_text"):
        for clip, _, english, _ in read_headless(path, ["clip", "chinese", "english"]).iter_rows():
            if clip and clip[0].isdigit() and english:
                answers[_clip_id(clip), "description"] = [english]
    rated = read_rows(path, ["clip"]) if (path := folder.find_table("annotation")) else []
    single_folds, compound_folds = (
        official_folds([_tested(folder, kind, fold) for fold in range(1, 6)], folder.root)
        for kind in ("single", "compound")
    )
    folds = compound_folds | single_folds
    for clip_id in {*splits, *(clip_id for clip_id, _ in answers), *(_clip_id(row["clip"]) for row in rated)}:
        corpus.add_named_clip(clip_id, clip_id, split=splits.get(clip_id), fold=folds.get(clip_id))
    for (clip_id, question), answer in answers.items():
        compound = {"label_split": compound_splits.get(clip_id), "label_fold": compound_folds.get(clip_id)}
        own: Row = compound if question == "emotions" else {}
        corpus.add_label(clip_id, question, answer, **own)


def _tested(folder: Folder, kind: str, fold: int) -> list[str] | None:
    path = folder.find(f"{kind}/no_caption/set_{fold}/test.txt")
    return [_clip_id(line.split()[0]) for line in read_text(path).splitlines() if line.strip()] if path else None


def _first_fold(folder: Folder) -> Iterator[tuple[str, str, str, list[str]]]:
    for kind in ("single", "compound"):
        for split in ("train", "test"):
            if path := folder.find(f"{kind}/no_caption/set_1/{split}.txt"):
                for number, line in enumerate(read_text(path).splitlines(), start=1):
                    if words := line.split():
                        yield kind, split, _clip_id(words[0]), _labels("_".join(words[1:]), f"{path}, line {number}")


def _clip_id(name: str) -> str:
    return name.partition(".")[0].zfill(5)


def _labels(text: str, where: str) -> list[str]:
    return sorted({decoded(code.strip(), _CODES, where) for code in re.split("[,_]", text)})
