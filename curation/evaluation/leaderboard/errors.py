"""What the models' errors say about the benchmark: labels to review, and whether `difficulty` predicts them."""

from collections import Counter, defaultdict
from functools import reduce
from statistics import fmean
from typing import TypedDict, cast

import numpy as np
import polars as pl
from scipy import special, stats

from curation.core.errors import counted
from curation.core.tables import Row
from curation.core.terminal import percent
from curation.evaluation.intervals import FEWEST_GROUPS, LEVEL, Floats, Interval
from curation.evaluation.leaderboard.entries import Entry
from curation.evaluation.leaderboard.tables import Cell, TextTable

_DIFFICULTIES = ["easy", "medium", "hard"]
_AGREEING = 0.75  # of the models
_MOST_SHOWN = 20
_MOST_BLOCKS = 100  # of groups, for the jackknife


class Disputed(TypedDict):
    id: str
    task: str
    source: str
    clip_id: str
    gold: list[str]
    answer: list[str]
    models: int  # that gave this answer
    of: int
    probability: float | None  # the mean that they gave it
    difficulty: str | None


class Level(TypedDict):
    items: int
    errors: float  # the share of the models' answers


class DifficultyEffect(TypedDict):
    task: str
    levels: dict[str, Level]
    correlation: float | None  # Spearman's, of an item's difficulty with the share of models that get it wrong
    interval: Interval
    predicts: bool


def answers_by_item(entries: list[Entry], task: str) -> list[list[Row]]:
    """For each item of a task with labels, its row in every result that says what was answered.

    A model that always gives one answer says nothing about any item.
    """
    by_id = defaultdict(list)
    for entry in entries:
        items = [item for item in entry.scores["items"] if item["task"] == task and "gold" in item]
        if entry.has_labels(task) and len({tuple(item["answer"]) for item in items if item["answer"]}) > 1:
            for item in items:
                by_id[item["id"]].append(item)
    return [by_id[id_] for id_ in sorted(by_id)]


def disputed(items: list[list[Row]]) -> list[Disputed]:
    """The items on which more models give one wrong answer than their usual mistakes explain.

    The p-values are adjusted for all the task's items, since some of many share an error by chance.
    """
    if not items or len(items[0]) < 2:
        return []
    mistakes = [_Mistakes(list(rows)) for rows in zip(*items, strict=True)]
    found, ps = {}, np.ones(len(items))
    for at, rows in enumerate(items):
        wrong = Counter(_labels(row["answer"]) for row in rows if row["answer"] and _is_wrong(row))
        for answer, count in wrong.most_common(1):
            if count >= max(2, _AGREEING * len(rows)):
                found[at] = _disputed([row for row in rows if _labels(row["answer"]) == answer], len(rows))
                rates = [own.rate(row, answer) for own, row in zip(mistakes, rows, strict=True)]
                possible = set().union(*(own.confusions[_labels(rows[0]["gold"])] for own in mistakes))
                ps[at] = min(len(possible) * _at_least(count, rates), 1)
    adjusted = stats.false_discovery_control(ps)
    return [item for at, item in found.items() if adjusted[at] < LEVEL]


class _Mistakes:
    """How often one model takes each label for each other."""

    def __init__(self, rows: list[Row]) -> None:
        self._error_rate = fmean(map(_is_wrong, rows))
        self._sizes = Counter(_labels(row["gold"]) for row in rows)
        self.confusions: dict[tuple[str, ...], Counter[tuple[str, ...]]] = defaultdict(Counter)
        for row in (row for row in rows if row["answer"] and _is_wrong(row)):
            self.confusions[_labels(row["gold"])][_labels(row["answer"])] += 1

    def rate(self, row: Row, answer: tuple[str, ...]) -> float:
        """Of this answer on the other items with the row's label. For a rare label it nears the rate of all errors."""
        gold = _labels(row["gold"])
        others = self.confusions[gold][answer] - (_labels(row["answer"]) == answer)
        return (others + self._error_rate) / self._sizes[gold]


def _at_least(count: int, rates: list[float]) -> float:
    """The chance that so many independent events happen."""
    return float(reduce(np.convolve, ([1 - rate, rate] for rate in rates), np.ones(1))[count:].sum())


def _labels(answer: list[str] | None) -> tuple[str, ...]:
    return tuple(sorted(answer or []))


def _disputed(agreeing: list[Row], models: int) -> Disputed:
    chances = [max(row["probabilities"].values()) for row in agreeing if row["probabilities"]]
    first = {key: agreeing[0][key] for key in ("id", "task", "source", "clip_id", "gold", "answer", "difficulty")}
    votes = {"models": len(agreeing), "of": models, "probability": fmean(chances) if chances else None}
    return cast(Disputed, first | votes)


def by_doubt(item: Disputed) -> tuple[float, float, str]:
    return -item["models"] / item["of"], -(item["probability"] or 0), item["id"]


def _is_wrong(row: Row) -> bool:
    return sorted(row["answer"] or []) != sorted(row["gold"])


def difficulty_effect(task: str, items: list[list[Row]]) -> DifficultyEffect | None:
    """None where the votes do not tell items of two difficulties apart."""
    rated = [rows for rows in items if rows[0]["difficulty"] in _DIFFICULTIES]
    levels = np.array([_DIFFICULTIES.index(rows[0]["difficulty"]) for rows in rated], float)
    if len(set(levels)) < 2:
        return None
    errors = np.array([fmean(map(_is_wrong, rows)) for rows in rated])
    blocks = pl.Series([rows[0]["group"] for rows in rated]).rank("dense").to_numpy() % _MOST_BLOCKS
    correlation, interval = _spearman(levels, errors), None
    without_each = [_spearman(levels[blocks != block], errors[blocks != block]) or 0 for block in np.unique(blocks)]
    if correlation is not None and (count := len(without_each)) >= FEWEST_GROUPS:
        margin = special.stdtrit(count - 1, 1 - LEVEL / 2) * np.sqrt((count - 1) * np.var(without_each))
        interval = [max(float(correlation - margin), -1.0), min(float(correlation + margin), 1.0)]
    return {
        "task": task,
        "levels": {
            name: {"items": int((levels == at).sum()), "errors": float(errors[levels == at].mean())}
            for at, name in enumerate(_DIFFICULTIES)
            if at in levels
        },
        "correlation": correlation,
        "interval": interval,
        "predicts": bool(interval and interval[0] > 0),
    }


def _spearman(one: Floats, other: Floats) -> float | None:
    return float(stats.spearmanr(one, other).statistic) if len(set(one)) > 1 and len(set(other)) > 1 else None


def review_table(items: list[Disputed]) -> TextTable:
    rows = [
        [
            Cell(item["task"], clip=item["id"]),
            Cell(f"{item['source']}/{item['clip_id']}"),
            Cell(", ".join(item["gold"])),
            Cell(", ".join(item["answer"])),
            Cell(item["difficulty"] or "-"),
            Cell(f"{item['models']} of {item['of']}"),
            Cell(percent(item["probability"])),
        ]
        for item in items[:_MOST_SHOWN]
    ]
    headers = list(map(Cell, ["Task", "Clip", "Label", "The models say", "Difficulty", "Models", "Probability"]))
    more = f" These are the {_MOST_SHOWN} surest; --json lists all." if len(items) > _MOST_SHOWN else ""
    note = (
        f"On {counted(len(items), 'item')}, at least three quarters of the models that beat a constant give one "
        f"other answer, which their usual mistakes do not explain.{more} Models can share a mistake, so play a "
        "clip before you change its label: "
        "run `mme-emotion browse RELEASE` and click its id."
    )
    return TextTable("Labels to review", headers, rows, [note], text_columns=5)


def difficulty_table(effects: list[DifficultyEffect]) -> TextTable:
    rows = []
    for effect in effects:
        levels = [effect["levels"].get(name) for name in _DIFFICULTIES]
        correlation = "-" if effect["correlation"] is None else f"{effect['correlation']:.2f}"
        rows.append(
            [
                Cell(effect["task"]),
                *(Cell(percent(at["errors"]), counted(at["items"], "item")) if at else Cell("-") for at in levels),
                Cell(correlation, " to ".join(f"{end:.2f}" for end in effect["interval"] or [])),
                Cell("yes" if effect["predicts"] else "no clear sign"),
            ]
        )
    headers = [
        Cell("Task"),
        *(Cell(name.title(), "errors") for name in _DIFFICULTIES),
        Cell("Correlation"),
        Cell("Predicts"),
    ]
    note = (
        "An item is hard where its raters agree little. The correlation is Spearman's, between that and the share of "
        "models that get the item wrong. Difficulty predicts errors where the 95% interval lies above 0."
    )
    return TextTable("Do models fail where raters disagree?", headers, rows, [note])
