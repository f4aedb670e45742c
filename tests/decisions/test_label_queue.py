from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from ragauge.core.errors import InputError
from ragauge.core.loops import run_sync
from ragauge.runs.calibration.examination import Questions, examine
from ragauge.runs.calibration.queue import LabelQueue
from ragauge.store import labels
from ragauge.store.runs import RunRecords
from tests.decisions.made import SKIPPED, made, stored

VALUES = [0.0, 1.0] * 15


def queue_of(store):
    run = stored(made({"grounded": [*VALUES, SKIPPED]}), store)
    record = RunRecords(store).find(run.id)
    return run, LabelQueue(store, record, "grounded", np.array([*VALUES, np.nan]))


def test_reviewers_at_once_get_every_scored_row_once(any_store):
    _, queue = queue_of(any_store)

    def review(name):
        while (position := queue.next_row(name)) is not None:
            queue.add(position, VALUES[position], name)

    with ThreadPoolExecutor() as pool:
        list(pool.map(review, ["Ada", "Bo", "Cy"]))
    positions = [label.position for label in queue.labels()]
    assert sorted(positions) == list(range(30)) != positions
    assert queue.estimate().mean == pytest.approx(0.5)


def test_undo_takes_back_only_ones_own_last_label(any_store):
    _, queue = queue_of(any_store)
    first, second = queue.next_row("Ada"), queue.next_row("Bo")
    assert queue.next_row("Ada") == first != second
    queue.add(first, 1, "Ada")
    queue.add(second, 0, "Bo")
    assert queue.undo("Ada") == first == queue.next_row("Ada")
    assert queue.undo("Ada") is None
    assert [(label.reviewer, label.random) for label in queue.labels()] == [("Bo", True)]


def test_a_row_that_was_left_goes_to_the_next_reviewer(store, monkeypatch):
    _, queue = queue_of(store)
    monkeypatch.setattr(labels, "HOLD_SECONDS", 0)
    assert queue.next_row("Ada") == queue.next_row("Bo")


def test_a_picked_row_counts_only_once_the_draw_reaches_it(store):
    run, queue = queue_of(store)
    queue.add(7, 1, "Ada")
    assert queue.estimate() is None
    while (position := queue.next_row("Bo")) is not None:
        queue.add(position, VALUES[position], "Bo")
    assert queue.estimate().labels == 30
    assert (
        run_sync(examine(run, Questions(), store)).metrics["grounded"].corrected == queue.estimate()
    )


@pytest.mark.parametrize(
    "label", [(99, 1, "Ada"), (0, float("nan"), "Ada"), (0, 1, " "), (0, 1, "\0")]
)
def test_bad_labels_are_refused(store, label):
    with pytest.raises(InputError):
        queue_of(store)[1].add(*label)
