"""DFEW: faces in films, with the counts of ten votes on each clip."""

from pathlib import Path

import polars as pl

from curation.core.io.user_files import parse_numbers, place, read_table, require_filled
from curation.corpora.annotation_files import decoded, official_folds, read_rows
from curation.corpora.corpus import Corpus
from curation.corpora.folder import Folder

EMOTIONS = dict(zip("1234567", "happy sad neutral angry surprise disgust fear".split(), strict=True))
_COUNTS = {code + emotion: emotion for code, emotion in EMOTIONS.items()}  # the sheet's columns


def read(corpus: Corpus) -> None:
    folder, splits = corpus.folder, {}
    for split in ("train", "test"):  # of the first fold
        if path := _fold_file(folder, split, 1):
            for row in read_rows(path, ["video_name", "label"]):
                clip_id = row["video_name"].lstrip("0")
                splits[clip_id] = split
                corpus.add_label(clip_id, "emotion", decoded(row["label"], EMOTIONS, place(path, row)))
    clip_ids = list(splits)
    if path := folder.find_table("annotation"):
        sheet = read_table(path, ["order", *_COUNTS])
        require_filled(path, sheet, ["order"])
        sheet = parse_numbers(path, sheet, _COUNTS).with_columns(clip_id=pl.col("order").str.strip_chars_start("0"))
        counts = sheet.unpivot(list(_COUNTS), index="clip_id", variable_name="value", value_name="count").drop_nulls()
        corpus.add_votes(counts.with_columns(pl.col("value").replace_strict(_COUNTS), question=pl.lit("emotion")))
        clip_ids = [*sheet["clip_id"], *splits.keys() - set(sheet["clip_id"])]
    if not clip_ids:
        raise folder.mismatch("annotation.xlsx or train(single-labeled)/set_1.csv")
    folds = official_folds([_tested(folder, fold) for fold in range(1, 6)], folder.root)
    for clip_id in clip_ids:
        corpus.add_named_clip(clip_id, clip_id, split=splits.get(clip_id), fold=folds.get(clip_id))


def _fold_file(folder: Folder, split: str, fold: int) -> Path | None:
    return folder.find_table(f"{split}(single-labeled)/set_{fold}") or folder.find_table(f"single_{split}set_{fold}")


def _tested(folder: Folder, fold: int) -> list[str] | None:
    path = _fold_file(folder, "test", fold)
    return [row["video_name"].lstrip("0") for row in read_rows(path, ["video_name"])] if path else None
