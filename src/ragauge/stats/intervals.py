"""A mean with its 95% interval.

Each bound is a quantile of the Bayesian bootstrap of the rows plus one imagined row at that end of
the scale (Gaffke's bound), taken from the beta distribution with the same mean and variance. For
independent yes/no scores that is exactly Clopper-Pearson. For other scores the imagined row keeps
the interval honest when the rare bad rows have not been drawn. A group counts as one large row.
"""

import math
from array import array
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ragauge.stats.beta import beta_cdf, beta_quantile

TAIL = 0.025

Flags = NDArray[np.bool_]
Floats = NDArray[np.float64]
Ints = NDArray[np.int64]


class Sums(NamedTuple):
    """All that an interval needs to know of independent units, each with a total and a size."""

    rows: float
    total: float
    totals_squared: float
    totals_by_sizes: float
    sizes_squared: float

    @classmethod
    def of(cls, totals: Floats, sizes: Floats) -> "Sums":
        sums = (sizes.sum(), totals.sum(), totals @ totals, totals @ sizes, sizes @ sizes)
        return cls(*map(float, sums))

    @property
    def unit_size(self) -> float:
        """The size of the unit in which a row typically lies."""
        return self.sizes_squared / self.rows

    def scatter(self, centre: float) -> float:
        """The sum of the units' squared distances from what a mean of `centre` predicts."""
        cross = 2 * centre * self.totals_by_sizes
        return max(self.totals_squared - cross + centre**2 * self.sizes_squared, 0.0)

    def bound(self, chance: float, imagined: float, low: float, high: float) -> float:
        """A quantile of the mean on the scale `low` to `high`, given one more unit."""
        size = self.unit_size
        rows = self.rows + size
        mean = (self.total + size * imagined) / rows
        units = rows**2 / (self.sizes_squared + size**2)
        scatter = self.scatter(mean) + (size * (imagined - mean)) ** 2
        variance = scatter / rows**2 * units / (units + 1)
        room = (mean - low) * (high - mean)
        if room <= 0 or variance <= 1e-18 * (high - low) ** 2:
            return min(max(mean, low), high)
        share, strength = (mean - low) / (high - low), max(room / variance - 1, 1.0)
        return low + (high - low) * beta_quantile(chance, share * strength, (1 - share) * strength)


class Tally:
    """Scores between `low` and `high`, either of which may be infinite.

    Rows that share a `group` are not taken to be independent. Only groups take up memory, and
    less where tallies of the same rows share one `places`, which numbers them.
    """

    def __init__(
        self, low: float = 0.0, high: float = 1.0, places: dict[Hashable, int] | None = None
    ) -> None:
        self.low, self.high = low, high
        self.count = 0
        self._total = self._squares = 0.0
        self._least, self._most = math.inf, -math.inf
        self._places = {} if places is None else places
        self._group_totals, self._group_sizes = array("d"), array("I")

    def add(self, value: float, group: Hashable | None = None) -> None:
        self.count += 1
        if value < self._least:
            self._least = value
        if value > self._most:
            self._most = value
        if group is None:
            self._total += value
            self._squares += value * value
            return
        place = self._places.setdefault(group, len(self._places))
        while len(self._group_sizes) <= place:
            self._group_totals.append(0.0)
            self._group_sizes.append(0)
        self._group_totals[place] += value
        self._group_sizes[place] += 1

    def add_all(self, values: ArrayLike, groups: Sequence[Any] | Ints | None = None) -> "Tally":
        """Add an array at once. Returns the tally."""
        given = np.asarray(values, dtype=np.float64)
        if groups is not None:
            keys = groups.tolist() if isinstance(groups, np.ndarray) else groups
            for value, group in zip(given.tolist(), keys, strict=True):
                self.add(value, group)
        elif given.size:
            self.count += given.size
            self._total += float(given.sum())
            self._squares += float(given @ given)
            self._least = min(self._least, float(given.min()))
            self._most = max(self._most, float(given.max()))
        return self

    @property
    def mean(self) -> float:
        """Defined once a value has been added, as is `interval`."""
        total = self._total + math.fsum(self._group_totals)
        return min(max(total / self.count, self._least), self._most)

    def interval(self) -> tuple[float, float]:
        grouped = Sums.of(np.array(self._group_totals), np.array(self._group_sizes, np.float64))
        alone = self.count - grouped.rows
        own = (alone, self._total, self._squares, self._total, alone)
        sums = Sums(*(left + right for left, right in zip(grouped, own, strict=True)))
        return _interval(sums, *finite_scale(self.low, self.high, self._least, self._most))


class Estimate(NamedTuple):
    mean: float
    low: float
    high: float


def estimate(
    values: Floats, groups: Ints | None = None, low: float = 0.0, high: float = 1.0
) -> Estimate:
    """What a `Tally` gives, for an array that is not empty. `groups` numbers the groups from 0."""
    scale = finite_scale(low, high, float(values.min()), float(values.max()))
    return Estimate(float(values.mean()), *_interval(Sums.of(*units(values, groups)), *scale))


def units(values: Floats, groups: Ints | None) -> tuple[Floats, Floats]:
    """The total and the size of each independent unit."""
    if groups is None:
        return values, np.ones(len(values))
    sizes = np.bincount(groups).astype(np.float64)
    totals = np.bincount(groups, weights=values).astype(np.float64)
    return totals[sizes > 0], sizes[sizes > 0]


def finite_scale(low: float, high: float, least: float, most: float) -> tuple[float, float]:
    """A scale that holds the values. An open end lies as far beyond them as they are spread."""
    spread = most - least
    return (
        min(low, least) if math.isfinite(low) else least - spread,
        max(high, most) if math.isfinite(high) else most + spread,
    )


def percentile_interval(values: Floats, percent: float) -> tuple[float, float]:
    """Order statistics that hold a percentile. An end is infinite where the rows are too few."""
    count, ordered = len(values), np.sort(values)

    def first_rank(chance: float) -> int:
        """The least k with that chance that at most k values lie below the percentile."""
        below, above = 0, count
        while below < above:
            k = (below + above) // 2
            reached = beta_cdf(1 - percent / 100, count - k, k + 1) >= chance
            below, above = (below, k) if reached else (k + 1, above)
        return below

    lower, upper = first_rank(TAIL) - 1, first_rank(1 - TAIL)
    return (
        float(ordered[lower]) if lower >= 0 else -math.inf,
        float(ordered[upper]) if upper < count else math.inf,
    )


def _interval(sums: Sums, low: float, high: float) -> tuple[float, float]:
    mean = min(max(sums.total / sums.rows, low), high)
    return (
        min(sums.bound(TAIL, low, low, high), mean),
        max(sums.bound(1 - TAIL, high, low, high), mean),
    )
