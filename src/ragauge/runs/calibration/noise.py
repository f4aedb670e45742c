"""How much a judge's scores move when it is asked the same thing again."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from ragauge.core.results import Result
from ragauge.core.sample import Sample
from ragauge.judges.base import Judge
from ragauge.metrics.base import Metric
from ragauge.runs.options import Progress, no_progress
from ragauge.runs.scoring import Scorer
from ragauge.stats.intervals import Floats
from ragauge.stats.paired import ROUNDING


class MetricNoise(Struct, frozen=True):
    """Over the `rows` that were scored every time, of which `changed` did not keep one score."""

    rows: int
    changed: int
    means: tuple[float, ...]
    row_deviation: float
    """The standard deviation of one row's score."""
    mean_deviation: float
    """The standard deviation that this gives the mean of the whole run."""


class Noise(Struct, frozen=True):
    judge: str
    repeats: int
    failed: int
    metrics: dict[str, MetricNoise]


async def measure_noise(
    samples: Sequence[Sample],
    metrics: Sequence[Metric],
    judges: Sequence[Judge],
    run_rows: int,
    progress: Progress = no_progress,
) -> Noise:
    """`judges` are one judge several times over, each with its own entries in the cache."""
    advance = progress("Asking again", len(samples) * len(judges))
    passes: list[list[Result]] = []
    for judge in judges:
        passes.append([])
        async for batch in Scorer(metrics, judge).score_all(Result(s, {}) for s in samples):
            passes[-1] += batch
            advance(len(batch))
    scores = [score for rows in passes for row in rows for score in row.scores.values()]
    found = {}
    for name in (metric.name for metric in metrics):
        values = np.array([[row.value(name) for row in rows] for rows in passes], dtype=np.float64)
        if (complete := ~np.isnan(values).any(axis=0)).any():
            found[name] = _noise(values[:, complete], run_rows * float(complete.mean()))
    failed = sum(score.status == "failed" for score in scores)
    return Noise(judges[0].info.name, len(judges), failed, found)


def _noise(values: Floats, scored_rows: float) -> MetricNoise:
    """`values` has a line for each repeat."""
    changed = np.ptp(values, axis=0) > ROUNDING
    deviation = float(np.sqrt((values.var(axis=0, ddof=1) * changed).mean()))
    means = tuple(values.mean(axis=1).tolist())
    return MetricNoise(
        len(changed), int(changed.sum()), means, deviation, deviation / scored_rows**0.5
    )
