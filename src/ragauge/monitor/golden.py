"""Scheduled runs on a golden set, which are measures too."""

from collections.abc import Collection

from ragauge.store.database import Store
from ragauge.store.runs import RunRecords, StoredRun

RUNS_READ = 1000
MAX_NAMES = 20


def golden_runs(store: Store, names: Collection[str] = ()) -> dict[str, list[StoredRun]]:
    """Finished runs by name, the newest first. With no `names`, the names most lately used."""
    found: dict[str, list[StoredRun]] = {}
    for run in RunRecords(store).newest(RUNS_READ):
        name = run.info.name
        wanted = name in names if names else name in found or len(found) < MAX_NAMES
        if wanted and run.status == "finished":
            found.setdefault(name, []).append(run)
    return found
