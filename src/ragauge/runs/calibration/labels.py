"""People's labels for one metric, from a column of the run or from the review queue."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from ragauge.core.errors import InputError
from ragauge.core.results import MetricInfo
from ragauge.datasets.cells import flag, number
from ragauge.runs.calibration import Corrected
from ragauge.runs.run import Run
from ragauge.runs.table import read_cells
from ragauge.stats.correction import corrected_mean
from ragauge.stats.intervals import Flags, Floats, Ints
from ragauge.store.labels import Label

VERDICTS = {"pass": 1.0, "passed": 1.0, "fail": 0.0, "failed": 0.0}


@dataclass(frozen=True)
class Labels:
    """One value a row, from 0 to 1. `graded` labels are ratings, and the others yes or no."""

    positions: Ints
    values: Floats
    random: Flags
    graded: bool = False

    @classmethod
    def from_queue(cls, labels: Iterable[Label]) -> "Labels":
        """Where several reviewers labelled a row, it gets their mean."""
        by_row: defaultdict[int, list[Label]] = defaultdict(list)
        for label in labels:
            by_row[label.position].append(label)
        rows = [by_row[position] for position in sorted(by_row)]
        return cls(
            np.array(sorted(by_row), dtype=np.int64),
            np.array([sum(label.value for label in row) / len(row) for row in rows]),
            np.array([row[0].random for row in rows], dtype=np.bool_),
            any(0 < label.value < 1 for row in rows for label in row),
        )

    @classmethod
    def from_column(cls, run: Run, metric: MetricInfo, column: str, *, random: bool) -> "Labels":
        (cells,) = read_cells([run], column)
        found = {
            position: value
            for position, cell in enumerate(cells)
            if (value := _read(cell, f'{run.name}, row {position + 1}: "{column}"')) is not None
        }
        if not found:
            raise InputError(f'{run.name}: "{column}" is blank in every row.')
        values = np.array(list(found.values()))
        graded = not np.isin(values, (0, 1)).all()
        if graded:
            if (off := (values < metric.low) | (values > metric.high)).any():
                raise InputError(
                    f'{run.name}, row {list(found)[off.argmax()] + 1}: "{column}" holds '
                    f"{values[off][0]:g}. Labels are yes or no, or on the metric's own scale of "
                    f"{metric.low:g} to {metric.high:g}."
                )
            values = (values - metric.low) / (metric.high - metric.low)
        return cls(np.array(list(found)), values, np.full(len(found), random), graded)

    def __len__(self) -> int:
        return len(self.positions)

    def only(self, kept: Flags) -> "Labels":
        return Labels(self.positions[kept], self.values[kept], self.random[kept], self.graded)


def sample_of(
    predictions: Floats, labels: Labels, groups: Ints | None
) -> tuple[Floats, Ints, Floats, Ints | None]:
    """The scored rows and their random labels, as `stats.correction` takes them."""
    scored = np.isfinite(predictions)
    drawn = labels.only(labels.random & scored[labels.positions])
    places = (np.cumsum(scored) - 1)[drawn.positions]
    return predictions[scored], places, drawn.values, None if groups is None else groups[scored]


def correct(
    metric: MetricInfo, predictions: Floats, labels: Labels, groups: Ints | None = None
) -> Corrected | None:
    """The corrected mean on the metric's scale, if any label was drawn at random."""
    sample = sample_of(predictions, labels, groups)
    if not (count := len(sample[1])):
        return None
    *shares, weight = corrected_mean(*sample)
    mean, low, high = (metric.low + share * (metric.high - metric.low) for share in shares)
    return Corrected(mean, low, high, count, "labels" if weight is None else "prediction-powered")


def predictions_of(values: Floats, probabilities: Floats) -> Floats:
    """The judge's probability says more than its yes or no, where it gives one."""
    return np.where(np.isfinite(values) & np.isfinite(probabilities), probabilities, values)


def _read(cell: Any, place: str) -> float | None:
    if (word := str(cell).strip().casefold()) in VERDICTS:
        return VERDICTS[word]
    for read in (flag, number):
        with suppress(ValueError):
            return None if (value := read(cell)) is None else float(value)
    raise InputError(
        f"{place} holds {str(cell)[:40]!r}, which is not a label. Use yes or no, true or false, "
        "1 or 0, or a number on the metric's scale, and leave unlabelled rows blank."
    )
