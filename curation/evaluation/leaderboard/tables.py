"""A leaderboard's tables, in a form that the page and the Markdown both show."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from curation.core.errors import counted
from curation.core.terminal import percent
from curation.evaluation.intervals import FEWEST_GROUPS, LEVEL, TOO_FEW_GROUPS
from curation.evaluation.leaderboard.paired import Difference
from curation.evaluation.leaderboard.standings import Column
from curation.evaluation.score_text import span

_MOST_PAIRS_SHOWN = 28  # those of eight models


@dataclass(frozen=True)
class Cell:
    text: str
    detail: str = ""
    strong: bool = False


@dataclass(frozen=True)
class Table:
    title: str
    headers: list[Cell]
    rows: list[list[Cell]]
    notes: list[str]
    text_columns: int = 1
    references: list[list[Cell]] = field(default_factory=list)  # rows that are no models
    folded: bool = False  # on the page, and left out of the Markdown
    points: list[tuple[str, float, float]] = field(default_factory=list)  # each row's name, steps and score


def ranking(columns: list[Column]) -> tuple[list[Cell], list[list[Cell]]]:
    headers = [Cell("Rank"), Cell("Model"), *(Cell(column.title, column.metric) for column in columns)]
    rows = [
        [Cell(str(columns[0].rank(name) or "-")), Cell(name), *(_score(column, name) for column in columns)]
        for name in columns[0].order
    ]
    return headers, rows


def few_groups_notes(columns: list[Column]) -> Iterator[str]:
    """Why a ranking lacks intervals, or has every model first."""
    if few := [column.title for column in columns if column.groups and column.groups < FEWEST_GROUPS]:
        yield f"No intervals for {', '.join(few)}: {TOO_FEW_GROUPS}."
    if columns[0].differences and not columns[0].differences[0].interval:
        yield f"All share the first rank, as {columns[0].groups} speakers or dialogues are too few for the paired test."


def _score(column: Column, name: str) -> Cell:
    interval, best = column.intervals[name], column.values[name] == max(column.values.values())
    return Cell(percent(column.values[name]), span(interval) if interval else "", best and len(column.values) > 1)


def difference_tables(columns: list[Column], title: str, folded_after: int) -> Iterator[Table]:
    headers = list(map(Cell, ["Higher", "Lower", "Gap", "p", "Adjusted p", "Real"]))
    for index, column in enumerate(column for column in columns if column.differences):
        rows = [
            [
                *map(Cell, (found.better, found.worse)),
                gap_cell(found, found.better),
                *(Cell("under 0.001" if p < 0.001 else f"{p:.3f}") for p in (found.p, found.adjusted)),
                Cell("yes" if found.is_real else "not shown", strong=found.is_real),
            ]
            for found in column.differences
        ]
        notes = [
            f"Paired tests that swap two models within each of {column.groups:,} speakers or dialogues. A gap is real "
            f"where p, adjusted for {counted(len(rows), 'pair')} (Benjamini-Hochberg), is under {LEVEL}. Its interval "
            "is adjusted alike, so it leaves out 0 exactly then."
        ]
        if not column.differences[0].interval:
            notes.append("With so few speakers or dialogues no gap could pass this test, so none has an interval.")
        folded = index >= folded_after or len(rows) > _MOST_PAIRS_SHOWN
        yield Table(f"{title}: {column.title}", headers, rows, notes, text_columns=2, folded=folded)


def gap_cell(found: Difference, name: str) -> Cell:
    """From the side of `name`."""
    sign = 100 if name == found.better else -100
    ends = sorted(sign * end for end in found.interval or [])
    return Cell(_signed(sign * found.gap), " to ".join(map(_signed, ends)), found.is_real)


def _signed(points: float) -> str:
    """Only 0 itself is shown as 0, so that an interval is seen to lie on one side of it."""
    if not round(points, 9):
        return "0.0"
    return f"{points:+.1f}" if abs(points) >= 0.1 else f"{points:+.1g}"
