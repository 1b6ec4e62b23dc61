"""The candidates' answers and choices, as tables with a column for each class."""

from dataclasses import dataclass
from itertools import product
from typing import Self

import numpy as np
import polars as pl

from curation.core import tables
from curation.tasks.kinds.base import TaskKind
from curation.tasks.shortcuts.limits import Integers, Mask


@dataclass(frozen=True)
class AnswerMatrix:
    classes: list[str]
    given: Mask
    offered: Mask
    label_set: Integers  # the same number for items with the same choices
    are_sets: bool

    @classmethod
    def of(cls, rows: pl.DataFrame, kind: TaskKind) -> Self:
        choices, label_set = _distinct(rows["choices"].list.eval(tables.IN_ORDER))
        answers, answer = _distinct(rows["answer"])
        if kind.several_questions:  # their order matters
            choices, label_set = _distinct(rows["choices"])
        offered = [[name for one in product(*kind.questions(own)) for name in kind.classes(one)] for own in choices]
        given = [kind.classes(own) for own in answers]
        classes = sorted({name for names in (*offered, *given) for name in names})

        def marked(lists: list[list[str]]) -> Mask:
            return np.array([np.isin(classes, names) for names in lists])

        is_given = marked(given)[answer]
        return cls(classes, is_given, marked(offered)[label_set] | is_given, label_set, kind.several_labels)

    def among(self, members: Integers) -> Self:
        parts = (self.given[members], self.offered[members], self.label_set[members])
        return type(self)(self.classes, *parts, self.are_sets)

    @property
    def present(self) -> Mask:
        """For each item, the classes that some item with its choices has."""
        seen = np.zeros((self.label_set.max() + 1, len(self.classes)), bool)
        np.logical_or.at(seen, self.label_set, self.given)
        return seen[self.label_set]

    @property
    def evening_weights(self) -> Integers:
        """Weights under which every class counts about the same."""
        counts = self.given.sum(0)
        return (self.given @ (16 * counts.max() // counts.clip(1)) // self.given.sum(1).clip(1)).clip(1, 1600)


def _distinct(lists: pl.Series) -> tuple[list[list[str]], Integers]:
    """The different lists in a fixed order, and each row's place among them."""
    place = lists.list.join("\n").rank("dense").to_numpy().astype(np.int64) - 1
    return lists.gather(np.unique(place, return_index=True)[1]).to_list(), place
