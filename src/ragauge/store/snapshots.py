"""Every fetch of a feed, kept as it came. Snapshots are added and never changed."""

import hashlib
from datetime import UTC, datetime
from typing import NamedTuple

import sqlalchemy as sa

from ragauge.core.cache import digest
from ragauge.store.database import Store
from ragauge.store.schema import metadata

bodies = sa.Table(
    "feed_bodies",
    metadata,
    sa.Column("digest", sa.Text, primary_key=True),
    sa.Column("body", sa.LargeBinary, nullable=False),
)
fetches = sa.Table(
    "feed_fetches",
    metadata,
    sa.Column("key", sa.Integer, primary_key=True),
    # A hash of the URL, which may hold a token.
    sa.Column("feed", sa.Text, nullable=False, index=True),
    sa.Column("fetched", sa.Text, nullable=False),
    sa.Column("digest", sa.Text, sa.ForeignKey("feed_bodies.digest"), nullable=False),
)


class Snapshot(NamedTuple):
    digest: str
    fetched: datetime
    body: bytes


def add_snapshot(store: Store, url: str, body: bytes) -> Snapshot:
    snapshot = Snapshot(hashlib.sha256(body).hexdigest(), datetime.now(UTC), body)
    with store.write() as connection:
        connection.execute(
            store.insert(bodies).on_conflict_do_nothing(), {"digest": snapshot.digest, "body": body}
        )
        connection.execute(
            fetches.insert(),
            {
                "feed": digest(url),
                "fetched": snapshot.fetched.isoformat(),
                "digest": snapshot.digest,
            },
        )
    return snapshot


def last_snapshot(store: Store, url: str) -> Snapshot | None:
    query = (
        sa.select(fetches.c.digest, fetches.c.fetched, bodies.c.body)
        .join(bodies)
        .where(fetches.c.feed == digest(url))
        .order_by(fetches.c.key.desc())
        .limit(1)
    )
    with store.read() as connection:
        row = connection.execute(query).first()
    return Snapshot(row[0], datetime.fromisoformat(row[1]), bytes(row[2])) if row else None
