"""Figures and tables for a terminal."""

import re
from typing import Any

from tabulate import tabulate


def printable(text: str) -> str:
    """Text from a corpus or a model must not reach the terminal as control codes."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)


def percent(value: float | None) -> str:
    return "-" if value is None else f"{100 * value:.1f}"


def table(rows: list[list[Any]], headers: list[str], text_columns: int = 1) -> str:
    align = ["left"] * text_columns + ["right"] * (len(headers) - text_columns)
    cells = [[printable(str(cell)) for cell in row] for row in [headers, *rows]]
    return str(tabulate(cells[1:], cells[0], colalign=align if rows else None, disable_numparse=True))
