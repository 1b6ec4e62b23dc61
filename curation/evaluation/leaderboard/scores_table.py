"""The first table: the models, then the raters and the blind baselines."""

from collections.abc import Iterator
from dataclasses import dataclass

from curation.core.tables import Row
from curation.evaluation.leaderboard.columns import blind_score, described
from curation.evaluation.leaderboard.entries import Entry
from curation.evaluation.leaderboard.standings import Column
from curation.evaluation.leaderboard.tables import Cell, TextTable, ranking, ranking_notes

BLIND = {"majority": "Best constant answer", "random": "Random guess"}
FEW_RATERS = "A * marks a score that is too high, because there are few raters."


@dataclass(frozen=True)
class Panel:
    """The raters of one source, on one column's metric."""

    source: str
    score: float | None  # None where they were not measured on this metric
    is_small: bool
    is_simulated: bool

    @property
    def title(self) -> str:
        return "Simulated raters" if self.is_simulated else "Human raters"


def raters_of(human: list[Row], metric: str | None, usual_metric: str) -> Iterator[Panel]:
    """Up to 0.3.0 the raters have one score, on the usual metric of the task's kind, and up to 0.2.0 no origin."""
    for part in human:
        scores = part.get("scores") or {usual_metric: part["score"]}
        yield Panel(part["source"], scores.get(metric), part["small_panel"], part.get("origin") == "simulated")


def panels(entries: list[Entry], column: Column) -> Iterator[Panel]:
    """They have no score over several tasks."""
    for task, metric in column.metrics.items():
        result = described(entries, task, metric)
        yield from raters_of(result["human"], metric if len(column.tasks) == 1 else None, result["main_metric"])


def scores_table(entries: list[Entry], columns: list[Column]) -> TextTable:
    by_column = [list(panels(entries, column)) for column in columns]
    people = [panel for found in by_column for panel in found]

    def raters(title: str, column: Column, found: list[Panel]) -> Cell:
        found = [panel for panel in found if panel.title == title and panel.score is not None]
        scores = " / ".join(column.text(panel.score) + ("*" if panel.is_small else "") for panel in found)
        return Cell(scores or "-", " / ".join(panel.source for panel in found))

    references = [
        [Cell(""), Cell(title), *(raters(title, *pair) for pair in zip(columns, by_column, strict=True))]
        for title in sorted({panel.title for panel in people} or {"Human raters"})
    ]
    references += [
        [Cell(""), Cell(title), *(Cell(column.text(blind_score(entries, column.metrics, name))) for column in columns)]
        for name, title in BLIND.items()
    ]
    rows = ranking(columns, [entry.name for entry in entries])
    return TextTable("Scores", *rows, list(_notes(entries, columns, people)), text_columns=2, references=references)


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
        yield f"The release has no score of its raters on {columns[0].metric}."
    else:
        yield (
            "The raters' score is that of votes kept out of the label, on all the clips of the named source that have "
            "them."
        )
    if any(panel.is_small and panel.score is not None for panel in people):
        yield FEW_RATERS
    if untested := [entry.name for entry in entries if "items" not in entry.scores]:
        yield f"Score {', '.join(untested)} again for paired tests and intervals: it lists no item scores."
    if lacking := [entry.name for entry in entries if any(entry.name not in column.values for column in columns)]:
        yield (
            f"A dash marks a metric that the result of {', '.join(lacking)} lacks. Some metrics need probabilities, "
            "and an earlier version's result must be scored again."
        )
