"""Traces that wait to be scored. A lease gives each to one server, and outlives no crash."""

import math
import secrets
from typing import NamedTuple

import msgspec
import sqlalchemy as sa
from msgspec import Struct
from msgspec.structs import replace

from ragauge.core.findings import JudgeRecord
from ragauge.core.score import Score
from ragauge.store.bulk import upsert
from ragauge.store.database import Store
from ragauge.store.rollups import DAY
from ragauge.store.trace_tables import exclusive, scoring_days, to_json, trace_results
from ragauge.store.trace_tables import scoring_queue as queue
from ragauge.store.traces import load_summaries, revise

LEASE_SECONDS = 15.0
BACKLOG_SHARE = 0.5
"""Traces left over from earlier days may use only this much of a day's budget."""


class TraceResult(Struct, frozen=True, omit_defaults=True):
    """`digest` identifies the sample that was scored, so that a late span can be seen to matter."""

    scores: dict[str, Score]
    digest: str = ""
    judge: str | None = None
    cause: str | None = None
    judging: JudgeRecord | None = None


class Job(NamedTuple):
    trace_id: str
    spans: int
    attempts: int


class DayOfScoring(NamedTuple):
    traces: int = 0
    cost: float = 0.0
    last_scored: float = 0.0


class Budget(NamedTuple):
    """What may be judged in one UTC day, by all servers together."""

    dollars: float | None = None
    traces: int | None = None

    def room(self, spent: DayOfScoring, share: float = 1.0) -> float:
        """How many more traces fit. Until one has been priced, they go one at a time."""
        room = math.inf if self.traces is None else self.traces * share - spent.traces
        if self.dollars is not None and (left := self.dollars * share - spent.cost) <= 0:
            return 0
        if self.dollars is not None and (spent.cost or not spent.traces):
            room = min(room, left * spent.traces / spent.cost if spent.traces else 1)
        return room if room == math.inf else max(math.floor(room + 1e-9), 0)


class ScoringQueue:
    def __init__(self, store: Store, share: float = 1.0) -> None:
        self.store, self._owner = store, secrets.token_hex(8)
        self._sampled = queue.c.lot < share

    def claim(self, count: int, now: float, budget: Budget, due_by: float) -> list[Job]:
        """Lease the newest traces, so that a backlog never delays today's measures."""
        free = queue.c.leased_until.is_(None) | (queue.c.leased_until < now)
        ready = sa.select(queue.c.trace_id, queue.c.spans, queue.c.attempts).where(
            queue.c.unsettled == sa.false(), queue.c.due <= due_by, self._sampled, free
        )
        with self.store.read() as connection:
            has_work = connection.scalar(ready.limit(1)) and budget.room(_day(connection, now))
        if not has_work:
            return []
        with exclusive(self.store, survive_power_loss=False) as connection:
            spent = _day(connection, now)
            leased = sa.select(sa.func.count()).where(queue.c.leased_until >= now)
            under_way = connection.scalar(leased) or 0
            if budget.room(spent, BACKLOG_SHARE) < under_way + count:
                ready = ready.where(queue.c.due >= now // DAY * DAY)
            count = int(max(min(count, budget.room(spent) - under_way), 0))
            rows = connection.execute(ready.order_by(queue.c.due.desc()).limit(count)).all()
            lease = queue.update().values(
                lease=self._owner,
                leased_until=now + LEASE_SECONDS,
                attempts=sa.func.coalesce(queue.c.attempts, 0) + 1,
            )
            connection.execute(lease.where(queue.c.trace_id.in_([row.trace_id for row in rows])))
        return [Job(row.trace_id, row.spans, row.attempts or 0) for row in rows]

    def renew(self, now: float) -> None:
        self._update_own(leased_until=now + LEASE_SECONDS)

    def release(self) -> None:
        """Hand back this server's traces, unjudged and through no fault of theirs."""
        self._update_own(lease=None, leased_until=None, attempts=queue.c.attempts - 1)

    def finish(self, job: Job, result: TraceResult, now: float, spent: DayOfScoring) -> None:
        """Write the scores, and add `spent` to the day's account."""
        own = (queue.c.trace_id == job.trace_id) & (queue.c.lease == self._owner)
        with exclusive(self.store, survive_power_loss=False) as connection:
            day = _day(connection, now)
            last = max(day.last_scored, spent.last_scored)
            account = (int(now // DAY), day.traces + spent.traces, day.cost + spent.cost, last)
            upsert(connection, scoring_days, [account])
            if connection.scalar(sa.select(queue.c.trace_id).where(own)) is None:
                return  # deleted meanwhile, or the lease ran out and passed to another server
            old = load_summaries(connection, [job.trace_id])[job.trace_id]
            scores = result.scores.items()
            new = replace(
                old,
                online_scores={name: s.value for name, s in scores if s.value is not None},
                skipped=tuple(name for name, s in scores if s.status == "skipped"),
                failed=tuple(name for name, s in scores if s.status == "failed"),
            )
            revise(connection, [(old, new)])
            upsert(connection, trace_results, [(job.trace_id, to_json(result))])
            # A span that came during the judging leaves the trace in the queue.
            connection.execute(queue.delete().where(own, queue.c.spans == job.spans))
            freed = queue.update().values(lease=None, leased_until=None, attempts=0)
            connection.execute(freed.where(own))

    def drop_unsampled(self, now: float) -> None:
        passed_over = (queue.c.unsettled == sa.false(), queue.c.due <= now, ~self._sampled)
        with exclusive(self.store, survive_power_loss=False) as connection:
            connection.execute(queue.delete().where(*passed_over))

    def waiting(self, due_by: float = math.inf) -> int:
        count = sa.select(sa.func.count()).where(self._sampled)
        with self.store.read() as connection:
            query = count if due_by == math.inf else count.where(queue.c.due <= due_by)
            return connection.scalar(query) or 0

    def holds(self, trace_id: str) -> bool:
        query = sa.select(queue.c.trace_id).where(queue.c.trace_id == trace_id)
        with self.store.read() as connection:
            return connection.scalar(query) is not None

    def today(self, now: float) -> DayOfScoring:
        with self.store.read() as connection:
            return _day(connection, now)

    def last_scored(self) -> float:
        with self.store.read() as connection:
            return connection.scalar(sa.select(sa.func.max(scoring_days.c.last_scored))) or 0.0

    def result(self, trace_id: str) -> TraceResult | None:
        query = sa.select(trace_results.c.body).where(trace_results.c.trace_id == trace_id)
        with self.store.read() as connection:
            body = connection.scalar(query)
        return None if body is None else msgspec.json.decode(body, type=TraceResult)

    def _update_own(self, **values: object) -> None:
        own = (queue.c.leased_until > 0, queue.c.lease == self._owner)
        with self.store.read() as connection:
            if connection.scalar(sa.select(queue.c.trace_id).where(*own).limit(1)) is None:
                return
        with exclusive(self.store, survive_power_loss=False) as connection:
            connection.execute(queue.update().where(*own).values(values))


def _day(connection: sa.Connection, now: float) -> DayOfScoring:
    query = sa.select(scoring_days).where(scoring_days.c.day == int(now // DAY))
    row = connection.execute(query).first()
    return DayOfScoring(*row[1:]) if row else DayOfScoring()
