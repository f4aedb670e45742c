"""The geometry of charts. Places are percentages, so that a chart fits any width unscripted."""

import math
from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ragauge.core.results import MetricInfo

BINS = 10
Tick = tuple[float, str]


class Scale(NamedTuple):
    low: float
    high: float

    def __call__(self, value: float) -> float:
        """How far along a value lies, from 0 to 100."""
        share = (value - self.low) / (self.high - self.low) if self.high > self.low else 0.5
        return round(min(max(share, 0), 1) * 100, 2)


class Point(NamedTuple):
    """A `y` of `None` is a gap in a line."""

    x: float
    y: float | None
    low: float | None = None
    high: float | None = None
    label: str = ""
    link: str | None = None


class Series(NamedTuple):
    """A line's intervals are whiskers, and a band's are shaded. Dots are named on the chart."""

    name: str
    points: Sequence[Point]
    shape: Literal["line", "band", "bars", "dots"] = "line"

    @property
    def stretches(self) -> list[list[Point]]:
        parts = groupby(self.points, lambda point: point.y is not None)
        return [list(points) for present, points in parts if present]


class Plot(NamedTuple):
    series: Sequence[Series]
    x: Scale
    y: Scale
    x_ticks: Sequence[Tick]
    y_ticks: Sequence[Tick]

    def down(self, value: float) -> float:
        return round(100 - self.y(value), 2)

    def line(self, points: list[Point]) -> str:
        return self._outline((point.x, point.y) for point in points)

    def band(self, points: list[Point]) -> str:
        upper = [(point.x, point.high) for point in points]
        return self._outline([*upper, *((point.x, point.low) for point in reversed(points))])

    def _outline(self, corners: Iterable[tuple[float, float | None]]) -> str:
        return " ".join(f"{self.x(x)},{self.down(y)}" for x, y in corners if y is not None)


class Bin(NamedTuple):
    """Scores from `low` up to `high`. Only a histogram's last bin holds its `high`."""

    low: float
    high: float
    rows: int


def plot(
    series: Sequence[Series],
    x: Scale,
    x_ticks: Sequence[Tick],
    *,
    y_label: Callable[[float], str] = "{:g}".format,
    y_spans: Sequence[float] = (),
    y_steps: int = 4,
) -> Plot:
    """The y axis holds every point and interval, and the values in `y_spans`."""
    points = [point for each in series for point in each.points]
    reach = [value for point in points for value in (point.y, point.low, point.high)]
    y, ticks = round_axis([*(value for value in reach if value is not None), *y_spans], y_steps)
    return Plot(series, x, y, x_ticks, [(tick, y_label(tick)) for tick in ticks])


def round_axis(values: Iterable[float], steps: int = 4) -> tuple[Scale, list[float]]:
    """A scale between round numbers that holds the values, and its ticks."""
    finite = [value for value in values if math.isfinite(value)] or [0.0]
    low, high = min(finite), max(finite)
    rough = (high - low or abs(high) or 1) / steps
    power = 10 ** math.floor(math.log10(rough))
    step = next(power * size for size in (1, 2, 2.5, 5, 10) if power * size >= rough * 0.999)
    first = math.floor(low / step + 1e-9)
    last = max(math.ceil(high / step - 1e-9), first + 1)
    ticks = [float(f"{number * step:.12g}") for number in range(first, last + 1)]
    return Scale(ticks[0], ticks[-1]), ticks


def metric_scale(info: MetricInfo, values: Iterable[float | None] = ()) -> Scale:
    """The metric's declared range, or one that holds the values where that is open."""
    bounds = [bound for bound in (info.low, info.high) if bound is not None]
    if len(bounds) == 2 and all(map(math.isfinite, bounds)):
        return Scale(*bounds)
    return round_axis([*bounds, *(value for value in values if value is not None)])[0]


def histogram(values: ArrayLike, info: MetricInfo) -> list[Bin]:
    """Values that are not finite stand for rows with no score, and are left out."""
    scores = np.asarray(values, dtype=np.float64)
    scores = scores[np.isfinite(scores)]
    if not scores.size:
        return []
    low, high = metric_scale(info, (scores.min(), scores.max()))
    count = 2 if info.binary else BINS
    edges = [float(f"{low + (high - low) * step / count:.12g}") for step in range(count + 1)]
    below = [0, *(int(np.count_nonzero(scores < edge)) for edge in edges[1:-1]), scores.size]
    return [Bin(edges[at], edges[at + 1], below[at + 1] - below[at]) for at in range(count)]
