"""When two spellings are the same label."""

import unicodedata

import polars as pl

STOPS = ".。 "


def fold_label(label: str) -> str:
    """A label without what only a keyboard decides: case, spacing and the width of letters."""
    return " ".join(unicodedata.normalize("NFKC", label).lower().split())


def as_vote(label: str) -> str:
    """How a vote for `label` is spelt once it is read. People and models often end one with a full stop."""
    return fold_label(label).rstrip(STOPS)


def as_votes(labels: pl.Expr) -> pl.Expr:
    """`as_vote` for a column."""
    return labels.str.normalize("NFKC").str.to_lowercase().str.replace_all(r"\s+", " ").str.strip_chars_end(STOPS)
