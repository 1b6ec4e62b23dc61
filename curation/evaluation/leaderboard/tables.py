"""A leaderboard's tables, in a form that the page and the Markdown both show."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from curation.core.errors import counted
from curation.core.terminal import percent
from curation.evaluation.leaderboard.paired import LEVEL, Difference
from curation.evaluation.leaderboard.standings import Column
from curation.evaluation.score_text import span

_MOST_PAIRS_SHOWN = 28  # those of eight models
_FEWEST_GROUPS = 6  # with fewer, no pattern of swaps is rarer than LEVEL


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
                *(Cell("<0.001" if p < 0.001 else f"{p:.3f}") for p in (found.p, found.adjusted)),
                Cell("yes" if found.is_real else "not shown", strong=found.is_real),
            ]
            for found in column.differences
        ]
        note = (
            f"Paired tests that swap two models within each of {column.groups:,} speakers or dialogues. A gap is real "
            f"where p, adjusted for {counted(len(rows), 'pair')} (Benjamini-Hochberg), is under {LEVEL}."
            + f" With fewer than {_FEWEST_GROUPS} groups none can be."
            * ((column.groups or 0) < _FEWEST_GROUPS)
        )
        folded = index >= folded_after or len(rows) > _MOST_PAIRS_SHOWN
        yield Table(f"{title}: {column.title}", headers, rows, [note], text_columns=2, folded=folded)


def gap_cell(found: Difference, name: str) -> Cell:
    """From the side of `name`."""
    sign = 100 if name == found.better else -100
    ends = sorted(sign * end + 0.0 for end in found.interval or [])
    return Cell(f"{sign * found.gap + 0.0:+.1f}", " to ".join(f"{end:+.1f}" for end in ends), found.is_real)
