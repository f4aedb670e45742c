"""The tables of production monitoring, and the one way to write to them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import msgspec
import sqlalchemy as sa

from ragauge.store.database import Store
from ragauge.store.schema import metadata

POSTGRES_LOCK = 0x7261676176
IN_LIST_SIZE = 900


def _key(name: str, kind: Any = sa.Text) -> sa.Column[Any]:
    return sa.Column(name, kind, primary_key=True, autoincrement=False)


def _field(name: str, kind: Any = sa.Text) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False)


spans = sa.Table("spans", metadata, _key("trace_id"), _key("span_id"), _field("body"))
traces = sa.Table("traces", metadata, _key("trace_id"), _field("summary"))
trace_results = sa.Table("trace_results", metadata, _key("trace_id"), _field("body"))
# These two repeat a little of each summary, in order of time, so that a filter reads little.
trace_index = sa.Table(
    "trace_index",
    metadata,
    _key("started", sa.Double),
    _key("trace_id"),
    *(_field(name) for name in ("project", "model", "version", "session")),
    _field("seconds", sa.Double),
    _field("flags", sa.Integer),
    _field("text"),
)
trace_scores = sa.Table(
    "trace_scores",
    metadata,
    _key("metric"),
    _key("started", sa.Double),
    _key("trace_id"),
    _field("value", sa.Double),
)
feedback = sa.Table("feedback", metadata, _key("trace_id"), _key("id"), _field("body"))
rollups = sa.Table(
    "rollups",
    metadata,
    _key("grain", sa.BigInteger),
    _key("start", sa.BigInteger),
    *(_key(name) for name in ("project", "model", "version")),
    _field("sums"),
    _field("bins"),
)
scoring_queue = sa.Table(
    "scoring_queue",
    metadata,
    _key("trace_id"),
    _field("due", sa.Double),
    _field("unsettled", sa.Boolean),
    _field("spans", sa.Integer),
    _field("lot", sa.Double),
    sa.Column("lease", sa.Text),
    sa.Column("leased_until", sa.Double),
    sa.Column("attempts", sa.Integer),
    sa.Index("scoring_queue_due", "unsettled", "due"),
    sa.Index("scoring_queue_lease", "leased_until"),
)
scoring_days = sa.Table(
    "scoring_days",
    metadata,
    _key("day", sa.Integer),
    _field("traces", sa.Integer),
    _field("cost", sa.Double),
    _field("last_scored", sa.Double),
)
alert_states = sa.Table("alert_states", metadata, _key("rule"), _key("project"), _field("body"))
alert_pins = sa.Table(
    "alert_pins", metadata, _key("rule"), _key("project"), _field("value", sa.Double)
)
alert_events = sa.Table(
    "alert_events", metadata, sa.Column("key", sa.Integer, primary_key=True), _field("body")
)
alert_deliveries = sa.Table(
    "alert_deliveries",
    metadata,
    _key("event", sa.Integer),
    _key("target"),
    _field("status"),
    _field("attempts", sa.Integer),
    _field("due", sa.Double),
    sa.Column("error", sa.Text),
)


@contextmanager
def exclusive(store: Store, *, survive_power_loss: bool = True) -> Iterator[sa.Connection]:
    """A transaction that no other writer of these tables overlaps, on any server."""
    with store.write(survive_power_loss=survive_power_loss) as connection:
        if store.is_postgres:
            connection.execute(sa.select(sa.func.pg_advisory_xact_lock(POSTGRES_LOCK)))
        yield connection


def delete_keys(connection: sa.Connection, table: sa.Table, keys: list[tuple[Any, ...]]) -> None:
    if keys:
        columns = list(table.primary_key)[: len(keys[0])]
        delete = table.delete().where(*(c == sa.bindparam(f"old_{c.name}") for c in columns))
        names = [f"old_{column.name}" for column in columns]
        connection.execute(delete, [dict(zip(names, key, strict=True)) for key in keys])


def rows_for(
    connection: sa.Connection, query: sa.Select[Any], column: sa.Column[Any], values: Sequence[Any]
) -> Iterator[sa.Row[Any]]:
    """The rows of `query` whose `column` has one of any number of values."""
    for start in range(0, len(values), IN_LIST_SIZE):
        some = values[start : start + IN_LIST_SIZE]
        yield from connection.execute(query.where(column.in_(some))).all()


def to_json(value: Any) -> str:
    return _ENCODER.encode(value).decode()


_ENCODER = msgspec.json.Encoder(enc_hook=str)
