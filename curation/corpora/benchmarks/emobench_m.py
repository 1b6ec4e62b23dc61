"""EmoBench-M's download: a question file for each scenario, with the authors' prompts, and perhaps the videos."""

import re
from typing import Any

from curation.core.errors import InputError
from curation.corpora.annotation_files import UNEDITED
from curation.corpora.benchmarks.records import Occurrences, records_in
from curation.corpora.corpus import Corpus
from curation.corpora.folder import MediaNames

SCENARIOS = {
    "RAVDSS_song": "SOER",
    "RAVDSS_speech": "SPER",
    "MOSI": "OSA",
    "MOSEI": "EIA",
    "FGMSA": "SEA",
    "mer2023": "FGDEA",
    "ch-simsv2s": "PEA",
    "SIMS": "FCDEA",
    "MC-EIU": "CEIA",
    "MELD": "MPDER",
    "funny": "HU",
    "MUSTARD": "SD",
    "smile": "LR",
}
_ENDINGS = [".json", "[-_]test*.json", "_500.json"]  # today's, and earlier ones such as MC-EIU-test_500.json


def read(corpus: Corpus) -> None:
    folder, media = corpus.folder, MediaNames(corpus.folder)
    files = {name: path for name in SCENARIOS if (path := folder.find(*(name + end for end in _ENDINGS)))}
    if not files:
        raise folder.mismatch("question files such as benchmark_json/MELD.json")
    occurrences = Occurrences()
    for name, path in files.items():
        for number, question in enumerate(records_in(path, ["video", "conversations"]), start=1):
            where, video = f"{path}, entry {number}", question["video"]
            prompt, gold = (_turn(question, role, where) for role in ("human", "gpt"))
            clip_id = occurrences.name(video)
            corpus.add_clip(clip_id, media.ending_in(video), corpus=name, split="test", **_grouping(video))
            if SCENARIOS[name] == "CEIA":
                for part in ("emotion", "intent"):
                    corpus.add_label(clip_id, part, _joint_label(gold, part, where), prompt=prompt)
            else:
                answer = gold.strip() if SCENARIOS[name] == "LR" else gold.strip().lower()
                corpus.add_label(clip_id, SCENARIOS[name], answer, prompt=prompt)


def _turn(question: dict[str, Any], role: str, where: str) -> str:
    for turn in question["conversations"]:
        if isinstance(turn, dict) and turn.get("from") == role and turn.get("value") is not None:
            return str(turn["value"])
    raise InputError(f"{where}: no turn from '{role}'. {UNEDITED}")


def _joint_label(gold: str, part: str, where: str) -> str:
    if label := re.search(rf"{part}(?:[ _]label)?['\"]?\s*:\s*['\"]?([a-z]+)", gold.lower()):
        return label[1]
    raise InputError(f"{where}: the answer '{gold}' has no '{part}: <label>'. {UNEDITED}")


def _grouping(video: str) -> dict[str, str]:
    """The speaker or dialogue, where a file's name tells it. Intervals cluster on these."""
    if actor := re.search(r"(?:\d\d-){6}(\d\d)\.\w+$", video):
        return {"speaker": f"RAVDESS/{actor[1]}"}
    dialogue = re.fullmatch(r"(.*dia_?\d+)_utt.*", video)
    return {"dialogue": dialogue[1]} if dialogue else {}
