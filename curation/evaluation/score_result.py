"""What `score` returns. docs/evaluation.md says what each field means."""

from typing import Any, NotRequired, TypedDict

from curation.evaluation.intervals import Interval

# Its keys depend on the task's metrics, which stand in it by their names, beside fields such as `intervals`.
TaskResult = dict[str, Any]
Breakdown = dict[str, dict[str, float]]  # for each source, language or difficulty: `items`, and each metric's mean


class Reader(TypedDict):
    version: int  # of the rules
    model: str | None  # that was given what the rules could not read
    read_by_model: int


class MadeOn(TypedDict):
    version: str
    shared: int


class Coverage(TypedDict):
    items: int
    scored: dict[str, int]  # by source
    withheld: list[str]
    media_withheld: int
    left_out: int
    made_on: MadeOn | None


class Overall(TypedDict):
    items: int
    missing: int
    unreadable: int
    accuracy: float | None  # None, and the fields below are absent, where no task has labels
    macro_f1: NotRequired[float]
    weighted_f1: NotRequired[float]
    intervals: NotRequired[dict[str, Interval]]
    by_source: NotRequired[Breakdown]
    by_language: NotRequired[Breakdown]
    by_difficulty: NotRequired[Breakdown]


class ItemScore(TypedDict):
    id: str
    task: str
    group: str
    score: float


class ScoreResult(TypedDict):
    format: int
    release: dict[str, str]
    split: str
    run: dict[str, Any] | None
    responses: str
    reader: Reader
    coverage: Coverage
    overall: Overall
    headline: dict[str, Any] | None
    tasks: dict[str, TaskResult]
    problems: dict[str, list[str]]  # the ids that are missing, unreadable, unknown or repeated
    items: list[ItemScore]
    read_by_model: NotRequired[list[str]]  # ids
    no_reply: NotRequired[dict[str, str]]  # why the reading model gave none, by id
