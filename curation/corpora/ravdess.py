"""RAVDESS: two statements, spoken and sung, with the acted emotion in the file name."""

import re

from curation.corpora.corpus import Corpus
from curation.corpora.folder import File

EMOTIONS = ["neutral", "calm", "happy", "sad", "angry", "fearful", "disgusted", "surprised"]
STATEMENTS = ["Kids are talking by the door.", "Dogs are sitting by the door."]
# modality-channel-emotion-intensity-statement-repetition-actor
_NAME = re.compile(r"0[123]-(0[12]-0[1-8]-0[12]-0[12]-0[12]-\d\d)")
_MODALITY_ORDER = ["01", "03", "02"]  # picture with sound, then sound alone, then picture alone


def read(corpus: Corpus) -> None:
    takes = corpus.folder.media_by(_take)
    if not takes:
        raise corpus.folder.mismatch("media named like Actor_01/03-01-01-01-01-01-01.wav")
    for take, files in takes.items():
        channel, emotion, intensity, statement, _, actor = take.split("-")
        corpus.add_clip(
            take,
            sorted(files, key=lambda file: _MODALITY_ORDER.index(file.stem[:2])),
            corpus="ravdess-song" if channel == "02" else "ravdess-speech",
            speaker=actor,
            sex="male" if int(actor) % 2 else "female",
            text=STATEMENTS[int(statement) - 1],
        )
        corpus.add_label(take, "emotion", EMOTIONS[int(emotion) - 1], "acted")
        corpus.add_label(take, "intensity", "strong" if intensity == "02" else "normal", "acted")


def _take(file: File) -> str | None:
    """One take is issued under three modalities, so its name leaves that field out."""
    name = _NAME.fullmatch(file.stem)
    return name[1] if name else None
