"""Totals by five minutes, hour and day, kept in step with the traces that they count."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import msgspec
import sqlalchemy as sa

from ragauge.store.bulk import upsert
from ragauge.store.database import Store
from ragauge.store.totals import Moments, Segment, Totals
from ragauge.store.trace_records import TraceSummary
from ragauge.store.trace_tables import rollups, rows_for, to_json

FIVE_MINUTES, HOUR, DAY = GRAINS = (300, 3600, 86_400)
ALL_TIME = 2**40  # a grain so coarse that it has one bucket
_SUMS = msgspec.json.Decoder(dict[str, Moments])
_BINS = msgspec.json.Decoder(dict[str, dict[int, int]])


class RollupChanges:
    """What one transaction adds to the totals, and takes from them."""

    def __init__(self) -> None:
        self._changes: defaultdict[tuple[int, Segment], Totals] = defaultdict(Totals)

    def count(self, trace: TraceSummary, sign: int) -> None:
        self._of(trace).count_trace(trace, sign)

    def expire(self, trace: TraceSummary) -> None:
        """A deleted trace stays in the measures, so baselines and counters hold."""
        self._of(trace).observe("expired", trace.spans)

    def write(self, connection: sa.Connection) -> None:
        for grain in (*GRAINS, ALL_TIME):
            merged: defaultdict[tuple[int, Segment], Totals] = defaultdict(Totals)
            for (start, segment), change in self._changes.items():
                merged[start // grain * grain, segment].merge(change)
            query = sa.select(rollups).where(rollups.c.grain == grain)
            for row in rows_for(connection, query, rollups.c.start, list({s for s, _ in merged})):
                if (key := (row.start, Segment(row.project, row.model, row.version))) in merged:
                    merged[key].merge(Totals(_SUMS.decode(row.sums), _BINS.decode(row.bins)))
            rows = [
                (grain, start, *segment, to_json(totals.sums), to_json(totals.bins))
                for (start, segment), totals in merged.items()
            ]
            upsert(connection, rollups, rows)

    def _of(self, trace: TraceSummary) -> Totals:
        start = int(trace.started // FIVE_MINUTES * FIVE_MINUTES)
        return self._changes[start, Segment(trace.project, trace.model, trace.version)]


def read_rollups(
    store: Store,
    since: float | None = None,
    until: float | None = None,
    *,
    coarsest: int = ALL_TIME,
    percentiles: bool = True,
    **labels: str | None,
) -> Iterator[tuple[int, Segment, Totals]]:
    """The fewest buckets that cover a time, which is widened to whole five minutes.

    `labels` pick a project, model or version. Leaving out the percentiles is several times faster.
    """
    first = 0 if since is None else max(int(since // FIVE_MINUTES * FIVE_MINUTES), 0)
    last = ALL_TIME if until is None else int(-(-until // FIVE_MINUTES) * FIVE_MINUTES)
    grains = [grain for grain in (*GRAINS, ALL_TIME) if grain <= coarsest]
    columns: list[Any] = [column for column in rollups.c if percentiles or column.name != "bins"]
    query = sa.select(*columns).where(
        *(rollups.c[name] == value for name, value in labels.items() if value is not None)
    )
    for grain, start, end in _cover(first, last, grains):
        piece = (rollups.c.grain == grain, rollups.c.start >= start, rollups.c.start < end)
        with store.read() as connection:
            rows = connection.execute(query.where(*piece)).all()
        for _, bucket, project, model, version, sums, *bins in rows:
            totals = Totals(_SUMS.decode(sums), _BINS.decode(bins[0]) if bins else {})
            if totals.sums:
                yield bucket, Segment(project, model, version), totals


def _cover(start: int, end: int, grains: list[int]) -> Iterator[tuple[int, int, int]]:
    if start >= end:
        return
    *finer, grain = grains
    inner_start, inner_end = -(-start // grain) * grain, end // grain * grain
    if not finer:
        yield grain, start, end
    elif inner_start >= inner_end:
        yield from _cover(start, end, finer)
    else:
        yield from _cover(start, inner_start, finer)
        yield grain, inner_start, inner_end
        yield from _cover(inner_end, end, finer)
