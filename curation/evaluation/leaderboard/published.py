"""Scores from papers, which stand beside ours as they were written."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from curation.core.errors import InputError
from curation.core.io.user_files import LINE, Header, first_row, only_sheet, place, read_sheets, require_filled
from curation.evaluation.leaderboard.tables import Cell, TextTable

_HINT = " Give a row for each model and a column for each score, or a row for each model and task."
_SIZES = ("n", "items")  # columns that count a task's items, and hold no score
_NOTE = (
    "Untested: these figures are copied from {}, and were not measured here. Their items, prompts and metrics may "
    "differ from ours, so they have no rank and no test."
)


def published_tables(path: Path) -> Iterator[TextTable]:
    """One table, or one for each score where the file has a row for each model and task."""
    sheet = only_sheet(path, read_sheets(path, [Header(["model"])], _HINT))
    sheet.require_distinct(path)
    rows = sheet.rows
    key = [name for name in ("model", "task") if name in rows.columns]
    scores = [name for name in rows.columns if name not in (LINE, *key, *_SIZES)]
    if rows.is_empty() or not scores:
        raise InputError(f"{path} holds no scores.{_HINT}")
    require_filled(path, rows, key)
    if row := first_row(rows, ~pl.struct(key).is_first_distinct()):
        raise InputError(f"{place(path, row)}: {', '.join(row[name] for name in key)} is listed twice. Keep one row.")

    title, notes = "Published scores, untested", [_NOTE.format(path.name)]
    if "task" not in key:
        headers = [Cell("Model"), *(Cell(sheet.titles[name]) for name in scores)]
        yield TextTable(
            title, headers, [[Cell(text or "-") for text in row] for row in rows["model", *scores].rows()], notes
        )
        return
    models, tasks = (rows[name].unique(maintain_order=True).to_list() for name in key)
    for score in scores:
        texts = {(model, task): text for model, task, text in rows["model", "task", score].rows()}
        cells = [[Cell(model), *(Cell(texts.get((model, task)) or "-") for task in tasks)] for model in models]
        headers, name = list(map(Cell, ["Model", *tasks])), sheet.titles[score]
        yield TextTable(f"{title}: {name}", headers, cells, notes, folded=score != scores[0])
