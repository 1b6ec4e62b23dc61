"""Turns, subtitles or spans of one recording, to be asked about many short stretches of it."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable
from itertools import accumulate
from math import inf

from curation.core.tables import Row


class Timeline:
    def __init__(self, rows: Iterable[Row] | None) -> None:
        self._rows = sorted(rows or [], key=lambda row: row["start"])
        self._starts = [row["start"] for row in self._rows]
        self._latest_ends = list(accumulate((row["end"] for row in self._rows), max))

    def during(self, start: float, end: float) -> list[tuple[Row, float]]:
        """The rows that overlap a stretch, each with the seconds by which it does."""
        near = self._rows[bisect_right(self._latest_ends, start) : bisect_left(self._starts, end)]
        return [(row, min(end, row["end"]) - max(start, row["start"])) for row in near if row["end"] > start]

    def main_voice(self, start: float = 0, end: float = inf) -> str | None:
        """Who speaks longest."""
        talk: dict[str, float] = defaultdict(float)
        for turn, seconds in self.during(start, end):
            talk[turn["speaker"]] += seconds
        return max(talk, key=lambda voice: talk[voice], default=None)

    def text(self, start: float, end: float) -> str | None:
        """None where the stretch cuts through a subtitle, since nothing says which of its words fall inside."""
        said = []
        for cue, inside in self.during(start, end):
            length = cue["end"] - cue["start"]
            # Subtitles linger, and a cut moves to a gap between words.
            if inside > 0.5 * length and length - inside < max(0.7, 0.2 * length):
                said.append(cue["text"])
            elif inside > 0.35:
                return None
        return " ".join(said) or None
