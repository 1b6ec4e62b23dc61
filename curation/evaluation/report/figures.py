"""Figures for one column of a paper. No meaning rests on colour alone."""

import math
import textwrap
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib.style
import polars as pl
from matplotlib.figure import Figure

from curation.core.terminal import printable
from curation.evaluation.leaderboard.figures import Confusion, Radar
from curation.evaluation.leaderboard.scores_table import Grid, Panel
from curation.evaluation.leaderboard.standings import Column
from curation.evaluation.leaderboard.tables import MISSED
from curation.evaluation.report.funnel import RELEASED

_WIDTH = 3.3  # inches
ROW_HEIGHT = 0.17  # inches for each bar
_MOST_BARS = 40
_MOST_NUMBERED = 12  # classes of a heatmap whose cells have room for their numbers
BLUE, GREY = "#0072b2", "#b8b8b8"
_STYLE = {
    "font.size": 7.5,
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "legend.frameon": False,
    "figure.constrained_layout.use": True,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "svg.fonttype": "none",  # text stays text, for a drawing program
    "svg.hashsalt": "mme-emotion",
}


@dataclass(frozen=True)
class PaperFigure:
    name: str  # of its files
    caption: str
    drawing: Figure

    def save(self, folder: Path) -> None:
        """With no date, so that the same release gives the same files."""
        self.drawing.savefig(folder / f"{self.name}.pdf", metadata={"CreationDate": None})
        self.drawing.savefig(folder / f"{self.name}.svg", metadata={"Date": None})


@contextmanager
def paper_style() -> Iterator[None]:
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # `report` says so once
        yield


def new_axes(height: float, **options: Any) -> tuple[Figure, Any]:
    drawing = Figure((_WIDTH, height))
    return drawing, drawing.add_subplot(**options)


def short_label(text: str, width: int = 26, lines: int = 1) -> str:
    text = " ".join(printable(text).split())
    if lines > 1:
        return textwrap.fill(text, width, max_lines=lines, placeholder="…")
    return text if len(text) <= width else f"{text[: width - 1]}…"


def _bars(counts: list[tuple[str, int]], colours: list[str], title: str) -> Figure:
    drawing, axes = new_axes(0.45 + ROW_HEIGHT * len(counts))
    bars = axes.barh(range(len(counts)), [count for _, count in counts], color=colours)
    axes.bar_label(bars, [f"{count:,}" for _, count in counts], padding=2)
    axes.set_yticks(range(len(counts)), [short_label(name) for name, _ in counts])
    axes.set(xlabel=title, xticks=[], ylim=(len(counts) - 0.4, -0.6))
    axes.margins(x=0.2)
    axes.spines["bottom"].set_visible(False)
    axes.tick_params(length=0)
    return drawing


def class_bars(task: str, items: pl.DataFrame) -> Iterator[PaperFigure]:
    counts = sorted(Counter(items["classes"].explode().drop_nulls()).items(), key=lambda pair: (-pair[1], pair[0]))
    shown = counts[:_MOST_BARS]
    if shown and shown[0][1] - shown[-1][1] > 1:  # bars that are all alike say no more than the table does
        which = "each class" if shown == counts else f"the {len(shown)} commonest classes"
        yield PaperFigure(f"classes-{task}", f"Items in {which} of {task}.", _bars(shown, [BLUE], "Items"))


def answer_histogram(task: str, answers: list[float]) -> PaperFigure:
    drawing, axes = new_axes(1.8)
    axes.hist(answers, bins=min(15, len(set(answers))), color=BLUE, edgecolor="white", linewidth=0.5)
    axes.set(xlabel="Answer", ylabel="Items")
    return PaperFigure(f"answers-{task}", f"The answers of {task}.", drawing)


def funnel_bars(steps: pl.DataFrame) -> Iterator[PaperFigure]:
    for (source,), part in steps.partition_by("source", as_dict=True).items():
        if part["lost"].count() > 1:
            counts = [(f"after {step}" if lost else step, left) for _, step, lost, left in part.rows()]
            colours = [BLUE if step == RELEASED else GREY for step in part["step"]]
            caption = f"The clips of {source} that are left after each reason for leaving some out."
            yield PaperFigure(f"funnel-{source}", caption, _bars(counts, colours, "Clips"))


def score_intervals(name: str, column: Column, raters: list[Panel]) -> PaperFigure:
    names, scale = column.order[:_MOST_BARS], 100 if column.is_share else 1
    lines = [("Constant answer", column.constant, ":")]
    lines += [(f"{panel.title}, {panel.source}", panel.score, "--") for panel in raters]
    lines = [line for line in lines if line[1] is not None]
    drawing, axes = new_axes(0.55 + 0.27 * len(names) + 0.14 * len(lines))
    for row, model in enumerate(names):
        if interval := column.intervals[model]:
            axes.plot([scale * end for end in interval], [row, row], color=BLUE)
        axes.plot(scale * column.values[model], row, "o", color="black", markersize=3.5)
    for title, score, dashes in lines:
        axes.axvline(scale * (score or 0), color="#555555", linestyle=dashes, linewidth=1, label=short_label(title, 45))
    if lines:
        drawing.legend(loc="outside upper right", borderpad=0)
    titles = [model + (MISSED if model in column.missed else "") for model in names]
    axes.set_yticks(range(len(names)), [short_label(title, 22, lines=2) for title in titles])
    unit = (" (%)" if column.is_share else "") + (", lower is better" if column.sign < 0 else "")
    axes.set(xlabel=short_label(column.metric) + unit, ylim=(len(names) - 0.5, -0.5))
    axes.tick_params(axis="y", length=0)
    where = "over all tasks" if len(column.tasks) > 1 else f"on {column.title}"
    missed = f" {MISSED} marks a run that missed what the task is about." if column.missed.keys() & set(names) else ""
    return PaperFigure(name, f"Scores {where}, with their 95% intervals.{missed}", drawing)


def radar_chart(radar: Radar) -> PaperFigure:
    drawing, axes = new_axes(
        2.8 + 0.15 * len(radar.lines), projection="polar", theta_offset=math.pi / 2, theta_direction=-1
    )
    angles = [2 * math.pi * at / len(radar.axes) for at in range(len(radar.axes))]
    drawn = [
        axes.plot(
            [*angles, 0],
            [100 * value for value in (*line.values, line.values[0])],
            color=line.colour,
            dashes=line.dashes,
            linewidth=1,
        )[0]
        for line in radar.lines
    ]
    axes.set_xticks(angles, [short_label(column.title, 12, lines=2) for column in radar.axes])
    axes.set(ylim=(0, 100), yticks=[25, 50, 75, 100], rlabel_position=180 / len(angles))
    axes.tick_params(axis="x", pad=8)
    axes.grid(color="#dddddd", linewidth=0.5)
    axes.spines["polar"].set_color("#dddddd")
    drawing.legend(
        drawn, [short_label(line.name, 45) for line in radar.lines], loc="outside lower center", handlelength=4
    )
    return PaperFigure("radar", "The best models' scores on each task, from 0 to 100.", drawing)


def confusion_map(matrix: Confusion, number: int) -> PaperFigure:
    shares = [[100 * share for share in row] for row in matrix.shares]
    drawing = _heatmap(shares, matrix.gold, matrix.given, ("Label", "Answer"))
    caption = f"What {matrix.model} answered on {matrix.task}, in percent of each label's items."
    return PaperFigure(f"confusion-{matrix.task}-{number}", caption, drawing)


def matrix_map(grid: Grid) -> PaperFigure:
    scores = [[100 * row[name][0] if name in row else math.nan for name in grid.headers] for row in grid.cells.values()]
    drawing = _heatmap(scores, list(grid.cells), grid.headers, ("Trained on", "Tested on"))
    return PaperFigure(grid.name, f"{grid.title}, in percent.", drawing)


def _heatmap(percents: list[list[float]], rows: list[str], columns: list[str], titles: tuple[str, str]) -> Figure:
    numbered = len(columns) <= _MOST_NUMBERED
    drawing, axes = new_axes(0.9 + 2.1 * len(rows) / max(len(columns), 7 if numbered else 1))
    mesh = axes.pcolormesh(percents, cmap="Blues", vmin=0, vmax=100)
    if numbered:
        for y, row in enumerate(percents):
            for x, value in enumerate(row):
                text, colour = "-" if math.isnan(value) else f"{value:.0f}", "white" if value > 55 else "black"
                axes.text(x + 0.5, y + 0.5, text, ha="center", va="center", color=colour)
    else:
        drawing.colorbar(mesh, aspect=40)
    slant = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if numbered else {"rotation": 90}
    axes.set_xticks([at + 0.5 for at in range(len(columns))], [short_label(name, 18) for name in columns], **slant)
    axes.set_yticks([at + 0.5 for at in range(len(rows))], [short_label(name, 18) for name in rows])
    axes.set(ylabel=titles[0], xlabel=titles[1], ylim=(len(rows), 0), frame_on=False)
    axes.tick_params(length=0, labelsize=7.5 if numbered else 5.5)
    return drawing
