"""Spans, traces, online scores, feedback and alerts."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def _key(name: str, kind: Any = sa.Text) -> sa.Column[Any]:
    return sa.Column(name, kind, primary_key=True, autoincrement=False)


def _field(name: str, kind: Any = sa.Text) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False)


def upgrade() -> None:
    op.create_table("spans", _key("trace_id"), _key("span_id"), _field("body"))
    op.create_table("traces", _key("trace_id"), _field("summary"))
    op.create_table("trace_results", _key("trace_id"), _field("body"))
    op.create_table(
        "trace_index",
        _key("started", sa.Double),
        _key("trace_id"),
        *(_field(name) for name in ("project", "model", "version", "session")),
        _field("seconds", sa.Double),
        _field("flags", sa.Integer),
        _field("text"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "trace_scores",
        _key("metric"),
        _key("started", sa.Double),
        _key("trace_id"),
        _field("value", sa.Double),
        sqlite_with_rowid=False,
    )
    op.create_table("feedback", _key("trace_id"), _key("id"), _field("body"))
    op.create_table(
        "rollups",
        _key("grain", sa.BigInteger),
        _key("start", sa.BigInteger),
        *(_key(name) for name in ("project", "model", "version")),
        _field("sums"),
        _field("bins"),
    )
    op.create_table(
        "scoring_queue",
        _key("trace_id"),
        _field("due", sa.Double),
        _field("unsettled", sa.Boolean),
        _field("spans", sa.Integer),
        _field("lot", sa.Double),
        sa.Column("lease", sa.Text),
        sa.Column("leased_until", sa.Double),
        sa.Column("attempts", sa.Integer),
        sqlite_with_rowid=False,
    )
    op.create_index("scoring_queue_due", "scoring_queue", ["unsettled", "due"])
    op.create_index(
        "scoring_queue_lease",
        "scoring_queue",
        ["leased_until"],
        sqlite_where=sa.text("leased_until IS NOT NULL"),
        postgresql_where=sa.text("leased_until IS NOT NULL"),
    )
    op.create_table(
        "scoring_days",
        _key("day", sa.Integer),
        _field("traces", sa.Integer),
        _field("cost", sa.Double),
        _field("last_scored", sa.Double),
    )
    op.create_table("alert_states", _key("rule"), _key("project"), _field("body"))
    op.create_table("alert_pins", _key("rule"), _key("project"), _field("value", sa.Double))
    op.create_table("alert_events", sa.Column("key", sa.Integer, primary_key=True), _field("body"))
    op.create_table(
        "alert_deliveries",
        _key("event", sa.Integer),
        _key("target"),
        _field("status"),
        _field("attempts", sa.Integer),
        _field("due", sa.Double),
        sa.Column("error", sa.Text),
    )
