"""A leaderboard as one page that works offline, and as Markdown."""

from tabulate import tabulate

from curation.core.markdown import escape_markdown
from curation.core.pages import charts, render_page
from curation.evaluation.leaderboard.board import Board
from curation.evaluation.leaderboard.figures import Confusion, Radar
from curation.evaluation.leaderboard.tables import Cell, TextTable


def as_page(board: Board) -> str:
    return render_page(
        "evaluation/leaderboard/page.html.j2",
        board=board,
        radar=board.radar and _radar(board.radar),
        heatmaps={task: list(map(_heatmap, matrices)) for task, matrices in board.confusions.items()},
        scatter=_scatter,
    )


def _radar(radar: Radar) -> charts.Radar:
    lines = [(line.name, line.values) for line in radar.lines]
    return charts.Radar("The best models' scores on each task", [column.title for column in radar.axes], lines)


def _heatmap(matrix: Confusion) -> charts.Heatmap:
    rows = [(label, [share or None for share in row]) for label, row in zip(matrix.gold, matrix.shares, strict=True)]
    return charts.Heatmap(matrix.model, matrix.given, rows, counts=matrix.counts)


def _scatter(points: list[tuple[str, float, float]]) -> charts.Curves:
    rows = [(name, [charts.Point(steps, 100 * score)]) for name, steps, score in points]
    return charts.Curves("CoT-S against the mean number of steps", "mean steps", "CoT-S", rows)


def as_markdown(board: Board) -> str:
    blocks = [f"# {escape_markdown(board.title)}", *map(escape_markdown, board.summary)]
    blocks += [markdown_table(table) for table in board.tables if not table.folded]
    return "\n\n".join(blocks) + "\n"


def markdown_table(table: TextTable) -> str:
    cells = [[_markdown(cell) for cell in row] for row in [table.headers, *table.rows, *table.references]]
    align = ["left"] * table.text_columns + ["right"] * (len(table.headers) - table.text_columns)
    grid = tabulate(cells[1:], cells[0], "pipe", colalign=align, disable_numparse=True)
    return "\n\n".join([f"## {escape_markdown(table.title)}", grid, *map(escape_markdown, table.notes)])


def _markdown(cell: Cell) -> str:
    text = f"**{escape_markdown(cell.text)}**" if cell.strong else escape_markdown(cell.text)
    return f"{text} ({escape_markdown(cell.detail)})" if cell.detail else text
