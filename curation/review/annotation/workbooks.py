"""A rater's workbook: a row for each clip, with a link that plays it and lists to pick from."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import xlsxwriter
from xlsxwriter.utility import xl_range_abs

from curation.agreement.fields import Field
from curation.agreement.ratings import LABELS_SHEET
from curation.core.io.rating_page.page import CANT_TELL
from curation.core.tables import Row
from curation.review.annotation.forms import Form

_MULTI_COLUMNS = 4  # a spreadsheet's list gives one label to a cell
_HEADER_ROW = 2


def write_workbook(path: Path, rater: str, clips: Mapping[Form, Sequence[Row]], media_url: str | None) -> None:
    """A sheet for each form. Each clip has a `code` and a `file`, and nothing else of it is written."""
    with xlsxwriter.Workbook(path, {"strings_to_formulas": False, "strings_to_urls": False, "in_memory": True}) as book:
        sheets = [book.add_worksheet(f"Clips {n + 1}" if n else "Clips") for n in range(len(clips))]
        lists, ranges = book.add_worksheet(LABELS_SHEET), {}
        for column, field in enumerate(dict.fromkeys(field for form in clips for field in form)):
            # Under its instruction, not its name: an import must not take this sheet for answers.
            lists.write_column(0, column, [f"{field.question}: {field.instruction}", *field.offered])
            lists.set_column(column, column, 32)
            ranges[field] = f"={LABELS_SHEET}!{xl_range_abs(1, column, len(field.offered), column)}"
        for sheet, (form, rows) in zip(sheets, clips.items(), strict=True):
            _write_sheet(book, sheet, rater, form, rows, ranges, media_url)


def _write_sheet(
    book: Any,
    sheet: Any,
    rater: str,
    form: Form,
    clips: Sequence[Row],
    ranges: Mapping[Field, str],
    media_url: str | None,
) -> None:
    widths = {field: _MULTI_COLUMNS if field.multi and field.choices else 1 for field in form}
    columns = [
        (f"{field.question} {number + 1}" if width > 1 else field.question, field)
        for field, width in widths.items()
        for number in range(width)
    ]
    header = ["clip", "rater", "play", *(title for title, _ in columns), "comment"]
    where = "" if media_url else " Keep this file beside the folder 'clips'."
    sheet.write(0, 0, f'Play each clip and answer in its row. Pick "{CANT_TELL}" rather than guess.{where}')
    sheet.write_row(_HEADER_ROW, 0, header, book.add_format({"bold": True, "bottom": 1}))
    sheet.freeze_panes(_HEADER_ROW + 1, 3)
    sheet.set_column(0, len(header) - 2, 16)
    sheet.set_column(len(header) - 1, len(header) - 1, 40)
    for row, clip in enumerate(clips, start=_HEADER_ROW + 1):
        sheet.write_row(row, 0, [clip["code"], rater])
        address = f"{media_url}/{clip['file']}" if media_url else f"external:clips/{clip['file']}"
        sheet.write_url(row, 2, address, string="▶ play")
    for column, (_, field) in enumerate(columns, start=3):
        # Any number of a scale can be typed, and so can any words, or more labels than there are columns.
        strict = bool(field.choices) and not field.multi
        rule = {
            "validate": "list",
            "source": ranges[field],
            "input_message": field.instruction[:255],
            "show_error": strict,
        }
        sheet.data_validation(_HEADER_ROW + 1, column, _HEADER_ROW + len(clips), column, rule)
