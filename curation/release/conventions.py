"""What only one published benchmark has: the form of its response files, and its authors' notes in an item's `extra`.

The code that runs, scores, judges and exports asks this module, and knows no benchmark.
"""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from curation.core.errors import InputError
from curation.core.io.frames import as_cell
from curation.core.tables import Row

Item = Mapping[str, Any]
VIDEO = "video"  # the form of a name that is a path, which matches on its longest ending


@dataclass(frozen=True)
class Notes:
    name: tuple[str, str] | None = None  # by which the authors' response files know the item: its form, and itself
    situation: str | None = None  # for a judge
    answer_is_situation: bool = False
    audio_clue: str | None = None
    steps: str | None = None  # the paper's own instruction to reason in steps
    chosen: str | None = None  # the better and the worse of two ranked responses, with their spoken parts
    rejected: str | None = None


class _Benchmark:
    name_keys: ClassVar[dict[str, str]] = {}  # the fields of a prediction that name its item, each with its form
    response_keys: ClassVar[list[str]] = []

    def notes(self, extra: Row, item: Item) -> Notes | None:
        """None for another benchmark's item."""
        return None

    def predictions(self, fields: Row, where: str) -> list[Row] | None:
        """A record of a response file as plain predictions. None where it needs no change."""
        return None


class _MmeEmotion(_Benchmark):
    name_keys: ClassVar = {"video_id": VIDEO}
    response_keys: ClassVar = ["model_response"]

    def notes(self, extra: Row, item: Item) -> Notes | None:
        return Notes(audio_clue=extra["audio_clue"]) if "audio_clue" in extra else None


class _EmoBenchM(_Benchmark):
    name_keys: ClassVar = {"video": VIDEO, "modal_path": VIDEO}
    response_keys: ClassVar = ["predicted_value", "prediction"]
    clip_mark = re.compile(r"^<video>\s*")  # where its own harness puts the clip in a prompt

    def predictions(self, fields: Row, where: str) -> list[Row] | None:
        if "predicted_emotion" not in fields:
            return None
        both = {part: fields.get(f"predicted_{part}") for part in ("emotion", "intent")}
        return [{key: value for key, value in fields.items() if key != "response"} | {"predicted_value": both}]


class _AvaMerg(_Benchmark):
    _TURN = "conversation/turn"
    _CHAIN_OF_EMPATHY = """Work up to your reply in five lines, each beginning with its heading:
Event: what has happened to the speaker
Emotion: what the speaker feels
Cause: why they feel it
Goal: what your reply should do for them
Reply: the words that you say to them"""
    name_keys: ClassVar = {_TURN: "turn"}

    def notes(self, extra: Row, item: Item) -> Notes | None:
        if "conversation_id" not in extra:
            return None
        is_reply = not item["choices"]  # its other question, the emotion, is asked once of each dialogue
        return Notes(
            name=("turn", self._name(extra["conversation_id"], extra["turn_id"] if is_reply else "emotion")),
            situation=extra.get("situation"),
            steps=self._CHAIN_OF_EMPATHY if is_reply else None,
        )

    def predictions(self, fields: Row, where: str) -> list[Row] | None:
        """One record answers all the items of a dialogue."""
        if "conversation_id" not in fields or "id" in fields:
            return None
        answered = [("emotion", fields["emotion"])] if "emotion" in fields else []
        turns = fields.get("turns")
        for turn in [] if turns is None else turns if isinstance(turns, Iterable) else [turns]:
            if not isinstance(turn, Mapping) or "turn_id" not in turn:
                raise InputError(f"{where}: each of its turns needs a turn_id and a response.")
            answered.append((turn["turn_id"], turn.get("response")))
        return [{self._TURN: self._name(fields["conversation_id"], turn), "response": text} for turn, text in answered]

    @staticmethod
    def _name(conversation: object, turn: object) -> str:
        return f"{as_cell(conversation).lstrip('0') or 0}/{as_cell(turn)}"


class _EmpathyAgent(_Benchmark):
    name_keys: ClassVar = {"data_idx": "position"}

    def notes(self, extra: Row, item: Item) -> Notes | None:
        if "data_idx" not in extra:
            return None
        return Notes(
            name=("position", str(extra["data_idx"])),
            situation=extra.get("scenario"),
            answer_is_situation=not extra.get("scenario"),  # the task is to say what happened
            chosen=extra.get("chosen"),
            rejected=extra.get("rejected"),
        )


_BENCHMARKS = [_MmeEmotion(), _EmoBenchM(), _AvaMerg(), _EmpathyAgent()]
NAME_KEYS = {key: form for benchmark in _BENCHMARKS for key, form in benchmark.name_keys.items()}
RESPONSE_KEYS = [key for benchmark in _BENCHMARKS for key in benchmark.response_keys]


def authors_notes(item: Item) -> Notes:
    """Of a release's row. Empty for an item of no published benchmark."""
    extra = json.loads(item["extra"] or "{}")
    return next(filter(None, (benchmark.notes(extra, item) for benchmark in _BENCHMARKS)), Notes())


def plain_prompt(item: Item) -> str:
    return _EmoBenchM.clip_mark.sub("", item["prompt"])


def plain_predictions(fields: Row, where: str) -> list[Row]:
    found = (benchmark.predictions(fields, where) for benchmark in _BENCHMARKS)
    return next((records for records in found if records is not None), [fields])
