"""Which columns of a wide table hold votes, where the user has not said. Each of the others is named in a note."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

import polars as pl

from curation.agreement.ballots import VoteReader
from curation.agreement.vote_sheet import VoteSheet
from curation.core.errors import InputError, some
from curation.core.io.numbers import read_number
from curation.core.io.user_files import TOTALS

_NO_RATER = {
    *TOTALS,
    *"""duration length start end onset offset index row mean average median mode sd std majority consensus agreement
    gold gold_label truth ground_truth speaker speaker_id actor age sex gender split text transcript note notes comment
    comments remarks date time timestamp rt consent score total_score""".split(),
}
_HEAD_COUNTS = {"n", "count", "votes", "raters", "responses", "numresponses", "n_votes", "n_raters", "all"}
_FEWEST = 3  # cells that can show a pattern
Words = Mapping[str, Counter[str]]  # by column: how often each label stands in it


def vote_columns(sheet: VoteSheet, columns: Sequence[str], reader: VoteReader, each_is: str) -> list[str]:
    """`each_is` a rater, an item or a label."""
    words: Words = {column: _words(sheet.rows[column], reader) for column in columns}
    # Columns such as Q1 and Q2, or rater1 and rater2, are of one kind.
    stems = {c: re.sub(r"\d+", "", sheet.wording.get(c) or sheet.titles[c]).lower() for c in columns}
    sizes = Counter(stems.values())
    series = {column for column in columns if sizes[stems[column]] > 1}

    def without(unwanted: Sequence[str]) -> Words:
        if not unwanted or len(words) - len(unwanted) < 2:
            return words
        left_out.extend(unwanted)
        return {column: words[column] for column in sorted(words.keys() - unwanted, key=position.__getitem__)}

    left_out: list[str] = []
    position = {column: index for index, column in enumerate(columns)}
    named = _NO_RATER - {"average", "mean"} if each_is == "label" else _NO_RATER  # those two are also adjectives
    words = without([column for column in words if column in named])
    if each_is == "label":
        words = without([column for column, own in words.items() if own and not _numbers(own)])
        words = without(_totals(sheet, list(words)))
    else:
        words = without(_remarks(words, series) if each_is == "item" else _unshared(words))
        words = without(_numbers_among_words(sheet.file, words))
        _require_one_scale(sheet.file, words, series)
    if left_out:
        sheet.notes.append(f"left out as remarks: {some(left_out, 12)}")
    return list(words)


def _words(cells: pl.Series, reader: VoteReader) -> Counter[str]:
    words: Counter[str] = Counter()
    for cell, count in cells.drop_nulls().alias("cell").value_counts().iter_rows():
        words.update(dict.fromkeys(reader.labels(cell), count))
    return words


def _numbers(words: Counter[str]) -> list[float]:
    return [number for word, count in words.items() if (number := read_number(word)) is not None for _ in range(count)]


def _unshared(words: Words) -> list[str]:
    """Only words, and none that another column has."""
    uses = Counter(word for own in words.values() for word in own)
    return [column for column, own in words.items() if own and not _numbers(own) and all(uses[w] == 1 for w in own)]


def _remarks(words: Words, series: set[str]) -> list[str]:
    """An item may well be the only one with its label, so its column must differ in another way too."""
    numbered = 2 * len(series) > len(words)
    numeric = 2 * sum(bool(_numbers(own)) for own in words.values()) > len(words)
    return [
        column
        for column in _unshared(words)
        if numeric or (numbered and column not in series) or len(words[column]) == words[column].total() >= _FEWEST
    ]


def _numbers_among_words(name: str, words: Words) -> list[str]:
    numeric = [column for column, own in words.items() if own and len(_numbers(own)) == own.total()]
    verbal = [column for column, own in words.items() if own and not _numbers(own)]
    if not (numeric and verbal) or len(numeric) + len(verbal) < sum(map(bool, words.values())):
        return []
    if len(verbal) < 2 or len(numeric) >= len(verbal):
        raise InputError(
            f"{name} has words in {some(verbal)}, and numbers in {some(numeric)}. "
            "Name the columns of votes with --columns."
        )
    return numeric


def _require_one_scale(name: str, words: Words, series: set[str]) -> None:
    """A column of lengths or of means among ratings would pass for a poor rater."""
    numbers = {column: own for column in words if (own := _numbers(words[column]))}
    if len(numbers) < 3:
        return
    # The two most extreme columns are enough to give the others' range for each column.
    lows = sorted((min(own), column) for column, own in numbers.items())[:2]
    highs = sorted((max(own), column) for column, own in numbers.items())[-2:]
    fractional = [column for column, own in numbers.items() if not all(number.is_integer() for number in own)]
    for column, own in numbers.items():
        low = min(number for number, other in lows if other != column)
        high = max(number for number, other in highs if other != column)
        stepped = fractional == [column]
        odd = sum(not low <= number <= high or (stepped and not number.is_integer()) for number in own)
        if column not in series and len(own) >= _FEWEST and 2 * odd > len(own):
            raise InputError(
                f"{name}: the numbers in '{column}' are unlike those of the other columns, so it may hold no votes. "
                "Name the columns of votes with --columns."
            )


def _totals(sheet: VoteSheet, columns: list[str]) -> list[str]:
    """A column of counts that is the sum of the others."""
    counts = {column: [read_number(cell or "0") or 0 for cell in sheet.rows[column]] for column in columns}
    sums = [sum(row) for row in zip(*counts.values(), strict=True)]
    totals = [column for column, own in counts.items() if len(columns) > 2 and [2 * n for n in own] == sums]
    if len(totals) == 1 and totals[0] not in _HEAD_COUNTS and len(sums) >= _FEWEST:
        raise InputError(f"{sheet.file}: '{totals[0]}' is the sum of the other columns. Use --columns.")
    return [column for column in totals if column in _HEAD_COUNTS]
