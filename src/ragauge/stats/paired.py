"""Differences between two runs on the same rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ragauge.stats.beta import beta_cdf, normal_quantile
from ragauge.stats.intervals import TAIL, Floats, Ints, Sums, units

LEVEL = 0.05
ALARM_LEVEL = 0.04  # under the 5% that a gate promises, since graded scores' test is not exact
POWER = 0.8
ROUNDING = 1e-9
FEW_GROUPS = 4


@dataclass(frozen=True)
class Paired:
    """Row-by-row changes, none of which can be larger than `reach`."""

    sums: Sums
    reach: float
    largest: float
    """The largest change of any unit's mean."""
    unseen: float
    """The change of a unit's mean that is allowed for, though no such unit was drawn."""
    rises: int
    falls: int
    units: int
    p_rise: float
    p_fall: float
    """One-sided p-values."""

    @classmethod
    def of(cls, changes: Floats, groups: Ints | None = None, reach: float = 1.0) -> "Paired":
        changes = np.where(np.abs(changes) > ROUNDING, changes, 0.0)
        totals, sizes = units(changes, groups)
        sums, widest = Sums.of(totals, sizes), float(np.abs(changes).max())
        reach = max(reach, widest) if math.isfinite(reach) else 2 * widest
        largest = float(np.abs(totals / sizes).max())
        # A row may always lose everything. So may a whole group, until enough groups have changed
        # to show that their rows do not move as one.
        as_one = FEW_GROUPS / (FEW_GROUPS + int(np.count_nonzero(totals)))
        return cls(
            sums,
            reach,
            largest,
            max(reach / sums.unit_size, reach * as_one, largest),
            int((changes > 0).sum()),
            int((changes < 0).sum()),
            len(totals),
            _sign_test(-totals),
            _sign_test(totals),
        )

    @property
    def rows(self) -> int:
        return int(self.sums.rows)

    @property
    def mean(self) -> float:
        return self.sums.total / self.sums.rows

    @property
    def p_value(self) -> float:
        """Two-sided."""
        return min(2 * self.p_rise, 2 * self.p_fall, 1.0)

    @property
    def floor(self) -> float:
        """A lower bound that always allows for the `unseen` loss."""
        return self._bound(TAIL, -self.unseen)

    def interval(self) -> tuple[float, float]:
        """A 95% interval. It lies to one side of zero just when the sign test says so.

        Once the test has settled the direction, the row imagined against it is only as large as
        the largest change seen. Otherwise a small change on every row could never be shown.
        """
        low, high = min(self.floor, 0.0), max(self._bound(1 - TAIL, self.unseen), 0.0)
        if self.p_rise <= TAIL:
            low = max(self._bound(TAIL, -self.largest), 0.0)
        if self.p_fall <= TAIL:
            high = min(self._bound(1 - TAIL, self.largest), 0.0)
        return low, high

    def detectable(self, tests: int = 1) -> float:
        """The smallest fall that is caught four times in five, amid the noise seen here.

        The fall is taken in its least visible form: a few units that lose everything.
        """
        z = normal_quantile(1 - min(TAIL, ALARM_LEVEL / tests)) + normal_quantile(POWER)
        half_step = z * z * self.unseen * self.sums.unit_size / 2
        lost = half_step + math.sqrt(half_step**2 + z * z * self.sums.scatter(self.mean))
        return lost / self.sums.rows

    def rows_to_settle(self, tests: int = 1) -> int | None:
        """How many rows in all would show a true difference of this size four times in five."""
        if abs(self.mean) <= ROUNDING:
            return None
        z = normal_quantile(1 - TAIL / tests) + normal_quantile(POWER)
        growth = z * z * self.sums.totals_squared / self.sums.total**2
        return max(math.ceil(self.rows * growth), self.rows + 1)

    def _bound(self, chance: float, imagined: float) -> float:
        return self.sums.bound(chance, imagined, -self.reach, self.reach)


def real_falls(tests: Sequence[Paired]) -> list[bool]:
    """Which of several changes are falls, with a false alarm for at most one set in twenty."""
    corrected = holm([test.p_fall for test in tests])
    return [t.p_fall <= TAIL and p <= ALARM_LEVEL for t, p in zip(tests, corrected, strict=True)]


def holm(p_values: Sequence[float]) -> list[float]:
    """P-values corrected for their number, so that any false alarm has the nominal chance."""
    corrected, running = [1.0] * len(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        running = max(running, p_values[index] * (len(p_values) - rank))
        corrected[index] = min(running, 1.0)
    return corrected


def _sign_test(totals: Floats) -> float:
    """The chance of so large a net fall, if each unit's change could as well have had either sign.

    Changes are counted in steps of a typical change, which keeps the variance of their sum. For
    yes/no scores this is McNemar's exact test.
    """
    fallen, risen = float(-totals[totals < 0].sum()), float(totals[totals > 0].sum())
    if fallen <= ROUNDING:
        return 1.0
    step = float(totals @ totals) / (fallen + risen)
    return beta_cdf(0.5, fallen / step, risen / step + 1)
