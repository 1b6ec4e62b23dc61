"""MC-EIU: dialogues from English and Mandarin series, with an emotion and an intent for each line."""

import re
from collections import defaultdict

from curation.core.tables import Row
from curation.corpora.annotation_files import read_rows
from curation.corpora.corpus import Corpus
from curation.corpora.folder import File

_LANGUAGES = {"english": "en", "mandarin": "zh", "chinese": "zh"}
_NUMBERS = ["dia_no", "utt_no"]


def read(corpus: Corpus) -> None:
    found = corpus.folder.find_tables(
        {name: f"{name}*Dialogues" for name in _LANGUAGES}, "EnglishDialogues.csv or MandarinDialogues.csv"
    )
    media = corpus.folder.media_by(_clip_id)
    for name, path in found.items():
        language = _LANGUAGES[name]
        earlier: dict[str, list[Row]] = defaultdict(list)
        rows = read_rows(path, _NUMBERS, ["subtitle", "emotion", "intent"], _NUMBERS)
        for row in sorted(rows, key=lambda row: (row["dia_no"], row["utt_no"])):
            dialogue = f"{language}_dia_{row['dia_no']:.0f}"  # numbers restart in each language
            clip_id, speaker = f"{dialogue}_utt_{row['utt_no']:.0f}", row.get("speaker")
            corpus.add_clip(
                clip_id,
                media.get(clip_id, []),
                f"no file like {clip_id[3:]}.mp4 for the {name} part",
                corpus=language,
                language=language,
                speaker=speaker and f"{dialogue}/{speaker}",  # and speakers in each dialogue
                dialogue=dialogue,
                episode=row.get("episode")
                and f"{row.get('video_name') or language} s{row.get('season')}e{row['episode']}",
                text=row["subtitle"],
                context=list(earlier[dialogue]),
            )
            corpus.add_labels(clip_id, emotion=row["emotion"], intent=row["intent"])
            turn = {"clip_id": clip_id, "speaker": speaker and f"Speaker {speaker}", "text": row["subtitle"]}
            earlier[dialogue].append(turn)


def _clip_id(file: File) -> str | None:
    """The nearest folder that names a language tells the clip's. Without one it is English, unless it ends in `_ch`."""
    name = re.fullmatch(r"(dia_\d+_utt_\d+)(_ch)?", file.stem.lower())
    if not name:
        return None
    folders = re.findall("|".join(_LANGUAGES), str(file.parent).lower()) or ["english"]
    return f"{'zh' if name[2] else _LANGUAGES[folders[-1]]}_{name[1]}"
