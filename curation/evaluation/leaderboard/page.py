"""A leaderboard as one page that works offline, and as Markdown."""

import math
import re

from jinja2 import Environment, PackageLoader, StrictUndefined
from tabulate import tabulate

from curation.core.terminal import printable
from curation.evaluation.leaderboard.board import Board
from curation.evaluation.leaderboard.tables import Cell


def as_page(board: Board) -> str:
    """The chart is plain SVG in the template, because the base install has no chart library."""
    environment = Environment(loader=PackageLoader("curation", "."), undefined=StrictUndefined, autoescape=True)
    return environment.get_template("evaluation/leaderboard/page.html.j2").render(board=board, ceil=math.ceil)


def as_markdown(board: Board) -> str:
    blocks = [f"# {_escaped(board.title)}", *map(_escaped, board.summary)]
    for table in (table for table in board.tables if not table.folded):
        cells = [[_markdown(cell) for cell in row] for row in [table.headers, *table.rows, *table.references]]
        align = ["left"] * table.text_columns + ["right"] * (len(table.headers) - table.text_columns)
        grid = tabulate(cells[1:], cells[0], "pipe", colalign=align, disable_numparse=True)
        blocks += [f"## {_escaped(table.title)}", grid, *map(_escaped, table.notes)]
    return "\n\n".join(blocks) + "\n"


def _markdown(cell: Cell) -> str:
    text = f"**{_escaped(cell.text)}**" if cell.strong else _escaped(cell.text)
    return f"{text} ({_escaped(cell.detail)})" if cell.detail else text


def _escaped(text: str) -> str:
    """A model's name stays text. An underscore inside a word already is."""
    return re.sub(r"([\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_]))", r"\\\1", printable(text))
