"""The queue that deals a run's rows to reviewers at random, and what their labels show so far."""

import math

import numpy as np

from ragauge.core.cache import digest
from ragauge.core.errors import InputError
from ragauge.runs.calibration import Corrected
from ragauge.runs.calibration.labels import Labels, correct
from ragauge.stats.intervals import Floats, Ints
from ragauge.store.database import Store
from ragauge.store.labels import Label, LabelRecords
from ragauge.store.runs import StoredRun

REVIEWER_LENGTH = 80


class LabelQueue:
    """`predictions` holds the judge's score for each position, and is not finite where it has none.

    Nothing is kept in the object, so any number of them can serve one run at once.
    """

    def __init__(
        self,
        store: Store,
        run: StoredRun,
        metric: str,
        predictions: Floats,
        groups: Ints | None = None,
    ) -> None:
        self.metric, self._info = metric, run.info.metrics[metric]
        if not math.isfinite(self._info.high - self._info.low):
            raise InputError(f"{metric} has no top and bottom, so it cannot be labelled.")
        self._records = LabelRecords(store, run.key)
        self._predictions, self._groups = predictions, groups
        self._seed = int(digest(run.info.id), 16)

    def next_row(self, reviewer: str) -> int | None:
        """The position to show, held for this reviewer for ten minutes. `None` at the end."""
        order = np.random.default_rng(self._seed).permutation(len(self._predictions))
        scored = order[np.isfinite(self._predictions[order])]
        return self._records.draw(self.metric, map(int, scored), reviewer_name(reviewer))

    def add(self, position: int, value: float, reviewer: str) -> None:
        """`value` is 1 for yes and 0 for no."""
        if not (0 <= position < len(self._predictions) and 0 <= value <= 1):
            raise InputError("A label takes a row of the run, and a value from 0 to 1.")
        self._records.add(self.metric, position, float(value), reviewer_name(reviewer))

    def undo(self, reviewer: str) -> int | None:
        """Take back this reviewer's last label, and return its position."""
        return self._records.undo(self.metric, reviewer_name(reviewer))

    def labels(self) -> list[Label]:
        return self._records.all(self.metric)

    def estimate(self) -> Corrected | None:
        labels = Labels.from_queue(self.labels())
        return correct(self._info, self._predictions, labels, self._groups)


def reviewer_name(reviewer: str) -> str:
    name = " ".join(reviewer.split())
    if not (0 < len(name) <= REVIEWER_LENGTH and name.isprintable()):
        raise InputError(f"A reviewer's name takes 1 to {REVIEWER_LENGTH} printable characters.")
    return name
