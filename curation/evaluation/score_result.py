"""What `score` returns. docs/results.md says what each field means."""

from collections.abc import Mapping
from typing import Any, NotRequired, TypedDict

from curation.evaluation.intervals import Interval
from curation.evaluation.reply_media.result import ReplyMedia

FORMAT = 1
# Its keys depend on the task's metrics, which stand in it by their names, beside fields such as `intervals`.
TaskResult = dict[str, Any]
TASK_FIELDS = """kind has_labels items groups missing unreadable main_metric metrics about_metrics intervals
    why_no_intervals gameable not_computed classes confusion neutral_rate by_source by_language by_difficulty by_fold
    over_folds by_sex by_age by_speaker worst baselines human by_group prompts fingerprint shown answers interval
    tested over_sources over_languages matrix own_protocol wheels""".split()
Breakdown = dict[str, dict[str, Any]]  # for each source, speaker or the like: `items`, and metrics by their names


class AboutMetric(TypedDict):
    higher_is_better: bool
    bounds: list[float | None]
    per_item: bool  # it is the mean of a score for each item


def are_shares(about: AboutMetric) -> bool:
    """Whether each item's own score lies between 0 and 1."""
    return about["per_item"] and list(about["bounds"]) == [0, 1]


class ClassScores(TypedDict):
    items: int
    precision: float | None
    recall: float | None
    f1: float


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
    tasks: list[str]  # those that the scores below pool
    accuracy: float | None  # None, and the fields below are absent, where no task has labels
    uar: NotRequired[float]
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
    score: float | None  # None where the main metric is no mean over items


class ItemResult(ItemScore):
    source: str
    clip_id: str
    difficulty: str | None
    gold: list[str]
    answer: list[str] | None  # what was read
    response: str | None
    probabilities: dict[str, float] | None
    scores: dict[str, float]  # by each metric that is a mean over items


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
    items: list[ItemResult]
    reply_media: NotRequired[ReplyMedia]
    read_by_model: NotRequired[list[str]]  # ids
    no_reply: NotRequired[dict[str, str]]  # why the reading model gave none, by id


def item_scores(result: Mapping[str, Any], task: str, metric: str, constant: bool = False) -> list[ItemScore] | None:
    """Scores whose mean is the metric, for a paired test. With `constant`, those of the best constant answer.

    Where the result has no score for each item, an item gets its group's pseudo-value, which can lie outside the
    metric's bounds. None where it has neither.
    """
    about, items = result["tasks"][task], [item for item in result["items"] if item["task"] == task]
    by_group = about["by_group"]["constant" if constant else "model"]
    if items and not constant and metric in about["metrics"] and about["about_metrics"][metric]["per_item"]:
        scores = [item["scores"][metric] for item in items]
    elif items and metric in by_group:
        of_group = dict(zip(about["by_group"]["groups"], by_group[metric], strict=True))
        scores = [of_group[item["group"]] for item in items]
    else:
        return None
    pairs = zip(items, scores, strict=True)
    return [{"id": item["id"], "task": task, "group": item["group"], "score": score} for item, score in pairs]
