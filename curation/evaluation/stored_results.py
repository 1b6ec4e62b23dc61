"""Open what `score` or `judge` wrote, in any version."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from curation.core.errors import InputError
from curation.core.io.text_files import read_json_file
from curation.core.tables import Row
from curation.evaluation.score_result import FORMAT

_NOTHING_RECORDED: Row = {"recorded": 0, "given": {"video": 0, "audio": 0, "transcript": 0}, "unconfirmed": []}
_NOTHING_RECORDED |= dict.fromkeys(["text", "transcripts", "mark", "missed", "unheard_noise"])


class _Task(BaseModel):
    items: int
    main_metric: str
    metrics: list[str]


class _Scores(BaseModel):
    """Enough of each kind of result to tell it from any other file."""

    format: int
    release: dict[str, Any]
    split: str
    coverage: dict[str, Any]
    tasks: dict[str, _Task] = Field(min_length=1)


class _Judgement(BaseModel):
    format: int
    judge: dict[str, Any]
    tasks: dict[str, dict[str, Any]]
    items: list[dict[str, Any]]
    scores: _Scores


def read_result(given: Path | Mapping[str, Any], origin: str) -> tuple[Row, Row | None]:
    """The scores in today's form, and the judgement that holds them, if it is one. `origin` is for messages."""
    if isinstance(given, Path) and given.suffix.lower() == ".jsonl":
        raise InputError(f"{given} holds predictions. Give the result of `score --out` or `judge --out` for them.")
    stored = read_json_file(given) if isinstance(given, Path) else given
    if not isinstance(stored, Mapping) or "tasks" not in stored:
        raise InputError(f"{origin} is no result of `score --out` or `judge --out`.")
    if isinstance(stored.get("format"), int) and stored["format"] > FORMAT:
        raise InputError(f"{origin} is from a later mme-emotion. Upgrade this one.")
    try:
        (_Judgement if "judge" in stored else _Scores).model_validate(stored)
    except ValidationError as error:
        place = ".".join(map(str, error.errors()[0]["loc"]))
        raise InputError(f"{origin} is damaged at '{place}'. Score or judge the predictions again.") from error
    return (_upgraded(stored["scores"]), dict(stored)) if "judge" in stored else (_upgraded(stored), None)


def _upgraded(result: Mapping[str, Any]) -> Row:
    """Every field that an earlier version left out, with what it meant there."""
    tasks = {}
    for name, task in result["tasks"].items():
        main = task["main_metric"]
        shares = {one: {"higher_is_better": True, "bounds": [0, 1], "per_item": one == main} for one in task["metrics"]}
        lacking = {"has_labels": "macro_f1" in task, "about_metrics": shares, "own_protocol": False, "wheels": None}
        shown = _NOTHING_RECORDED | (task.get("shown") or {})
        if shown["unheard_noise"] and not shown["missed"]:
            shown["missed"] = "the noise"
        # Which items the raters judged was not stored. Those of one source are taken to have one kind of label.
        sources = task.get("by_source", {})
        rated = task["items"] if len(sources) <= 1 else None
        human = [
            {"scores": {main: panel["score"]}, "origin": None, "rated": rated, "model_scores": {}} | panel
            for panel in task.get("human", [])
        ]
        tasks[name] = lacking | task | {"shown": shown, "human": human}
        tasks[name].setdefault("by_group", {"groups": [], "model": {}, "constant": {}})
    items = [
        {"scores": {tasks[item["task"]]["main_metric"]: item["score"]}} | item
        for item in result.get("items", [])
        if item["task"] in tasks
    ]
    unrecorded = {"run": None, "responses": None, "reader": {"version": 1, "model": None}}
    coverage = {"left_out": 0} | result["coverage"]
    return unrecorded | dict(result) | {"tasks": tasks, "items": items, "coverage": coverage}
