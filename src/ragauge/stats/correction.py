"""What people would say of every row, from the judge's scores and a random few of their labels.

This is power-tuned prediction-powered inference (Angelopoulos, Duchi and Zrnic's PPI++).
"""

from typing import NamedTuple

import numpy as np

from ragauge.stats.beta import beta_quantile
from ragauge.stats.intervals import TAIL, Floats, Ints, Sums, units

FEWEST_FAULTS = 10
IMAGINED_MISSES = 1.0


class CorrectedMean(NamedTuple):
    mean: float
    low: float
    high: float
    weight: float | None
    """How far the judge was relied on. `None` where faults were too few, and it was not used."""


def corrected_mean(
    predictions: Floats, labelled: Ints, labels: Floats, groups: Ints | None = None
) -> CorrectedMean:
    """`labels`, from 0 to 1, are of a simple random sample of the rows: those at `labelled`."""
    count, rate = len(labels), float(labels.mean())
    if min(rate, 1 - rate) * count < FEWEST_FAULTS - 1e-9:
        return CorrectedMean(rate, *labels_interval(predictions, labelled, labels, groups), None)

    seen = predictions[labelled] - predictions[labelled].mean()
    shift = float(predictions.mean() - predictions[labelled].mean())
    spread = float(seen @ seen)
    weight = max(float(seen @ labels) / spread, 0.0) if spread > 1e-12 else 0.0
    mean = min(max(rate + weight * shift, 0.5 / count), 1 - 0.5 / count)
    misses = labels - rate - weight * seen
    # A judge that made no mistake on these rows may yet have made some on the others.
    noise = (float(misses @ misses) + IMAGINED_MISSES) / (count - 2)
    variance = noise * (1 / count - 1 / len(predictions) + (shift**2 / spread if weight else 0))
    variance += _run_variance(predictions, labelled, labels, groups)
    # The beta distribution keeps the skew that a rate has near 0 and 1.
    worth = mean * (1 - mean) / variance
    shape = mean * worth + 0.5, (1 - mean) * worth + 0.5
    low, high = (beta_quantile(chance, *shape) for chance in (TAIL, 1 - TAIL))
    return CorrectedMean(mean, min(low, mean), max(high, mean), weight)


def labels_interval(
    predictions: Floats, labelled: Ints, labels: Floats, groups: Ints | None = None
) -> tuple[float, float]:
    """The exact interval of the labels alone, widened for groups."""
    inflation = _inflation(predictions, labelled, labels, groups)
    worth = 1 / (1 / len(labels) + (inflation - 1) / len(predictions))
    yes, no = worth * float(labels.mean()), worth * float(1 - labels.mean())
    return beta_quantile(TAIL, yes, no + 1), beta_quantile(1 - TAIL, yes + 1, no)


def looks_random(predictions: Floats, labelled: Ints) -> bool:
    """False if the judge's scores of the labelled rows are far from what chance would draw."""
    count, rows = len(labelled), len(predictions)
    error = float(predictions.std()) * np.sqrt((rows - count) / max(rows - 1, 1) / count)
    # One odd row in the sample can move its mean this far, however rare such rows are.
    slack = 2 * float(np.ptp(predictions)) / count
    return bool(abs(predictions[labelled].mean() - predictions.mean()) <= 4 * error + slack + 1e-9)


def _run_variance(
    predictions: Floats, labelled: Ints, labels: Floats, groups: Ints | None
) -> float:
    """The doubt that would be left with every row labelled: the run is itself a sample."""
    variance = (float(labels.var()) * len(labels) + 0.25) / (len(labels) - 1)
    return variance * _inflation(predictions, labelled, labels, groups) / len(predictions)


def _inflation(predictions: Floats, labelled: Ints, labels: Floats, groups: Ints | None) -> float:
    """How many times groups multiply the variance of the run's mean."""
    if groups is None:
        return 1.0
    whole = Sums.of(*units(predictions, groups))
    alike = max(_likeness(predictions, groups), _likeness(labels, groups[labelled]))
    return 1 + (whole.unit_size - 1) * alike


def _likeness(values: Floats, groups: Ints) -> float:
    """The correlation within groups, leaning to 1 where there is little to tell it from."""
    sums = Sums.of(*units(values, groups))
    variance, pairs = float(values.var()), (sums.sizes_squared - sums.rows) / 2
    if variance <= 1e-12 or not pairs:
        return 1.0
    correlation = (sums.scatter(float(values.mean())) / variance - sums.rows) / (2 * pairs)
    return float(np.clip((pairs * correlation + 5) / (pairs + 5), 0, 1))
