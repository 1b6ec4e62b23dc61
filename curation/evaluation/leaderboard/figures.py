"""What the leaderboard's figures show. The page draws them as SVG and tables, and `report` for print."""

from dataclasses import dataclass

from curation.evaluation.leaderboard.entries import Entry
from curation.evaluation.leaderboard.standings import Column

# Okabe and Ito's colours, which colour-blind readers tell apart. In greyscale the dashes do that.
_STYLES = [
    ("#000000", ()),
    ("#0072b2", (8, 3)),
    ("#d55e00", (3, 2)),
    ("#009e73", (8, 2, 2, 2)),
    ("#cc79a7", (14, 3)),
    ("#e69f00", (6, 2, 2, 2, 2, 2)),
]
_MOST_CLASSES = 30
_MOST_HEATMAPS = 12  # of one task


@dataclass(frozen=True)
class Line:
    name: str
    values: list[float]  # the rim is 1, and the centre is 0 or less
    colour: str
    dashes: tuple[int, ...]


@dataclass(frozen=True)
class Radar:
    axes: list[Column]
    lines: list[Line]  # the best model first


@dataclass(frozen=True)
class Confusion:
    task: str
    model: str
    gold: list[str]
    given: list[str]  # the gold classes in their order, then whatever else was answered
    counts: list[list[int]]

    @property
    def shares(self) -> list[list[float]]:
        return [[count / sum(row) for count in row] for row in self.counts]


def radar(columns: list[Column]) -> Radar | None:
    """Over the tasks whose metric is best at 1. It takes three to make a shape."""
    axes = [
        column for column in columns if len(column.tasks) == 1 and column.sign > 0 and column.about["bounds"][1] == 1
    ]
    names = [name for name in columns[0].ranked if all(name in column.values for column in axes)]
    if len(axes) < 3 or not names:
        return None
    lines = [
        Line(name, [max(column.values[name], 0) for column in axes], *style)
        for name, style in zip(names, _STYLES, strict=False)
    ]
    if all(column.constant is not None for column in axes):
        lines.append(Line("Best constant answer", [max(column.constant or 0, 0) for column in axes], "#8a8a8a", (1, 3)))
    return Radar(axes, lines)


def confusions(entries: list[Entry], task: str) -> list[Confusion]:
    """Empty for a task with no classes, or with too many to read."""
    found = []
    for entry in entries[:_MOST_HEATMAPS]:
        counts = entry.scores["tasks"][task].get("confusion") or {}
        given = list(dict.fromkeys([*counts, *sorted({label for row in counts.values() for label in row})]))
        if 0 < len(given) <= _MOST_CLASSES:
            rows = [[row.get(label, 0) for label in given] for row in counts.values()]
            found.append(Confusion(task, entry.name, list(counts), given, rows))
    return found
