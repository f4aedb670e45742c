"""Finding a run again: by its id, by its name, or in a results file."""

import os
from collections.abc import Iterable
from functools import partial
from itertools import islice
from pathlib import Path

from ragauge.core.errors import InputError
from ragauge.core.results import Result
from ragauge.core.settings import suggest
from ragauge.metrics.base import BatchMetric
from ragauge.metrics.rank import rank_metric
from ragauge.runs.run import Run
from ragauge.runs.summary import Summariser
from ragauge.store.database import Store
from ragauge.store.runs import PAGE_ROWS, RunRecords, StoredRun


def load_run(reference: str | os.PathLike[str] | Run, store: Store | None = None) -> Run:
    """A name gives the newest finished run of that name. A file needs no store."""
    if isinstance(reference, Run):
        return reference
    if os.path.isfile(reference):
        return _from_file(Path(reference))
    records = RunRecords(store or Store())
    if stored := records.find(str(reference)):
        return stored_run(records, stored)
    names = {run.info.name for run in records.newest(200) if run.status == "finished"}
    raise InputError(
        f'"{reference}" is neither a file nor the id or name of a finished run in '
        f"{records.store.label}.{suggest(str(reference), names)} `ragauge runs` lists them."
    )


def stored_run(records: RunRecords, stored: StoredRun) -> Run:
    return Run(
        stored.info,
        stored.outcome,
        partial(records.results, stored.key),
        partial(records.results_at, stored.key),
        stored.status,
        partial(records.encoded_results, stored.key),
    )


def _from_file(path: Path) -> Run:
    from ragauge.datasets.results import read_results

    info, results = read_results(path)
    capped = [found for name in info.metrics if isinstance(found := rank_metric(name), BatchMetric)]
    summariser = Summariser(info.metrics, capped)
    rows = iter(results)
    while batch := list(islice(rows, PAGE_ROWS)):
        summariser.add(batch)

    def results_at(positions: Iterable[int]) -> dict[int, Result]:
        wanted = set(positions)
        in_reach = islice(enumerate(results), max(wanted, default=-1) + 1)
        return {position: result for position, result in in_reach if position in wanted}

    return Run(info, summariser.outcome(), lambda: iter(results), results_at)
