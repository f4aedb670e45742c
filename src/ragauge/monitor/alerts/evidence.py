"""Whether a score has really moved, given that one day differs from the next in any case.

A day's mean has variance `between + within / count`. More traces shrink only the second term, so
a test on traces alone would take every slightly odd day of a busy service for a fall.
"""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ragauge.stats.beta import beta_cdf
from ragauge.store.totals import Moments

BLOCK_DAYS = 28
BLOCK_STRIDE = 7
CARRY_OVER = 1.6
"""An odd day tends to be followed by another, so a few days in a row vary this much more than
as many chosen at random."""


class Level(NamedTuple):
    mean: float
    variance: float = 0.0


class Noise(NamedTuple):
    within: float
    between: float
    freedom: int

    @classmethod
    def of(cls, usual: Sequence[Moments], recent: Sequence[Moments]) -> "Noise":
        """Days' differences are taken from the `usual` days alone: a fall is not noise."""
        days = [*usual, *recent]
        spare = sum(day.count - 1 for day in days)
        within = sum(day.scatter for day in days) / spare if spare else 0.0
        if len(usual) < 2:
            return cls(within, 0.0, max(spare, 1))
        # DerSimonian and Laird's estimate, with counts for weights.
        count = sum(day.count for day in usual)
        mean = sum(day.total for day in usual) / count
        spread = sum(day.count * (day.total / day.count - mean) ** 2 for day in usual)
        scale = count - sum(day.count**2 for day in usual) / count
        between = max((spread - (len(usual) - 1) * within) / scale, 0.0)
        return cls(within, CARRY_OVER * between, len(usual) - 1)

    def level(self, days: Sequence[Moments]) -> Level:
        """The mean of some days, each weighted by how much it tells."""
        weights = [1 / max(self.between + self.within / day.count, 1e-18) for day in days]
        means = [day.total / day.count for day in days]
        total = sum(weights)
        return Level(sum(w * m for w, m in zip(weights, means, strict=True)) / total, 1 / total)

    def chance(self, worse_by: float, variance: float) -> float:
        """How often noise alone would make it this much worse: Student's t, one-sided."""
        t = worse_by / math.sqrt(variance)
        tail = beta_cdf(self.freedom / (self.freedom + t * t), self.freedom / 2, 0.5) / 2
        return tail if t > 0 else 1 - tail


def best_level(days: Mapping[int, Moments], noise: Noise, direction: int) -> Level:
    """The best four weeks. A baseline that trails the present would sink with a slow decline."""
    blocks = [
        [days[day] for day in range(end - BLOCK_DAYS + 1, end + 1) if day in days]
        for end in range(max(days), min(days) - 1, -BLOCK_STRIDE)
    ]
    enough = 0.75 * max(map(len, blocks))
    levels = [noise.level(block) for block in blocks if len(block) >= enough]
    return min(levels, key=lambda level: direction * level.mean)
