"""Tables and the main file as LaTeX. Whatever a corpus or a user wrote stays text."""

import re
from collections.abc import Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined

from curation.core.terminal import printable
from curation.evaluation.leaderboard.tables import Cell, TextTable

_SPECIAL = str.maketrans(
    {mark: f"\\{mark}" for mark in "&%$#_"}
    | {mark: f"{{{mark}}}" for mark in "[]*"}  # after the end of a row, these would be its options
    | {
        mark: f"\\text{name}{{}}"
        for mark, name in {
            "\\": "backslash",
            "{": "braceleft",  # BibTeX counts braces even where they are escaped
            "}": "braceright",
            "~": "asciitilde",
            "^": "asciicircum",
            "`": "asciigrave",
            "<": "less",
            ">": "greater",
            "|": "bar",
            '"': "quotedbl",
            "†": "dagger",
        }.items()
    }
)
_MOST_ROWS = 44  # lines of a table that fit on a page with its caption and notes
_COLUMN = 58  # letters of a table that fit across one of two columns


def escape_latex(text: str) -> str:
    line = " ".join(printable(text).split()).translate(_SPECIAL)
    return re.sub(r"([-,'])(?=\1)", r"\1{}", line)  # two in a row would be set as one sign


def render(template: str, **values: object) -> str:
    environment = Environment(
        "((*", "*))", "(((", ")))", "((=", "=))",
        loader=PackageLoader("curation.evaluation.report", "."),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )  # fmt: skip
    environment.filters |= {"tex": escape_latex, "row": _row}
    return environment.get_template(template).render(**values)


def latex_table(name: str, table: TextTable) -> str:
    """A long table goes on in further floats, since one cannot break across pages."""
    everything = [table.headers, *table.rows, *table.references]
    widths = [
        max(max(len(cell.text), 0.8 * len(cell.detail)) for cell in cells) for cells in zip(*everything, strict=True)
    ]
    step = _MOST_ROWS // (2 if any(cell.detail for row in table.rows for cell in row) else 1)
    return render(
        "table.tex.j2",
        name=name,
        table=table,
        parts=[table.rows[start : start + step] for start in range(0, len(table.rows), step)],
        environment="table*" if sum(widths) + 2 * len(widths) > _COLUMN else "table",
        alignment="l" * table.text_columns + "r" * (len(table.headers) - table.text_columns),
    )


def _row(cells: Sequence[Cell], alignment: str) -> str:
    return " & ".join(map(_cell, cells, alignment)) + r" \\"


def _cell(cell: Cell, side: str) -> str:
    text, detail = (re.sub(r"(^| )-(?=\d)", r"\1$-$", escape_latex(part)) for part in (cell.text, cell.detail))
    text = rf"\textbf{{{text}}}" if cell.strong else text
    return (
        rf"\begin{{tabular}}[t]{{@{{}}{side}@{{}}}}{text}\\[-2pt]{{\scriptsize {detail}}}\end{{tabular}}"
        if detail
        else text
    )
