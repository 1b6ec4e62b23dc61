"""Numbers and times as people write them."""

import math
import re
import unicodedata

from curation.core.errors import InputError

NO_NUMBER = {"na", "n/a", "#n/a", "nan", "<na>", "null", "#null!"}  # how programs write a gap


def read_number(text: str) -> float | None:
    """With a point or a comma for decimals. Marks between thousands count only where they cannot be such a sign."""
    text = unicodedata.normalize("NFKC", text).replace("−", "-").strip()
    if grouped := re.fullmatch(
        r"[+-]?\d{1,3}(?:([ '])\d{3}(?:\1\d{3})*|(?:([.,])\d{3})+(?=(?!\2)[.,]))([.,]\d+)?", text
    ):
        text = text.replace(grouped[1] or grouped[2], "")
    plain = re.fullmatch(r"[+-]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][+-]?\d+)?", text)
    return number if plain and math.isfinite(number := float(text.replace(",", "."))) else None


def parse_seconds(text: str | None, place: str) -> float | None:
    """Seconds (`75.5`, `75,5`) or a clock time (`1:15.5`, `00:01:15,500`). `NA` is a blank."""
    if text is None or text.lower() in NO_NUMBER:
        return None
    # A workbook gives a time of day as a moment of its first day.
    pattern = r"(?:1899-12-3[01] )?(?:(?:(\d{1,9}):)?(\d{1,9}):)?([\d.][^s]*?) ?(?:s|secs?|seconds)?"
    clock = re.fullmatch(pattern, unicodedata.normalize("NFKC", text))
    if not clock or (seconds := read_number(clock[3])) is None:
        raise InputError(f"{place}: '{text[:80]}' is not a time. Write seconds (75.5) or a clock time (1:15.5).")
    return round(3600 * int(clock[1] or 0) + 60 * int(clock[2] or 0) + seconds, 6)
