"""A leaderboard as one page that works offline, and as Markdown."""

import math

from jinja2 import Environment, PackageLoader, StrictUndefined
from tabulate import tabulate

from curation.core.markdown import escape_markdown
from curation.evaluation.leaderboard.board import Board
from curation.evaluation.leaderboard.tables import Cell


def as_page(board: Board) -> str:
    """The chart is plain SVG in the template, because the base install has no chart library."""
    environment = Environment(loader=PackageLoader("curation", "."), undefined=StrictUndefined, autoescape=True)
    return environment.get_template("evaluation/leaderboard/page.html.j2").render(board=board, ceil=math.ceil)


def as_markdown(board: Board) -> str:
    blocks = [f"# {escape_markdown(board.title)}", *map(escape_markdown, board.summary)]
    for table in (table for table in board.tables if not table.folded):
        cells = [[_markdown(cell) for cell in row] for row in [table.headers, *table.rows, *table.references]]
        align = ["left"] * table.text_columns + ["right"] * (len(table.headers) - table.text_columns)
        grid = tabulate(cells[1:], cells[0], "pipe", colalign=align, disable_numparse=True)
        blocks += [f"## {escape_markdown(table.title)}", grid, *map(escape_markdown, table.notes)]
    return "\n\n".join(blocks) + "\n"


def _markdown(cell: Cell) -> str:
    text = f"**{escape_markdown(cell.text)}**" if cell.strong else escape_markdown(cell.text)
    return f"{text} ({escape_markdown(cell.detail)})" if cell.detail else text
