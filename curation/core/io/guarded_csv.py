"""Write CSV that people will open in a spreadsheet."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from curation.core.files import replacing

# What starts a formula, and the apostrophe itself, so that the guard can be told from the text.
_RISKY = r"([=+\-@\t\r'])"


def write_csv(path: Path, rows: pl.DataFrame, titles: Sequence[str] | None = None) -> None:
    """CSV whose cells stay text in a spreadsheet. `titles` replace the columns' names, and may repeat."""
    with replacing(path) as scratch:
        scratch.write_bytes(csv_bytes(rows, titles))


def csv_bytes(rows: pl.DataFrame, titles: Sequence[str] | None = None) -> bytes:
    header = pl.DataFrame([list(titles or rows.columns)], dict.fromkeys(rows.columns, pl.String), orient="row")
    parts = (part.with_columns(guarded(pl.col(pl.String))) for part in (header, rows))
    return "".join(part.write_csv(include_header=False) for part in parts).encode()


def guarded(column: pl.Expr) -> pl.Expr:
    """An apostrophe goes before what would start a formula. A negative number stays a number."""
    return pl.when(column.str.contains(r"^-[\d.]+$")).then(column).otherwise(column.str.replace(f"^{_RISKY}", "'$1"))


def unguarded(column: pl.Expr) -> pl.Expr:
    """Text that `guarded` wrote, without its apostrophe."""
    return column.str.replace(f"^'{_RISKY}", "$1")
