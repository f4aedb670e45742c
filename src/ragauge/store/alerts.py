"""Alerts' states, their history, and the notices that are still to be sent."""

from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple

import msgspec
import sqlalchemy as sa
from msgspec import Struct

from ragauge.store.bulk import upsert
from ragauge.store.database import Store
from ragauge.store.trace_tables import alert_deliveries as deliveries
from ragauge.store.trace_tables import (
    alert_events,
    alert_pins,
    alert_states,
    delete_keys,
    exclusive,
    to_json,
)

Status = Literal["ok", "firing", "warming_up", "cannot_fire"]
SENDING_SECONDS = 60


class AlertState(Struct, frozen=True, kw_only=True):
    """One rule on one project. `detail` is the sentence that explains the status."""

    rule: str
    project: str
    status: Status
    detail: str
    measure: str = ""
    value: float | None = None
    baseline: float | None = None
    pinned: bool = False
    since: float = 0.0
    causes: tuple[str, ...] = ()
    examples: tuple[str, ...] = ()
    """Trace ids."""


class AlertEvent(Struct, frozen=True):
    """`deliveries` says, for each destination, "sent", "pending" or why it failed."""

    kind: Literal["firing", "resolved", "test"]
    time: float
    alert: AlertState
    id: int = 0
    deliveries: dict[str, str] = {}


class Delivery(NamedTuple):
    event: AlertEvent
    target: str
    attempts: int


class AlertRecords:
    def __init__(self, store: Store) -> None:
        self.store = store

    def states(self) -> list[AlertState]:
        """Those that are firing come first."""
        with self.store.read() as connection:
            found = _states(connection).values()
        return sorted(found, key=lambda s: (s.status != "firing", s.project, s.rule))

    def update(self, states: Sequence[AlertState], now: float, targets: Collection[str]) -> None:
        """Replace every state. Of several servers, only the first to see a change reports it."""
        with exclusive(self.store) as connection:
            before = _states(connection)
            rows = []
            for state in states:
                old = before.pop((state.rule, state.project), None)
                since = old.since if old and old.status == state.status else now
                state = msgspec.structs.replace(state, since=since)
                rows.append((state.rule, state.project, to_json(state)))
                if (state.status == "firing") != (old is not None and old.status == "firing"):
                    event = AlertEvent(
                        "firing" if state.status == "firing" else "resolved", now, state
                    )
                    _add_event(connection, event, targets)
            upsert(connection, alert_states, rows)
            delete_keys(connection, alert_states, list(before))
            for old in before.values():
                if old.status == "firing":
                    ended = msgspec.structs.replace(old, status="ok", detail="The rule is off now.")
                    _add_event(connection, AlertEvent("resolved", now, ended), targets)

    def add_event(self, event: AlertEvent, targets: Collection[str]) -> int:
        with exclusive(self.store) as connection:
            return _add_event(connection, event, targets)

    def history(self, limit: int = 100) -> list[AlertEvent]:
        """The newest first."""
        newest = sa.select(alert_events).order_by(alert_events.c.key.desc()).limit(limit)
        with self.store.read() as connection:
            events = {row.key: _event(row.key, row.body) for row in connection.execute(newest)}
            sent = sa.select(deliveries).where(deliveries.c.event >= min(events, default=0))
            for row in connection.execute(sent):
                if row.event in events:
                    outcome = f"{row.status}: {row.error}" if row.error else row.status
                    events[row.event].deliveries[row.target] = outcome
        return list(events.values())

    def pins(self) -> dict[tuple[str, str], float]:
        with self.store.read() as connection:
            return {(r.rule, r.project): r.value for r in connection.execute(sa.select(alert_pins))}

    def pin(self, rule: str, project: str, value: float | None) -> None:
        """Fix a baseline, or with `None` let it follow the traffic again."""
        with exclusive(self.store) as connection:
            if value is None:
                delete_keys(connection, alert_pins, [(rule, project)])
            else:
                upsert(connection, alert_pins, [(rule, project, value)])

    def claim_delivery(self, target: str, now: float) -> Delivery | None:
        """A destination's oldest unsent notice, if it is due. So notices arrive in order."""
        oldest = (
            sa.select(deliveries, alert_events.c.body)
            .join(alert_events, alert_events.c.key == deliveries.c.event)
            .where(deliveries.c.target == target, deliveries.c.status == "pending")
            .order_by(deliveries.c.event)
            .limit(1)
        )
        with self.store.read() as connection:
            if (row := connection.execute(oldest).first()) is None or row.due > now:
                return None
        with exclusive(self.store) as connection:
            if connection.execute(oldest).first() != row:
                return None
            taken = (row.event, target, "pending", row.attempts + 1, now + SENDING_SECONDS)
            upsert(connection, deliveries, [taken])
        return Delivery(_event(row.event, row.body), target, row.attempts + 1)

    def end_delivery(self, delivery: Delivery, error: str | None, retry_at: float | None) -> None:
        status = "sent" if error is None else "failed" if retry_at is None else "pending"
        row = (delivery.event.id, delivery.target, status, delivery.attempts, retry_at or 0, error)
        with exclusive(self.store) as connection:
            upsert(connection, deliveries, [row])


def _states(connection: sa.Connection) -> dict[tuple[str, str], AlertState]:
    return {
        (row.rule, row.project): msgspec.json.decode(row.body, type=AlertState)
        for row in connection.execute(sa.select(alert_states))
    }


def _add_event(connection: sa.Connection, event: AlertEvent, targets: Collection[str]) -> int:
    insert = alert_events.insert().values(body=to_json(event)).returning(alert_events.c.key)
    key = int(connection.execute(insert).scalar_one())
    upsert(connection, deliveries, [(key, target, "pending", 0, event.time) for target in targets])
    return key


def _event(key: int, body: str) -> AlertEvent:
    return msgspec.structs.replace(msgspec.json.decode(body, type=AlertEvent), id=key)
