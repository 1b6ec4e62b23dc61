"""EmpathyAgent's download: scenarios with two ranked responses each, over twenty shared videos."""

import re
from typing import Any

from curation.core.errors import InputError
from curation.core.io.text_files import read_json_file, read_text
from curation.corpora.benchmarks.records import Occurrences, records_in
from curation.corpora.corpus import Corpus
from curation.corpora.folder import VIDEO_SUFFIXES

_FILES = {"train": ["train*.json"], "test": ["testset_100.json", "test*.json"]}
_IDS = ["character_id", "action_id", "scenario_id"]
_KEYS = [*_IDS, "scenario", "dialogue", "rank", "empathy_goal", "high_level_plan"]
_QUESTIONS = ["scenario", "plan", "actions"]  # in the order of the authors' prompt files


def read(corpus: Corpus) -> None:
    folder = corpus.folder
    files = {split: path for split, names in _FILES.items() if (path := folder.find(*names))}
    character_file = folder.find("character.json")
    if not files or not character_file:
        raise folder.mismatch("testset_100.json and character.json")
    characters = read_json_file(character_file)
    videos = folder.media_by(lambda file: file.stem if file.suffix.lower() in VIDEO_SUFFIXES else None)
    prompt_files = {question: folder.find(f"prompt_video_l{level}.txt") for level, question in enumerate(_QUESTIONS, 1)}
    templates = {question: read_text(path).strip() for question, path in prompt_files.items() if path}
    occurrences = Occurrences()
    for split, path in files.items():
        # The test file is UTF-8 with two broken dashes. As Latin-1, all its punctuation would be garbled.
        for position, item in enumerate(records_in(path, _KEYS, damaged_utf8=True)):
            profile = characters.get(str(item["character_id"]))
            if profile is None:
                raise InputError(
                    f"{path}, entry {position + 1}: {character_file.name} has no character {item['character_id']}."
                )
            clip_id = occurrences.name("-".join(str(item[key]) for key in _IDS))
            copies = videos.get(str(item["action_id"]), [])
            speaker = str(item["character_id"])
            corpus.add_clip(
                clip_id, copies, speaker=speaker, text=item["dialogue"], profile=profile.strip(), split=split
            )
            for question, (answer, extra) in _answers(item).items():
                prompt = question in templates and _fill(templates[question], profile, item["dialogue"])
                corpus.add_label(
                    clip_id, question, answer, "model", {"data_idx": position, **extra}, prompt=prompt or None
                )


def _answers(item: dict[str, Any]) -> dict[str, tuple[list[str], dict[str, Any]]]:
    better, worse = ("0", "1") if item["rank"][0] == 1 else ("1", "0")

    def ranked(key: str) -> dict[str, Any]:
        pair = {"chosen": item[key][better], "rejected": item[key][worse]}
        return {**pair, "explanation": item.get("explanation"), "scenario": item["scenario"]}

    return {
        "scenario": ([item["scenario"]], {}),
        "plan": ([item["high_level_plan"][better]], ranked("high_level_plan")),
        "actions": (_actions(item["empathy_goal"][better]), ranked("empathy_goal")),
    }


def _actions(goal: str) -> list[str]:
    """The corpus writes each action in angle brackets. Speech is no action."""
    return [name for name in re.findall(r"<([^<>/\n][^<>\n]*)>", goal) if name.lower() != "dialogue"]


def _fill(template: str, profile: str, line: str) -> str:
    fields = {"{character_info}": profile, "{dialogue}": line, "{{": "{", "}}": "}"}
    return re.sub("|".join(map(re.escape, fields)), lambda field: fields[field[0]], template)
