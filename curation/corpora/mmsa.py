"""The table in which the MMSA toolkit repacks CMU-MOSI, CMU-MOSEI and both CH-SIMS."""

from collections.abc import Sequence
from pathlib import Path

from curation.core.io.table_formats import readings
from curation.core.io.user_files import parse_numbers, place, read_headless, require_filled
from curation.core.tables import Row
from curation.corpora.annotation_files import read_rows
from curation.corpora.corpus import Corpus
from curation.corpora.values import SPLIT_NAMES, official_split

KEYS = ["video_id", "clip_id"]
_SCORES = ["label", "label_t", "label_a", "label_v"]
_WITHOUT_HEADER = [*KEYS, "text", *_SCORES, "annotation", "mode"]  # as CH-SIMS's table also circulates


def read_scores(path: Path) -> list[Row]:
    _, first = next(next(readings(path)).rows, (0, None))
    if first and len(first) == len(_WITHOUT_HEADER) and first[-1].strip().lower() in SPLIT_NAMES:
        table = read_headless(path, _WITHOUT_HEADER)
        require_filled(path, table, KEYS)
        return parse_numbers(path, table, _SCORES).to_dicts()
    return read_rows(path, KEYS, ["label"], numbers=_SCORES)


def clip_name(row: Row) -> str:
    return f"{row['video_id']}_{row['clip_id']}"


def add_scores(corpus: Corpus, path: Path, rows: Sequence[Row]) -> None:
    """The raters' mean as the question `score`, which the source's file puts into bins."""
    for row in rows:
        video, clip_id = row["video_id"], clip_name(row)
        name = f"{video}/{row['clip_id']}"
        corpus.add_named_clip(
            clip_id,
            clip_id if corpus.folder.named(clip_id) and not corpus.folder.named(name) else name,  # a flat copy
            dialogue=video,
            text=row.get("text"),
            split=official_split(row.get("mode"), place(path, row)),
        )
        corpus.add_labels(clip_id, score=row["label"], text_score=row.get("label_t"))
        for column, modality in (("label_a", "voice"), ("label_v", "face")):
            if row.get(column) is not None:
                corpus.add_label(clip_id, "score", f"{row[column]:g}", modality=modality)
