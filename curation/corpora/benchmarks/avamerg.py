"""AvaMERG's download: dialogues in JSON, and a talking-head clip of each utterance."""

import re
from pathlib import Path
from typing import Any

from curation.core.tables import Row
from curation.corpora.benchmarks.records import records
from curation.corpora.corpus import Corpus
from curation.corpora.folder import File
from curation.io.user_files import read_json_file

_FILES = {"train": ["train*.json"], "validation": ["val*.json", "dev*.json"], "test": ["test*.json", "sample*.json"]}
Media = dict[str, list[File]]


def read(corpus: Corpus) -> None:
    folder = corpus.folder
    files = {split: path for split, names in _FILES.items() if (path := folder.find(*names))}
    if not files:
        raise folder.mismatch("train.json, valid.json or test.json")
    media = folder.media_by(_utterance)
    dialogues = {
        split: list(records(path, read_json_file(path), ["conversation_id", "turns"])) for split, path in files.items()
    }
    numbers = [str(dialogue["conversation_id"]) for part in dialogues.values() for dialogue in part]
    restarts = len(set(numbers)) < len(numbers)
    for split, part in dialogues.items():
        # If numbers restart in each split, a clip belongs to the split that its folder names, and else to train.
        own = (
            {name: [f for f in copies if _split_of(f) == split] for name, copies in media.items()}
            if restarts
            else media
        )
        for dialogue in part:
            _add_dialogue(corpus, files[split], split, dialogue, own)


def _utterance(file: File) -> str | None:
    name = re.fullmatch(r"dia(\d+)utt(\d+)(?:_\d+)?", file.stem)  # the last number is the avatar's
    return f"dia{name[1]}utt{name[2]}" if name else None


def _split_of(file: File) -> str:
    folders = str(file.parent).lower()
    return "test" if "test" in folders else "validation" if re.search("val|dev", folders) else "train"


def _add_dialogue(corpus: Corpus, path: Path, split: str, dialogue: dict[str, Any], media: Media) -> None:
    name = f"dia{dialogue['conversation_id']}"
    profiles = {role: dialogue.get(f"{role}_profile") or {} for role in ("speaker", "listener")}
    profile = "\n".join(
        f"{role.capitalize()}: {person.get('age')}, {person.get('gender')}, {person.get('timbre')} voice"
        for role, person in profiles.items()
        if person
    )

    def add_utterance(index: int, role: str, text: str | None, **fields: Any) -> str:
        clip_id, person = f"{split}/{name}utt{index}", profiles[role]
        about: Row = {"speaker": str(person["ID"]) if "ID" in person else None, "sex": person.get("gender")}
        copies = media.get(f"{name}utt{index}", [])
        corpus.add_clip(clip_id, copies, dialogue=f"{split}/{name}", split=split, text=text, **about, **fields)
        return clip_id

    turns = list(records(path, dialogue["turns"], ["turn_id", "dialogue_history"]))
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
            reply_index = len(earlier) + 1
            reply = (
                add_utterance(reply_index, "listener", turn["response"])
                if media.get(f"{name}utt{reply_index}")
                else None
            )
            corpus.add_label(clip_id, "reply", turn["response"], "acted", extra, answer_clip=reply)
        if turn is turns[-1] and chain.get("speaker_emotion"):  # one emotion for each dialogue, asked at its end
            corpus.add_label(clip_id, "emotion", chain["speaker_emotion"].strip().lower(), "acted", extra)
