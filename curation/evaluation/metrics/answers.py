"""What a metric is given."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from curation.evaluation.parts import has_own_choices
from curation.release.info import TaskInfo
from curation.tasks.kinds.base import Answer

Distribution = dict[str, float]  # each of an item's choices, with its probability
_BY_ITEM = ("gold", "given", "choices", "soft_labels", "responses", "probabilities")


@dataclass(frozen=True)
class Answers:
    """One task's items, and what a model answered. Each list has an entry for every item."""

    task: TaskInfo
    gold: Sequence[Answer]
    given: Sequence[Answer | None]  # None where it is missing or unreadable
    choices: Sequence[Sequence[str]]
    soft_labels: Sequence[Distribution | None]  # the raters' shares
    responses: Sequence[str | None] | None = None  # the raw texts; a baseline has none
    probabilities: Sequence[Distribution | None] | None = None  # None where the model gives none
    with_models: bool = True  # whether a metric may load a large model
    own_choices: bool = False  # each item has choices of its own, so they are no classes

    @classmethod
    def of(cls, task: TaskInfo, items: pl.DataFrame, given: Sequence[Answer | None], **more: Any) -> "Answers":
        shares = items["soft_label"].to_list() if "soft_label" in items else [None] * len(items)
        soft_labels = [listed and {entry["label"]: entry["share"] for entry in listed} for listed in shares]
        choices = [own or [] for own in items["choices"].to_list()]
        own_choices = "corpus" in items and has_own_choices(items, task.rules)
        return cls(task, items["answer"].to_list(), given, choices, soft_labels, own_choices=own_choices, **more)

    def __len__(self) -> int:
        return len(self.gold)

    def take(self, positions: Iterable[int]) -> "Answers":
        wanted = list(positions)
        lists = {name: getattr(self, name) for name in _BY_ITEM}
        taken: dict[str, Any] = {name: values and [values[at] for at in wanted] for name, values in lists.items()}
        return replace(self, **taken)
