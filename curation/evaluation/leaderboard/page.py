"""A leaderboard as one page that works offline, and as Markdown."""

import math
from base64 import b64encode
from hashlib import sha256
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from tabulate import tabulate

from curation.core.markdown import escape_markdown
from curation.evaluation.leaderboard.board import Board
from curation.evaluation.leaderboard.tables import Cell, Table


def as_page(board: Board) -> str:
    """The charts are plain SVG in the template, because the base install has no chart library."""
    environment = Environment(loader=PackageLoader("curation", "."), undefined=StrictUndefined, autoescape=True)
    script = files("curation.evaluation.leaderboard").joinpath("page.js").read_text(encoding="utf-8")
    return environment.get_template("evaluation/leaderboard/page.html.j2").render(
        board=board, ceil=math.ceil, script=script, script_digest=b64encode(sha256(script.encode()).digest()).decode()
    )


def as_markdown(board: Board) -> str:
    blocks = [f"# {escape_markdown(board.title)}", *map(escape_markdown, board.summary)]
    blocks += [markdown_table(table) for table in board.tables if not table.folded]
    return "\n\n".join(blocks) + "\n"


def markdown_table(table: Table) -> str:
    cells = [[_markdown(cell) for cell in row] for row in [table.headers, *table.rows, *table.references]]
    align = ["left"] * table.text_columns + ["right"] * (len(table.headers) - table.text_columns)
    grid = tabulate(cells[1:], cells[0], "pipe", colalign=align, disable_numparse=True)
    return "\n\n".join([f"## {escape_markdown(table.title)}", grid, *map(escape_markdown, table.notes)])


def _markdown(cell: Cell) -> str:
    text = f"**{escape_markdown(cell.text)}**" if cell.strong else escape_markdown(cell.text)
    return f"{text} ({escape_markdown(cell.detail)})" if cell.detail else text
