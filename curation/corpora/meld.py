"""MELD: utterances from Friends, in dialogues, with one final emotion and sentiment each."""

import re
from pathlib import Path

import ftfy

from curation.core.io.user_files import parse_numbers, read_table, require_filled
from curation.core.tables import Row
from curation.corpora.corpus import Corpus
from curation.corpora.folder import File
from curation.corpora.values import official_split

_SPLITS = ["train", "dev", "test"]
_FOLDERS = {"train_splits": "train", "dev_splits_complete": "dev", "output_repeated_splits_test": "test"}
_PREFIX = "final_videos_test"


def read(corpus: Corpus) -> None:
    tables = corpus.folder.find_tables(
        {split: f"{split}_sent_emo" for split in _SPLITS}, "train_sent_emo.csv, dev_sent_emo.csv or test_sent_emo.csv"
    )
    media = corpus.folder.media_by(_clip_id)
    for split, path in tables.items():
        earlier: dict[str, list[Row]] = {}
        for row in _utterances(path):
            dialogue = f"{split}_dia{row['dialogue_id']:.0f}"  # numbers restart in each split
            clip_id = f"{dialogue}_utt{row['utterance_id']:.0f}"
            # Older copies hold Windows punctuation as control characters.
            text = ftfy.fixes.fix_c1_controls(row["utterance"] or "") or None
            context = earlier.setdefault(dialogue, [])
            # Where a test clip exists twice, the prefixed file is the one whose length matches its row.
            files = sorted(media.get(clip_id, []), key=lambda file: not file.stem.startswith(_PREFIX))
            corpus.add_clip(
                clip_id,
                files,
                speaker=row["speaker"],
                dialogue=dialogue,
                episode=row.get("episode") and f"s{row.get('season')}e{row['episode']}",
                text=text,
                split=official_split(split, str(path)),
                context=list(context),
            )
            corpus.add_labels(clip_id, emotion=row["emotion"], sentiment=row["sentiment"])
            context.append({"clip_id": clip_id, "speaker": row["speaker"], "text": text})


def _utterances(path: Path) -> list[Row]:
    table = read_table(path, ["Utterance", "Speaker", "Emotion", "Sentiment", "Dialogue_ID", "Utterance_ID"])
    ids = ["dialogue_id", "utterance_id"]
    require_filled(path, table, ids)
    return parse_numbers(path, table, ids).sort(ids).to_dicts()


def _clip_id(file: File) -> str | None:
    name = re.fullmatch(rf"(?:{_PREFIX})?(dia\d+_utt\d+)", file.stem.lower())
    folders = (_FOLDERS.get(part.lower(), part.lower()) for part in reversed(file.parent.parts))
    split = next((folder for folder in folders if folder in _SPLITS), None)
    return f"{split}_{name[1]}" if name and split else None
