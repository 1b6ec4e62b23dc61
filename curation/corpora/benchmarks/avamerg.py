"""AvaMERG's download: dialogues in JSON, and a talking-head clip of each utterance."""

import re
from pathlib import Path
from typing import Any

from curation.core.tables import Row
from curation.corpora.annotation_files import shaped
from curation.corpora.benchmarks.avamerg_media import UNCLEAR_NAME, Take, find_takes
from curation.corpora.benchmarks.records import records, records_in
from curation.corpora.corpus import Corpus
from curation.corpora.folder import File

_FILES = {"train": ["train*.json"], "validation": ["val*.json", "dev*.json"], "test": ["test*.json", "sample*.json"]}
# Some dialogues name their emotion in a free word. The authors' loader says which label each word stands for.
_WORDS = {
    "afraid": "fear fearful fragile helpless helplessness vulnerability vulnerable",
    "annoyed": "frustration",
    "anxious": "anxiety burdened concern concerned conflicted confusion nervous overwhelm overwhelmed stress stressed "
    "uneasy worried worry",
    "ashamed": "inadequacy",
    "disappointed": "disappointment upset",
    "guilty": "regret",
    "jealous": "confused lost",
    "lonely": "loneliness",
    "nostalgic": "nostalgia",
    "sad": "frustrated heavy-hearted melancholic melancholy sadness",
    "sentimental": "pensive reflective thoughtful",
    "tired": "exhausted exhaustion fatigue tired tiredness weary",
}
LABEL_OF_WORD = {word: label for label, words in _WORDS.items() for word in words.split()}


def read(corpus: Corpus) -> None:
    folder = corpus.folder
    files = {split: path for split, names in _FILES.items() if (path := folder.find(*names))}
    if not files:
        raise folder.mismatch("train.json, valid.json or test.json")
    takes = find_takes(corpus)
    dialogues = {split: records_in(path, ["conversation_id", "turns"]) for split, path in files.items()}
    numbers = [str(dialogue["conversation_id"]) for part in dialogues.values() for dialogue in part]
    restarts = len(set(numbers)) < len(numbers)
    for split, part in dialogues.items():
        for dialogue in part:
            own = takes.get(str(dialogue["conversation_id"]).lstrip("0"), [])
            if restarts:  # then a clip belongs to the split that its folder names, and else to train
                own = [take for take in own if _split_of(take.file) == split]
            _add_dialogue(corpus, files[split], split, dialogue, own)


def _split_of(file: File) -> str:
    folders = str(file.parent).lower()
    return "test" if "test" in folders else "validation" if re.search("val|dev", folders) else "train"


def _add_dialogue(corpus: Corpus, path: Path, split: str, dialogue: dict[str, Any], takes: list[Take]) -> None:
    name = f"dia{dialogue['conversation_id']}"
    profiles = {role: dialogue.get(f"{role}_profile") or {} for role in ("speaker", "listener")}
    profile = "\n".join(
        f"{role.capitalize()}: {person.get('age')}, {person.get('gender')}, {person.get('timbre')} voice"
        for role, person in profiles.items()
        if person
    )

    turns = records(path, dialogue["turns"], ["turn_id", "dialogue_history"])
    media = _media_by_index(corpus, takes, utterances=2 * len(turns))

    def add_utterance(index: int, role: str, text: str | None, **fields: Any) -> str:
        clip_id, person = f"{split}/{name}utt{index}", profiles[role]
        about: Row = {"speaker": str(person["ID"]) if "ID" in person else None, "sex": person.get("gender")}
        copies = media.get(index, [])
        corpus.add_clip(clip_id, copies, dialogue=f"{split}/{name}", split=split, text=text, **about, **fields)
        return clip_id

    for turn in turns:
        *earlier, last = records(path, turn["dialogue_history"] or None, ["role", "utterance"])
        context = [
            {"clip_id": f"{split}/{name}utt{index}", "speaker": said["role"].capitalize(), "text": said["utterance"]}
            for index, said in enumerate(earlier)
        ]
        clip_id = add_utterance(len(earlier), "speaker", last["utterance"], context=context, profile=profile or None)
        chain = turn.get("chain_of_empathy") or {}
        extra = {
            "conversation_id": str(dialogue["conversation_id"]),
            "turn_id": str(turn["turn_id"]),
            "topic": dialogue.get("topic"),
            "situation": turn.get("context"),
            **{f"{role}_profile": person for role, person in profiles.items()},
            "chain_of_empathy": chain,
        }
        if turn.get("response"):
            # Even without media it is a clip, so that the listener's withdrawal reaches their words.
            reply = add_utterance(len(earlier) + 1, "listener", turn["response"])
            corpus.add_label(clip_id, "reply", turn["response"], "acted", extra, answer_clip=reply)
        if turn is turns[-1] and chain.get("speaker_emotion"):  # one emotion for each dialogue, asked at its end
            word = shaped(path, chain["speaker_emotion"], str).strip().lower()
            corpus.add_label(clip_id, "emotion", LABEL_OF_WORD.get(word, word), "acted", extra)


def _media_by_index(corpus: Corpus, takes: list[Take], utterances: int) -> dict[int, list[File]]:
    media: dict[int, list[File]] = {}
    for take in takes:
        # The authors' script reads one digit of a number, so it gives utt1, utt10 and utt11 the same new name.
        if take.renamed and take.utterance == 1 and utterances > 10:
            corpus.set_aside([take.file], "renaming gave several utterances this name", UNCLEAR_NAME)
        else:
            media.setdefault(take.utterance, []).append(take.file)
    return media
