"""The results of `stress` as a paper's table and figures."""

from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl

from curation.evaluation.leaderboard.tables import Cell, TextTable
from curation.evaluation.report.figures import BLUE, GREY, ROW_HEIGHT, PaperFigure, new_axes, short_label
from curation.evaluation.report.tables import PaperTable
from curation.evaluation.stress.text import number, outcomes
from curation.media.conditions.declaration import CHANNELS

_REMOVALS = {"muted": "Muted", "blind": "Blind", "words_only": "Words only"}
_NOTES = [
    "A star marks a real change from the clean score. A dash marks what was not tried.",
    "The last three columns give the percentage of answers that follow a channel from an item with another label.",
]


def stress_tables(results: Sequence[Any]) -> Iterator[PaperTable]:
    rows, numbers = [], []
    for name in dict.fromkeys(name for result in results for name in result["tasks"]):
        for model, task in ((result["model"], result["tasks"][name]) for result in results if name in result["tasks"]):
            removed = [task["conditions"].get(condition) for condition in _REMOVALS]
            scores = [number(task, own["score"]) + "*" * own["real"] if own else "-" for own in removed]
            shares = [f"{task['follows'][part]:.0%}"[:-1] if part in task["follows"] else "-" for part in CHANNELS]
            relies_on = ", ".join(task["relies_on"]) or "none shown"
            rows.append([*map(Cell, [name, model, relies_on, number(task, task["score"]), *scores, *shares])])
            numbers += [
                {"task": name, "model": model, "condition": condition, "clean": task["score"]}
                | {key: value for key, value in own.items() if key in ("items", "score", "change", "real", "unchanged")}
                | dict(zip(("low", "high"), own["interval"] or (None, None), strict=True))
                for condition, own, _ in outcomes(task)
            ]
    if rows:
        headers = ["Task", "Model", "Relies on", "Clean", *_REMOVALS.values(), *map(str.title, CHANNELS)]
        printed = TextTable("What each model relies on", [*map(Cell, headers)], rows, _NOTES, text_columns=3)
        yield PaperTable("stress", printed, pl.DataFrame(numbers, infer_schema_length=None))


def stress_figures(results: Sequence[Any]) -> Iterator[PaperFigure]:
    """Only where some change is real: a column of intervals around 0 says nothing that the table does not."""
    for place, result in enumerate(results, 1):
        for name, task in result["tasks"].items():
            rows, scale = list(outcomes(task)), 100 if task["is_share"] else 1
            if not any(own["real"] for _, own, _ in rows):
                continue
            drawing, axes = new_axes(0.5 + ROW_HEIGHT * len(rows))
            for row, (_, own, _) in enumerate(rows):
                colour = BLUE if own["real"] else GREY
                if own["interval"]:
                    axes.hlines(row, *(scale * end for end in own["interval"]), color=colour)
                axes.plot(scale * own["change"], row, "o", color=colour, mfc=colour if own["real"] else "white", ms=4)
            axes.axvline(0, color="black", linewidth=0.6)
            axes.set_yticks(range(len(rows)), [short_label(condition) for condition, _, _ in rows])
            axes.set(xlabel=f"Change in {task['metric']}", ylim=(len(rows) - 0.4, -0.6))
            caption = f"The score of {result['model']} on {name} under each condition. A filled mark is a real change."
            yield PaperFigure(f"stress-{place}-{name}", caption, drawing)
