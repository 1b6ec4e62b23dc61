"""What the models' errors say about the benchmark: labels to review, and whether `difficulty` predicts them."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from statistics import fmean
from typing import TypedDict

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
        items = [item for item in entry.scores.get("items", []) if item["task"] == task and "gold" in item]
        if entry.has_labels(task) and len({tuple(item["answer"]) for item in items if item["answer"]}) > 1:
            for item in items:
                by_id[item["id"]].append(item)
    return [by_id[id_] for id_ in sorted(by_id)]


def disputed(items: list[list[Row]]) -> Iterator[Disputed]:
    for rows in items:
        wrong = Counter(tuple(sorted(row["answer"])) for row in rows if row["answer"] and _is_wrong(row))
        for answer, count in wrong.most_common(1):
            if count >= max(2, _AGREEING * len(rows)):
                agreeing = [row for row in rows if tuple(sorted(row["answer"] or [])) == answer]
                chances = [max(row["probabilities"].values()) for row in agreeing if row["probabilities"]]
                first = agreeing[0]
                yield {
                    "id": first["id"],
                    "task": first["task"],
                    "source": first["source"],
                    "clip_id": first["clip_id"],
                    "gold": first["gold"],
                    "answer": first["answer"],
                    "models": count,
                    "of": len(rows),
                    "probability": fmean(chances) if chances else None,
                    "difficulty": first["difficulty"],
                }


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
        f"On {counted(len(items), 'item')}, at least three quarters of the models give the same answer, and it is not "
        f"the label.{more} Play such a clip before you change its label: models can share a mistake. To play a clip, "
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
