"""MME-Emotion's download: for each task a question file, audio clues, and perhaps the videos."""

import re

from curation.corpora.benchmarks.records import Occurrences, records_in
from curation.corpora.corpus import Corpus
from curation.corpora.folder import MediaNames

TASKS = ["ER-Lab", "ER-Wild", "Noise-ER", "FG-ER", "ML-ER", "SA", "FG-SA", "IR"]
# The part of a file's name that its dialogue or source video shares with others. Intervals cluster on it.
_ORIGINS = {
    "IEMOCAP": r"(.+)_[FM]\d+",
    "MELD": r"(.+)_utt\d+",
    "MC-EIU": r"(dia_\d+)_utt_\d+(.*)",
    "BOLD": r"(.+)_\d+_\d+",
    "E3": r"(\d+)_.+",
    **dict.fromkeys(["CMU-MOSI", "CMU-MOSEI", "CH-SIMS_v2_s"], r"(.+)_\d+"),
}


def read(corpus: Corpus) -> None:
    folder, media = corpus.folder, MediaNames(corpus.folder)
    files = {task: path for task in TASKS if (path := folder.find(f"{task.replace('-', '[-_]')}.json"))}
    if not files:
        raise folder.mismatch("question files such as ER-Lab/question/ER_Lab.json")
    for task, path in files.items():
        clues = {}
        if clue_file := folder.find(f"{task.replace('-', '[-_]')}_*audio_clues.json"):
            clues = {row["video_id"]: row.get("audio_clue") for row in records_in(clue_file, ["video_id"])}
        occurrences = Occurrences()
        for question in records_in(path, ["video_id", "label", "label_set"]):
            video = question["video_id"]
            clip_id = occurrences.name(video)
            if clip_id not in corpus.spans:  # SA and FG-SA share clips
                origin = video.partition("/")[0]
                corpus.add_clip(
                    clip_id, media.ending_in(video), corpus=origin, dialogue=_dialogue(origin, video), split="test"
                )
            answer = [label.strip() for label in re.split("[;,]", question["label"]) if label.strip()]
            clue = {"audio_clue": clues[video]} if clues.get(video) else None
            corpus.add_label(clip_id, task, answer, choices=question["label_set"], extra=clue)


def _dialogue(origin: str, video: str) -> str | None:
    stem = video.rpartition("/")[2].rpartition(".")[0]
    shared = re.fullmatch(_ORIGINS[origin], stem) if origin in _ORIGINS else None
    return f"{origin}/{''.join(shared.groups())}" if shared else None
