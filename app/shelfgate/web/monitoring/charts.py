"""The geometry of a chart by day or by week. Positions are percentages, so it stretches but its text does not."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from shelfgate.ops.reports.figures import Unit
from shelfgate.ops.reports.periods import Period

# A day, an hour, a minute and a millisecond. A time axis is rounded in the largest that fits twice.
_ROUND_TIMES = (86_400_000, 3_600_000, 60_000, 1)


class Series(NamedTuple):
    label: str
    colour: str
    values: Sequence[float | None]  # one for each column


class Mark(NamedTuple):
    """A bar's part, or a line's point."""

    series: Series
    value: float
    y: float
    height: float


class Column(NamedTuple):
    days: Period
    x: float  # of its middle
    marks: list[Mark]


class Segment(NamedTuple):
    colour: str
    x1: float
    y1: float
    x2: float
    y2: float


@dataclass(frozen=True)
class Chart:
    series: Sequence[Series]
    unit: Unit
    stacked: bool
    top: float
    columns: list[Column]
    width: float  # of a column

    @property
    def is_empty(self) -> bool:
        return not any(column.marks for column in self.columns)

    @property
    def segments(self) -> list[Segment]:
        """The segments of the lines. A line skips the days that have no value."""
        segments = []
        for line in self.series:
            points = [(column.x, mark.y) for column in self.columns for mark in column.marks if mark.series is line]
            segments += [Segment(line.colour, *start, *end) for start, end in pairwise(points)]
        return segments


def by_day(days: Sequence[Period], series: Sequence[Series], unit: Unit, *, stacked: bool) -> Chart:
    heights = [(sum if stacked else max)(line.values[n] or 0 for line in series) for n in range(len(days))]
    top, width = axis_top(max(heights), unit), 100 / len(days)
    columns = []
    for n, day in enumerate(days):
        marks, below = [], 0.0
        for line in series:
            value = line.values[n]
            if value is not None and (value or not stacked):
                marks.append(
                    Mark(line, value, round(100 - 100 * (below + value) / top, 2), round(100 * value / top, 2))
                )
                below += value if stacked else 0
        columns.append(Column(day, round((n + 0.5) * width, 3), marks))
    return Chart(series, unit, stacked, top, columns, width)


def axis_top(highest: float, unit: Unit) -> float:
    """Return a round number that is at least `highest`, and whose half is round too."""
    if unit == Unit.SHARE:
        return axis_top(highest * 100, Unit.COUNT) / 100
    size = next((size for size in _ROUND_TIMES if highest >= 2 * size), 1) if unit == Unit.TIME else 1
    scale: int = 10 ** int(math.log10(max(highest / size, 1)))
    steps = (1, 2, 3, 4, 6, 8, 10) if scale > 1 else (2, 4, 6, 8, 10)
    return next(step * scale * size for step in steps if step * scale * size >= highest)
