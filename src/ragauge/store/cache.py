"""The judge cache, which is also the resume, the replay and the re-score."""

import sqlalchemy as sa

from ragauge.store.database import Store
from ragauge.store.schema import metadata

cache = sa.Table(
    "cache",
    metadata,
    sa.Column("key", sa.Text, primary_key=True),
    sa.Column("value", sa.LargeBinary, nullable=False),
)
_LOOK_UP = sa.select(cache.c.value).where(cache.c.key == sa.bindparam("key"))


class StoredCache:
    """A `Cache` in the store."""

    def __init__(self, store: Store) -> None:
        self._store = store
        insert = store.insert(cache)
        self._upsert = insert.on_conflict_do_update(
            index_elements=[cache.c.key], set_={"value": insert.excluded.value}
        )

    def get(self, key: str) -> str | None:
        with self._store.read() as connection:
            value = connection.scalar(_LOOK_UP, {"key": key})
        return None if value is None else bytes(value).decode()

    def put(self, key: str, value: str) -> None:
        with self._store.write(survive_power_loss=False) as connection:
            connection.execute(self._upsert, {"key": key, "value": value.encode()})
