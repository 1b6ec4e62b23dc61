"""A `where` rule: a condition in SQL, which can read nothing but one clip's row.

polars opens the files that a subquery names while it parses, so a rule's words are checked before polars sees them.
"""

import re
from itertools import accumulate
from typing import Annotated

import polars as pl
from pydantic import AfterValidator

from curation.core.errors import InputError, suggest

MAX_LENGTH = 2000  # polars parses by recursion
FUNCTIONS = """abs array_contains array_length cast ceil coalesce concat ends_with exp floor greatest least left length
    ln log10 lower nullif pow regexp_like replace right round sqrt starts_with strpos substr trim upper""".split()
_KEYWORDS = """and as between case distinct double else end false float ilike in int integer is like not null or then
    true varchar when""".split()
_QUERY_WORDS = "except exists from intersect join over select union".split()
_TOKEN = re.compile(
    r"""(?P<text>(?<![\w&])'(?:[^']|'')*')
      | "(?P<quoted>[^"^*][^"]*)"
      | (?P<number>(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)(?!\w)
      | is\s+(?:not\s+)?distinct\s+from\b
      | (?P<word>[^\W\d]\w*)(?P<call>(?=\s*\())?
      | (?!--|/\*)(?P<sign>[-+*/%<>=!~|(),])
      | (?P<stray>\S)""",
    re.VERBOSE | re.IGNORECASE,
)
_SHOWN_LENGTH = 80  # of a text among a clip's values


def columns_in(rule: str) -> list[str]:
    """The columns that a rule reads. Raises ValueError for one that could read anything else."""
    if len(rule) > MAX_LENGTH:
        raise ValueError(f"a rule may have {MAX_LENGTH:,} characters. To leave out many clips, use decisions.csv")
    tokens, columns = list(_TOKEN.finditer(rule)), []
    for token in tokens:
        word = (token["word"] or "").lower()
        if token["stray"]:
            raise ValueError(
                f"the rule cannot be read from `{rule[token.start() :][:20]}` on. Write SQL, with texts in straight "
                "single quotes, as in: sex = 'female' and duration < 8"
            )
        if word in _QUERY_WORDS:
            raise ValueError(f"a rule reads one clip's row alone, so it cannot hold `{word}`")
        if word in _KEYWORDS and (word != "end" or re.search(r"\bcase\b", rule, re.IGNORECASE)):  # also a column
            continue
        if token["call"] is None:
            columns.append(token["quoted"] or token["word"])
        elif word not in FUNCTIONS:
            raise ValueError(f"`{word}` is no function of one clip's row. These are: {', '.join(FUNCTIONS)}")
    depths = [0, *accumulate({"(": 1, ")": -1}.get(token["sign"], 0) for token in tokens)]
    if min(depths) < 0 or depths[-1]:
        raise ValueError("the rule's brackets do not match")
    if not any(columns):
        raise ValueError("the rule reads no column. Write a condition, as in: duration < 8")
    return list(dict.fromkeys(filter(None, columns)))


def _checked(rule: str) -> str:
    columns_in(rule)
    return rule.strip()


Rule = Annotated[str, AfterValidator(_checked)]


def meets(rows: pl.DataFrame, rule: str, place: str) -> pl.Series:
    """For each row, whether it meets the rule; null where that depends on a null. `place` begins an error's message."""
    try:
        columns = columns_in(rule)
    except ValueError as error:
        raise InputError(f"{place}: {error}.") from error
    if unknown := [name for name in columns if name not in rows.columns]:
        raise InputError(
            f"{place}: there is no column '{unknown[0]}'. {suggest(unknown[0], rows.columns)} "
            f"If it is a text, put it in single quotes: '{unknown[0]}'."
        )
    read = rows.select(columns).fill_nan(None)  # polars puts NaN above every number
    try:
        met = read.sql(f"select ({rule}) as met from self").to_series()
    except pl.exceptions.PolarsError as error:
        raise InputError(f"{place}: `{rule}` cannot be worked out: {str(error).splitlines()[0]}.") from error
    if met.dtype != pl.Boolean or len(met) != len(rows):
        raise InputError(f"{place}: `{rule}` must be true or false for each clip. Compare it, as in: duration < 8.")
    return met


def values_read(rule: str, schema: pl.Schema) -> pl.Expr:
    """A row's values in the rule's columns, as in "snr_db is 4.2, duration is null"."""
    parts = []
    for name in columns_in(rule):
        value = pl.col(name)
        if schema[name].is_float():
            value = value.round_sig_figs(6)
        elif schema[name] == pl.List(pl.String):
            value = value.list.join(";")
        elif schema[name].is_nested():
            value = pl.when(value.is_not_null()).then(pl.lit("a list"))
        parts.append(pl.lit(f"{name} is ") + value.cast(pl.String).str.head(_SHOWN_LENGTH).fill_null("null"))
    return pl.concat_str(parts, separator=", ")
