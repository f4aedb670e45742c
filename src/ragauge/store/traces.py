"""Writing spans and feedback, and keeping each trace's summary true to them."""

import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import msgspec
import sqlalchemy as sa
from msgspec.structs import replace

from ragauge.core.cache import digest
from ragauge.store import trace_tables as tables
from ragauge.store.bulk import upsert
from ragauge.store.database import Store
from ragauge.store.rollups import RollupChanges
from ragauge.store.trace_records import FLAGS, Feedback, Span, TraceSummary
from ragauge.store.trace_tables import delete_keys, exclusive, rows_for, to_json

MAX_TRACE_SPANS = 10_000
SMALL_TRACE = 32
SETTLE_SECONDS = 1.0
"""How long a trace waits for stragglers before it is scored."""
ROOT_WAIT_SECONDS = 20.0
"""How long a quiet trace waits for its root before it is taken as it is."""

Summarize = Callable[[Sequence[Span]], TraceSummary]
Revision = tuple[TraceSummary | None, TraceSummary]
_SPAN = msgspec.json.Decoder(Span)
_SUMMARY = msgspec.json.Decoder(TraceSummary)
_NOT_FROM_SPANS = ("project", "online_scores", "skipped", "failed", "thumbs", "success")


class TraceRecords:
    def __init__(self, store: Store) -> None:
        self.store = store

    def add(
        self, spans: Sequence[Span], votes: Sequence[Feedback], summarize: Summarize
    ) -> list[Span]:
        """Store each span once, however often it is sent. Return those past a trace's limit."""
        arrived: dict[str, dict[str, Span]] = {}
        for span in spans:
            arrived.setdefault(span.trace_id, {}).setdefault(span.span_id, span)
        with exclusive(self.store) as connection:
            known = load_summaries(connection, list(arrived))
            _drop_stored(connection, arrived, list(known))
            refused, fresh = [], {}
            for trace_id, by_id in arrived.items():
                room = MAX_TRACE_SPANS - (known[trace_id].spans if trace_id in known else 0)
                new = list(by_id.values())
                refused += new[room:]
                if new[:room]:
                    fresh[trace_id] = new[:room]
            _store_spans(connection, fresh, known, summarize)
            _store_votes(connection, votes)
        return refused

    def add_feedback(self, given: Feedback) -> None:
        """It may come before its trace does."""
        with exclusive(self.store) as connection:
            _store_votes(connection, [given])

    def settle(self, now: float, summarize: Summarize, limit: int = 200) -> int:
        """Finish the summaries of traces that have gone quiet. Return how many there were."""
        queue = tables.scoring_queue
        quiet = sa.select(queue.c.trace_id).where(
            queue.c.unsettled == sa.true(), queue.c.due <= now
        )
        with self.store.read() as connection:
            if connection.scalar(quiet.limit(1)) is None:
                return 0
        with exclusive(self.store, survive_power_loss=False) as connection:
            ids = list(connection.scalars(quiet.limit(limit)))
            stored = _load_spans(connection, ids)
            revisions = [
                (old, replace(_carried(old, summarize(stored[trace_id])), complete=True))
                for trace_id, old in load_summaries(connection, ids).items()
            ]
            revise(connection, revisions)
            settled = queue.update().values(unsettled=False)
            connection.execute(settled.where(queue.c.trace_id.in_(ids)))
            unscored = [new for _, new in revisions if not new.is_scorable]
            delete_keys(connection, queue, [(new.trace_id,) for new in unscored])
        return len(ids)

    def summary(self, trace_id: str) -> TraceSummary | None:
        with self.store.read() as connection:
            return load_summaries(connection, [trace_id]).get(trace_id)

    def spans(self, trace_id: str) -> list[Span]:
        with self.store.read() as connection:
            return _load_spans(connection, [trace_id]).get(trace_id, [])

    def feedback(self, trace_id: str) -> list[Feedback]:
        with self.store.read() as connection:
            return _load_votes(connection, [trace_id])

    def delete_before(self, moment: float, limit: int = 500) -> int:
        """Delete some production traces that began earlier, and their text. Return how many."""
        index = tables.trace_index
        oldest = sa.select(index.c.trace_id).where(index.c.started < moment).limit(limit)
        with exclusive(self.store, survive_power_loss=False) as connection:
            old = list(load_summaries(connection, list(connection.scalars(oldest))).values())
            changes = RollupChanges()
            for trace in old:
                changes.expire(trace)
            changes.write(connection)
            _unlist(connection, old)
            owned = (tables.spans, tables.trace_results, tables.feedback, tables.scoring_queue)
            for table in (*owned, tables.traces):
                delete_keys(connection, table, [(trace.trace_id,) for trace in old])
        return len(old)


def load_summaries(connection: sa.Connection, ids: Sequence[str]) -> dict[str, TraceSummary]:
    rows = rows_for(connection, sa.select(tables.traces), tables.traces.c.trace_id, ids)
    return {row.trace_id: _SUMMARY.decode(row.summary) for row in rows}


def revise(connection: sa.Connection, revisions: Sequence[Revision]) -> None:
    """Put new summaries in the place of old ones, in the lists and the totals too."""
    before = [old for old, _ in revisions if old and old.run_id is None]
    after = [new for _, new in revisions if new.run_id is None]
    changes = RollupChanges()
    for sign, summaries in ((-1, before), (1, after)):
        for summary in summaries:
            changes.count(summary, sign)
    changes.write(connection)
    _unlist(connection, before)
    upsert(connection, tables.traces, [(new.trace_id, to_json(new)) for _, new in revisions])
    upsert(connection, tables.trace_index, [_index_row(trace) for trace in after])
    scores = [(name, t.started, t.trace_id, v) for t in after for name, v in t.scores.items()]
    upsert(connection, tables.trace_scores, scores)


def _drop_stored(
    connection: sa.Connection, arrived: dict[str, dict[str, Span]], known: list[str]
) -> None:
    spans = tables.spans
    query = sa.select(spans.c.trace_id, spans.c.span_id)
    span_ids = [span_id for trace_id in known for span_id in arrived[trace_id]]
    if len(known) == 1 and len(span_ids) < tables.IN_LIST_SIZE:  # a long trace, span by span
        query = query.where(spans.c.span_id.in_(span_ids))
    for row in rows_for(connection, query, spans.c.trace_id, known):
        arrived[row.trace_id].pop(row.span_id, None)


def _store_spans(
    connection: sa.Connection,
    fresh: dict[str, list[Span]],
    known: dict[str, TraceSummary],
    summarize: Summarize,
) -> None:
    reread = [id_ for id_ in fresh if id_ in known and _worth_rereading(known[id_], fresh[id_])]
    stored = _load_spans(connection, reread)
    revisions: list[Revision] = []
    queued = []
    now = time.time()
    for trace_id, spans in fresh.items():
        old = known.get(trace_id)
        is_current = old is None or trace_id in stored
        if old and not is_current:
            new = replace(old, spans=old.spans + len(spans))
        else:
            new = _carried(old, summarize([*stored.get(trace_id, ()), *spans]))
        unsettled = not (is_current and new.complete)
        if unsettled or new.is_scorable:
            wait = SETTLE_SECONDS if new.complete else ROOT_WAIT_SECONDS
            queued.append((trace_id, now + wait, unsettled, new.spans, _lot(trace_id)))
        revisions.append((old, new))

    rows = [(s.trace_id, s.span_id, to_json(s)) for spans in fresh.values() for s in spans]
    upsert(connection, tables.spans, rows)
    first_seen = {new.trace_id: new for old, new in revisions if old is None}
    _apply_votes(first_seen, _load_votes(connection, list(first_seen)))
    revise(connection, revisions)
    upsert(connection, tables.scoring_queue, queued)


def _worth_rereading(old: TraceSummary, spans: list[Span]) -> bool:
    """A long trace is read again only as it doubles or ends, which keeps intake linear."""
    total = old.spans + len(spans)
    ends = any(span.parent_id is None for span in spans)
    return total <= SMALL_TRACE or total.bit_length() > old.spans.bit_length() or ends


def _carried(old: TraceSummary | None, new: TraceSummary) -> TraceSummary:
    if old is None:
        return new
    kept = {name: getattr(old, name) for name in _NOT_FROM_SPANS}
    return replace(new, complete=old.complete or new.complete, **kept)


def _lot(trace_id: str) -> float:
    """From 0 to 1, and the same on every server. Traces below the scored share are scored."""
    return int(digest(trace_id)[:8], 16) / 2**32


def _store_votes(connection: sa.Connection, votes: Sequence[Feedback]) -> None:
    if not votes:
        return
    upsert(connection, tables.feedback, [(vote.trace_id, vote.id, to_json(vote)) for vote in votes])
    before = load_summaries(connection, list({vote.trace_id for vote in votes}))
    after = {trace_id: replace(summary) for trace_id, summary in before.items()}
    _apply_votes(after, _load_votes(connection, list(after)))
    revise(connection, [(before[trace_id], new) for trace_id, new in after.items()])


def _apply_votes(summaries: dict[str, TraceSummary], votes: Iterable[Feedback]) -> None:
    for vote in votes:  # a user may think again, so the latest stands
        summary = summaries[vote.trace_id]
        summary.thumbs = vote.thumbs or summary.thumbs
        summary.success = summary.success if vote.success is None else vote.success


def _load_votes(connection: sa.Connection, ids: Sequence[str]) -> list[Feedback]:
    table = tables.feedback
    rows = rows_for(connection, sa.select(table.c.body), table.c.trace_id, ids)
    votes = [msgspec.json.decode(row.body, type=Feedback) for row in rows]
    return sorted(votes, key=lambda vote: vote.created)


def _load_spans(connection: sa.Connection, ids: Sequence[str]) -> dict[str, list[Span]]:
    found: dict[str, list[Span]] = {}
    for (body,) in rows_for(
        connection, sa.select(tables.spans.c.body), tables.spans.c.trace_id, ids
    ):
        span = _SPAN.decode(body)
        found.setdefault(span.trace_id, []).append(span)
    return found


def _unlist(connection: sa.Connection, old: Sequence[TraceSummary]) -> None:
    delete_keys(connection, tables.trace_index, [(t.started, t.trace_id) for t in old])
    scores = [(name, t.started, t.trace_id) for t in old for name in t.scores]
    delete_keys(connection, tables.trace_scores, scores)


def _index_row(trace: TraceSummary) -> tuple[Any, ...]:
    flags = sum(1 << bit for bit, is_set in enumerate(FLAGS.values()) if is_set(trace))
    text = f"{trace.name}\n{trace.question or ''}\n{trace.answer or ''}".casefold()
    labels = (trace.project, trace.model, trace.version, trace.session or "")
    return (trace.started, trace.trace_id, *labels, trace.seconds, flags, text.replace("\0", ""))
