"""A leaderboard's tables, in a form that the page and the Markdown both show."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from curation.core.errors import counted
from curation.evaluation.intervals import FEWEST_GROUPS, LEVEL, TOO_FEW_GROUPS
from curation.evaluation.leaderboard.paired import Difference
from curation.evaluation.leaderboard.standings import Column
from curation.evaluation.shown import NOT_RECORDED

MARK, MISSED = "†", "‡"
_MOST_PAIRS_SHOWN = 28  # those of eight models


@dataclass(frozen=True)
class Cell:
    text: str
    detail: str = ""
    strong: bool = False  # the best score of its column, and nothing else
    lowest_first: bool = False  # of a title: how its column sorts at the first click
    rank: int | None = None  # of a score, within its column
    clip: str = ""  # the id of an item, which the page links to
    shade: float | None = None  # from 0 to 1, in a heat map


@dataclass(frozen=True)
class TextTable:
    title: str
    headers: list[Cell]
    rows: list[list[Cell]]
    notes: list[str]
    text_columns: int = 1
    references: list[list[Cell]] = field(default_factory=list)  # rows that are no models
    folded: bool = False  # on the page, and left out of the Markdown
    points: list[tuple[str, float, float]] = field(default_factory=list)  # each row's name, steps and score


def ranking(title: str, columns: list[Column], names: list[str], notes: list[str]) -> TextTable:
    """It says what each model was given, where any result records that."""
    given = [columns[0].given] if set(columns[0].given.values()) - {NOT_RECORDED} else []
    headers = [Cell("Rank"), Cell("Model"), *(Cell("Given") for _ in given), *map(column_title, columns)]
    rows = [
        [
            *map(Cell, [str(columns[0].rank(name) or "-"), name, *(texts[name] for texts in given)]),
            *(_score(column, name) for column in columns),
        ]
        for name in names
    ]
    return TextTable(title, headers, rows, notes, text_columns=2 + len(given))


def column_title(column: Column) -> Cell:
    low = column.sign < 0
    return Cell(column.title, f"{column.metric}, lower is better" if low else column.metric, lowest_first=low)


def ranking_notes(columns: list[Column]) -> Iterator[str]:
    """What the marks mean, and why a ranking lacks intervals or has every model first."""
    if any(len(column.ranked) > 1 for column in columns):
        yield "The best score of each column is bold."
    if any(column.beats_constant(name) is False for column in columns for name in column.values):
        yield f"{MARK} marks a score that is not clearly better than the best constant answer's."
    if any(column.missed for column in columns):
        yield (
            f"{MISSED} marks a run that missed what the task is about. It is not ranked with runs that had it, and has "
            "no Overall beside theirs."
        )
    if few := [column.title for column in columns if column.groups and column.groups < FEWEST_GROUPS]:
        yield f"No intervals for {', '.join(few)}: {TOO_FEW_GROUPS}."
    if columns[0].differences and not columns[0].differences[0].interval:
        yield f"All share the first rank, as {columns[0].groups} speakers or dialogues are too few for the paired test."


def _score(column: Column, name: str) -> Cell:
    if name not in column.values:
        return Cell("-")
    text = column.text(column.values[name]) + (MARK if column.beats_constant(name) is False else "")
    text += MISSED if name in column.missed else ""
    best = name in column.ranked and column.values[name] == column.values[column.ranked[0]] and len(column.ranked) > 1
    return Cell(text, " to ".join(map(column.text, column.intervals[name] or [])), best, rank=column.rank(name))


def verdict(found: Difference) -> str:
    return "is real" if found.is_real else "may be chance"


def difference_tables(columns: list[Column], title: str, folded_after: int) -> Iterator[TextTable]:
    headers = list(map(Cell, ["Better", "Worse", "Gap", "p", "Adjusted p", "The gap"]))
    for index, column in enumerate(column for column in columns if column.differences):
        rows = [
            [
                *map(Cell, (found.better, found.worse)),
                gap_cell(found, 1, column),
                *(Cell("under 0.001" if p < 0.001 else f"{p:.3f}") for p in (found.p, found.adjusted)),
                Cell(verdict(found)),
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
        yield TextTable(f"{title}: {column.title}", headers, rows, notes, text_columns=2, folded=folded)


def gap_cell(found: Difference, sign: int, column: Column) -> Cell:
    """How much better the better model is, or with a `sign` of -1 the opposite."""
    scale, decimals = (100 * sign, 1) if column.is_share else (sign, 3)
    ends = sorted(scale * end for end in found.interval or [])
    return Cell(_signed(scale * found.gap, decimals), " to ".join(_signed(end, decimals) for end in ends))


def _signed(gap: float, decimals: int) -> str:
    """Only 0 itself is shown as 0, so that an interval is seen to lie on one side of it."""
    if not round(gap, 9):
        return f"{0:.{decimals}f}"
    return f"{gap:+.{decimals}f}" if abs(gap) >= 10**-decimals else f"{gap:+.1g}"
