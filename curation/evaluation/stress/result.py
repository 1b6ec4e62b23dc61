"""What `stress` gives. Scores and shares run from 0 to 1, unless the task's metric has other bounds."""

from typing import Literal, TypedDict

from curation.evaluation.intervals import Interval

Verdict = Literal["pass", "fail", "unclear"]


class Outcome(TypedDict):
    """Of one condition at one level, against the clean answers to the same items."""

    title: str
    level: float | None
    items: int
    score: float
    change: float
    interval: Interval  # of the change
    real: bool
    unchanged: float
    unchanged_interval: Interval
    failed: int  # requests that got no reply. Their items are left out


class ConditionResult(Outcome):
    """The outcome at the condition's first level."""

    changes: list[str]
    pass_mark: float | None
    verdict: Verdict | None
    levels: list[Outcome]


class Conflict(TypedDict):
    """How the answers fell where one channel came from an item with another answer."""

    channel: str
    items: int
    follows: float  # the swapped channel
    stays: float  # with the channels that were kept
    chance: float  # what `follows` would be with the model's own shares of answers
    real: bool
    same_words: float  # the share of swaps with the same speaker and sentence


class Part(TypedDict):
    score: float
    items: int
    speakers: int


class Gap(TypedDict):
    """Between the two groups of an attribute that differ most surely."""

    gap: float
    interval: Interval
    real: bool
    better: str
    worse: str
    groups: dict[str, Part]
    confounded_with: list[str]


class TaskResult(TypedDict):
    items: int
    metric: str
    higher_is_better: bool
    is_share: bool  # the metric runs from 0 to 1, and more is better
    score: float
    interval: Interval
    chance: float | None  # the score of the same answers on other items
    beats_guess: bool
    has_media: bool
    channels: list[str]  # that the model was given
    relies_on: list[str]
    follows: dict[str, float]
    conflicts: dict[str, Conflict]
    conditions: dict[str, ConditionResult]
    gaps: dict[str, Gap]
    not_tried: dict[str, str]  # why, for each condition or attribute
    summary: list[str]


class StressResult(TypedDict):
    format: int
    command: str
    model: str
    run: dict[str, object]
    release: dict[str, str]
    split: str
    seed: int
    usage: dict[str, int]
    page: str | None
    skipped: dict[str, str]  # why, by task
    tasks: dict[str, TaskResult]
