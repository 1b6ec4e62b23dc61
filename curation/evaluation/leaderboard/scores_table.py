"""The tables of scores: the models with the raters and the blind baselines, and then on parts of each task."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from curation.core.tables import Row
from curation.evaluation.intervals import Interval
from curation.evaluation.leaderboard.columns import blind_score, described
from curation.evaluation.leaderboard.entries import Entry
from curation.evaluation.leaderboard.standings import Column
from curation.evaluation.leaderboard.tables import MISSED, Cell, TextTable, column_title, ranking, ranking_notes
from curation.evaluation.score_text import ACROSS

BLIND = {"majority": "Best constant answer", "random": "Chance"}
_KEPT_OUT = "The raters' score is that of votes kept out of the label, on all of the source's clips that have them."
FEW_RATERS = "A * marks a score that is too high, because there are few raters."


@dataclass(frozen=True)
class Panel:
    """The raters of one source, on one column's metric."""

    source: str
    score: float | None  # None where they were not measured on this metric
    is_small: bool
    is_simulated: bool
    rated: int | None  # how many of the scored items; None where that is not known

    @classmethod
    def of(cls, human: Row, metric: str) -> "Panel":
        simulated = human["origin"] == "simulated"
        return cls(human["source"], human["scores"].get(metric), human["small_panel"], simulated, human["rated"])

    @property
    def title(self) -> str:
        return "Simulated raters" if self.is_simulated else "Human raters"


def panels(entries: list[Entry], column: Column) -> Iterator[Panel]:
    """A panel has a score here only where it rated every item of the column."""
    for task, metric in column.metrics.items():
        result = described(entries, task, metric)
        for panel in (Panel.of(human, metric) for human in result["human"]):
            yield panel if len(column.tasks) == 1 and panel.rated == result["items"] else replace(panel, score=None)


def scores_table(entries: list[Entry], columns: list[Column]) -> TextTable:
    by_column = [list(panels(entries, column)) for column in columns]
    people = [panel for found in by_column for panel in found]
    every_task = list(dict.fromkeys(task for column in columns for task in column.tasks))
    first = replace(columns[0], given={entry.name: entry.given(every_task) for entry in entries})
    notes = list(_notes(entries, columns, people))
    table = ranking("Scores", [first, *columns[1:]], [entry.name for entry in entries], notes)

    def raters(title: str, column: Column, found: list[Panel]) -> Cell:
        found = [panel for panel in found if panel.title == title and panel.score is not None]
        return Cell(" / ".join(_text(panel, column) for panel in found) or "-", " / ".join(p.source for p in found))

    cells = {
        title: [raters(title, *pair) for pair in zip(columns, by_column, strict=True)]
        for title in sorted({panel.title for panel in people} or {"Human raters"})
    }
    for name, title in BLIND.items():
        cells[title] = [Cell(column.text(blind_score(entries, column.metrics, name))) for column in columns]
    no_given = [Cell("")] * (table.text_columns - 2)
    return replace(table, references=[[Cell(""), Cell(title), *no_given, *row] for title, row in cells.items()])


def _text(panel: Panel, column: Column) -> str:
    return column.text(panel.score) + ("*" if panel.is_small else "")


def given_table(entries: list[Entry], columns: list[Column]) -> Iterator[TextTable]:
    """Where that differs from task to task."""
    own = [column for column in columns if len(column.tasks) == 1]
    if any(len({column.given[entry.name] for column in own}) > 1 for entry in entries):
        rows = [[Cell(column.title), *(Cell(column.given[entry.name]) for entry in entries)] for column in own]
        headers = [Cell("Task"), *(Cell(entry.name) for entry in entries)]
        yield TextTable("What each model was given", headers, rows, [], text_columns=len(headers))


def rated_items_table(entries: list[Entry], columns: list[Column]) -> Iterator[TextTable]:
    """The raters of only some of a task's items, beside the models on those same items."""
    rows = []
    for column in (column for column in columns if len(column.tasks) == 1):
        result = described(entries, column.title, column.metric)
        for human in result["human"]:
            panel = Panel.of(human, column.metric)
            if panel.score is None or panel.rated in (None, result["items"]):
                continue
            theirs = [_on_rated_items(entry, column, panel) for entry in entries]
            rows.append(
                [
                    column_title(column),
                    Cell(panel.source, "simulated" if panel.is_simulated else ""),
                    Cell(f"{panel.rated:,} of {result['items']:,}"),
                    Cell(_text(panel, column)),
                    *(Cell(column.text(score)) for score in theirs),
                ]
            )
    if rows:
        headers = list(map(Cell, ["Task", "Source", "Items", "Raters", *(entry.name for entry in entries)]))
        notes = [_KEPT_OUT, *([FEW_RATERS] if any(row[3].text.endswith("*") for row in rows) else [])]
        yield TextTable("Raters and models on the rated items", headers, rows, notes, text_columns=2)


def _on_rated_items(entry: Entry, column: Column, panel: Panel) -> float | None:
    same = (human for human in entry.scores["tasks"][column.title]["human"] if human["source"] == panel.source)
    return next((human["model_scores"].get(column.metric) for human in same), None)


@dataclass(frozen=True)
class Grid:
    """Scores with their intervals, in rows and columns."""

    name: str  # for a paper's files
    title: str
    corner: str
    column: Column
    cells: dict[str, dict[str, tuple[float, Interval]]]
    note: str
    is_matrix: bool = False

    @property
    def headers(self) -> list[str]:
        return list(dict.fromkeys(name for row in self.cells.values() for name in row))

    @property
    def table(self) -> TextTable:
        def cell(score: float, interval: Interval) -> Cell:
            shade = score if self.is_matrix and self.column.is_share else None
            return Cell(self.column.text(score), " to ".join(map(self.column.text, interval or [])), shade=shade)

        rows = [
            [Cell(name), *(cell(*row[header]) if header in row else Cell("-") for header in self.headers)]
            for name, row in self.cells.items()
        ]
        return TextTable(self.title, list(map(Cell, [self.corner, *self.headers])), rows, [self.note])


def grids(entries: list[Entry], columns: list[Column]) -> Iterator[Grid]:
    """Each task by corpus and by language, and the matrices of `baseline --matrix`."""
    for column in (column for column in columns if len(column.tasks) == 1):
        task, metric = column.title, column.metric
        results = {entry.name: entry.scores["tasks"][task] for entry in entries}
        for trait, title in ACROSS.items():
            cells = {
                name + (MISSED if name in column.missed else ""): {
                    **{part: (own[metric], own["intervals"][metric]) for part, own in result[f"by_{trait}"].items()},
                    "Unweighted mean": (mean["mean"], mean["interval"]),
                }
                for name, result in results.items()
                if (mean := result.get(f"over_{trait}s", {}).get(metric))
            }
            note = f"With 95% intervals. In the mean, each {title} counts the same, whatever its size."
            if cells:
                yield Grid(f"{title}-{task}", f"{task} by {title}: {metric}", "Model", column, cells, note)
        matrices = {
            name: own["matrix"] for name, own in results.items() if own.get("matrix", {}).get("metric") == metric
        }
        for number, (name, matrix) in enumerate(matrices.items(), start=1):
            cells = {
                trained: {tested: (cell["score"], cell["interval"]) for tested, cell in row.items()}
                for trained, row in matrix["cells"].items()
            }
            title = f"{task}: {metric} of {name}, trained on one {matrix['by']} and tested on each"
            note = "With 95% intervals. On the diagonal, too, no item is tested that was trained on."
            yield Grid(f"matrix-{task}-{number}", title, "Trained on", column, cells, note, is_matrix=True)


def _notes(entries: list[Entry], columns: list[Column], people: list[Panel]) -> Iterator[str]:
    yield (
        "With each score is its 95% interval, over whole speakers or dialogues. A model's rank is one more than the "
        "number of models that are really better, so models that cannot be told apart share it."
    )
    yield from ranking_notes(columns)
    if len(columns[0].tasks) > 1:
        yield f"Overall counts every item of {', '.join(columns[0].tasks)} the same."
    elif len(columns) > 1:
        yield f"The ranks are those on {columns[0].title}."
    if not people:
        yield "These tasks have no votes from which to measure a human score."
    elif all(panel.score is None for panel in people):
        yield "No raters have a score on all the items of a column, on its metric."
    else:
        yield _KEPT_OUT
    if any(panel.is_small and panel.score is not None for panel in people):
        yield FEW_RATERS
    if untested := [entry.name for entry in entries if not entry.scores["items"]]:
        yield f"Score {', '.join(untested)} again for paired tests and intervals: it lists no item scores."
    if lacking := [
        entry.name for entry in entries if any(entry.name not in {*column.values, *column.missed} for column in columns)
    ]:
        yield (
            f"A dash marks a metric that the result of {', '.join(lacking)} lacks. Some metrics need probabilities, "
            "and an earlier version's result must be scored again."
        )
