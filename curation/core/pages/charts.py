"""The numbers of each kind of chart. charts.html.j2 draws them as HTML and SVG, which follow the page's theme."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

Rows = Sequence[tuple[str, Sequence[float | None]]]  # each row's name, and a value or None for each column
COLOURS = 12  # as many as style.css has


@dataclass(frozen=True)
class Bars:
    kind: ClassVar[str] = "bars"
    title: str
    rows: Sequence[tuple[str, float]]
    form: str = "{:,}"


@dataclass(frozen=True)
class Stacks:
    """Each row is one bar, which its columns divide."""

    kind: ClassVar[str] = "stacks"
    title: str
    columns: Sequence[str]
    rows: Rows


@dataclass(frozen=True)
class Dots:
    """Each row is a scale from 0 to 1, with a mark for each column."""

    kind: ClassVar[str] = "dots"
    title: str
    columns: Sequence[str]
    rows: Rows


@dataclass(frozen=True)
class Heatmap:
    kind: ClassVar[str] = "heatmap"
    title: str
    columns: Sequence[str]
    rows: Rows
    form: str = "{:.0%}"
    fullest: float = 1  # the value that has the full colour; values under 0 have another colour
    counts: Sequence[Sequence[int]] = ()  # shown below the values


@dataclass(frozen=True)
class Axis:
    """Round values that span a chart's numbers."""

    ticks: Sequence[float]

    @classmethod
    def over(cls, values: Sequence[float]) -> "Axis":
        low, high = min(values, default=0), max(values, default=1)
        if low == high:
            high = low + 1
        unit = 10 ** math.floor(math.log10((high - low) / 4))
        step = next(unit * times for times in (1, 2, 5, 10) if (high - low) / (unit * times) <= 5)
        first, last = math.floor(round(low / step, 9)), math.ceil(round(high / step, 9))
        return cls([round(step * number, 9) for number in range(first, last + 1)])

    def place(self, value: float) -> float:
        """From 0 at the first tick to 100 at the last."""
        return round(100 * (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0]), 2)


class Estimate(NamedTuple):
    name: str
    value: float
    interval: Sequence[float] | None = None


@dataclass(frozen=True)
class Intervals:
    """Each row is a value with its interval. One whose interval holds `reference` is drawn faintly."""

    kind: ClassVar[str] = "intervals"
    title: str
    rows: Sequence[Estimate]
    form: str = "{:+.1f}"
    reference: float = 0

    @property
    def axis(self) -> Axis:
        return Axis.over([self.reference, *(end for row in self.rows for end in (row.value, *(row.interval or ())))])


class Point(NamedTuple):
    x: float | str  # names stand at even steps, in the order in which they first come
    y: float
    interval: Sequence[float] | None = None


@dataclass(frozen=True)
class Curves:
    """Each row is a curve through its points. A row of one point is a mark, so such rows make a scatter plot."""

    kind: ClassVar[str] = "curves"
    title: str
    x_title: str
    y_title: str
    rows: Sequence[tuple[str, Sequence[Point]]]
    levels: Sequence[tuple[str, float]] = ()  # dashed lines across, such as a blind guess

    @property
    def y_axis(self) -> Axis:
        ends = [end for _, points in self.rows for point in points for end in (point.y, *(point.interval or ()))]
        return Axis.over([0, *ends, *(level for _, level in self.levels)])

    @property
    def x_places(self) -> dict[float | str, float]:
        """Of each point and each tick, from 0 to 100."""
        if self._named:
            return {name: round(100 * (at + 0.5) / len(self._xs), 2) for at, name in enumerate(self._xs)}
        axis = Axis.over([float(x) for x in self._xs])
        return {x: axis.place(float(x)) for x in [*self._xs, *axis.ticks]}

    @property
    def x_ticks(self) -> Sequence[float | str]:
        return self._xs if self._named else Axis.over([float(x) for x in self._xs]).ticks

    @property
    def _xs(self) -> list[float | str]:
        return list(dict.fromkeys(point.x for _, points in self.rows for point in points))

    @property
    def _named(self) -> bool:
        return any(isinstance(x, str) for x in self._xs)


@dataclass(frozen=True)
class Radar:
    """Each row is a shape, with a corner from 0 to 1 on each column's spoke."""

    kind: ClassVar[str] = "radar"
    title: str
    columns: Sequence[str]
    rows: Sequence[tuple[str, Sequence[float]]]

    def corners(self, values: Sequence[float]) -> list[tuple[float, float]]:
        """Clockwise from the top, where the rim is 100 from the centre."""
        turn = 2 * math.pi / len(self.columns)
        return [
            (round(100 * value * math.sin(at * turn), 1), round(-100 * value * math.cos(at * turn), 1))
            for at, value in enumerate(values)
        ]


Chart = Bars | Stacks | Dots | Heatmap | Intervals | Curves | Radar
