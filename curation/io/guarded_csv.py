"""Write CSV that people will open in a spreadsheet."""

from pathlib import Path

import polars as pl

from curation.core.files import replacing


def write_csv(path: Path, rows: pl.DataFrame) -> None:
    """CSV whose cells stay text in a spreadsheet: an apostrophe goes before what would start a formula."""
    text = pl.col(pl.String)
    guarded = pl.when(text.str.contains(r"^-[\d.]+$")).then(text).otherwise(text.str.replace(r"^([=+\-@\t\r])", "'$1"))
    with replacing(path) as scratch:
        rows.with_columns(guarded).write_csv(scratch)


def unguarded(column: pl.Expr) -> pl.Expr:
    """Text that `write_csv` wrote, without its apostrophe."""
    return column.str.replace(r"^'([=+\-@\t\r])", "$1")
