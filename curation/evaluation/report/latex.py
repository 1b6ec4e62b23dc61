"""Tables and the main file as LaTeX. Whatever a corpus or a user wrote stays text."""

import re
from collections.abc import Sequence

from pylatexenc.latexencode import RULE_DICT, RULE_REGEX, UnicodeToLatexConversionRule, UnicodeToLatexEncoder

from curation.core.pages import text_templates
from curation.core.terminal import printable
from curation.evaluation.leaderboard.tables import Cell, TextTable

_IN_TABLES_AND_BIBTEX = {
    **{mark: f"{{{mark}}}" for mark in "[]*"},  # after the end of a row, these would be its options
    "{": r"\textbraceleft",  # BibTeX counts braces even where they are escaped
    "}": r"\textbraceright",
    "`": r"\textasciigrave",
    '"': r"\textquotedbl",
}
_ENCODER = UnicodeToLatexEncoder(
    conversion_rules=[
        UnicodeToLatexConversionRule(RULE_DICT, {ord(mark): text for mark, text in _IN_TABLES_AND_BIBTEX.items()}),
        # Other scripts stay as they are, for XeLaTeX. Two dashes, commas or apostrophes would be set as one sign.
        UnicodeToLatexConversionRule(
            RULE_REGEX, [(re.compile(r"[^ -~†‡]"), r"\g<0>"), (re.compile(r"([-,'])(?=\1)"), r"\1{}")]
        ),
        "defaults",
    ]
)
_MOST_ROWS = 44  # lines of a table that fit on a page with its caption and notes
_COLUMN = 58  # letters of a table that fit across one of two columns


def escape_latex(text: str) -> str:
    return str(_ENCODER.unicode_to_latex(" ".join(printable(text).split())))


def render(template: str, **values: object) -> str:
    templates = text_templates(
        {"tex": escape_latex, "row": _row},
        block_start_string="((*",
        block_end_string="*))",
        variable_start_string="(((",
        variable_end_string=")))",
        comment_start_string="((=",
        comment_end_string="=))",
    )
    return templates.get_template(f"evaluation/report/{template}").render(**values)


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
