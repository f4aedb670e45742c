"""Sending a run to an outside platform: a trace for each row, and its scores on that trace."""

from collections.abc import Callable
from contextlib import closing
from itertools import islice
from typing import NamedTuple

from ragauge.integrations.platforms.destinations import Langfuse, LangSmith, Opik, Phoenix
from ragauge.integrations.platforms.rows import traced_rows
from ragauge.integrations.platforms.sending import Destination
from ragauge.integrations.platforms.weave import Weave
from ragauge.runs.run import Run
from ragauge.store.database import Store
from ragauge.tracing.platforms import Platform

BATCH_ROWS = 50
DESTINATIONS: dict[str, type[Destination]] = {
    kind.__name__: kind for kind in (Weave, Opik, Langfuse, LangSmith, Phoenix)
}


class Sent(NamedTuple):
    traces: int
    scores: int


def send_run(
    run: Run, platform: Platform, store: Store, advance: Callable[[int], None] = lambda rows: None
) -> Sent:
    """Ids come from the run's, so a platform that has a trace already can tell."""
    rows, traces, scores = traced_rows(run, store), 0, 0
    with closing(DESTINATIONS[platform.title](platform, run)) as destination:
        while batch := list(islice(rows, BATCH_ROWS)):
            destination.send_traces(batch)
            destination.send_scores(batch)
            traces += len(batch)
            scores += sum(len(row.scored) for row in batch)
            advance(len(batch))
        destination.finish()
    return Sent(traces, scores)
