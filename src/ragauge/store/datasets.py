"""Datasets. A row is kept once, under its hash, and a version is a list of hashes."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime

import sqlalchemy as sa
from msgspec import Struct

from ragauge.store.database import Store
from ragauge.store.schema import metadata

PAGE_ROWS = 1000
DIGEST_BYTES = 16

dataset_rows = sa.Table(
    "dataset_rows",
    metadata,
    sa.Column("digest", sa.Text, primary_key=True),
    sa.Column("fields", sa.Text, nullable=False),
)
dataset_versions = sa.Table(
    "dataset_versions",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("version", sa.Integer, primary_key=True),
    sa.Column("digest", sa.Text, nullable=False),
    sa.Column("rows", sa.Integer, nullable=False),
    sa.Column("created", sa.Double, nullable=False),
    sa.Column("note", sa.Text, nullable=False),
    sa.Column("members", sa.LargeBinary, nullable=False),
)
_columns = dataset_versions.c


class Version(Struct, frozen=True):
    """One state of a dataset, which never changes. `rows` counts rejected rows too."""

    name: str
    version: int
    digest: str
    rows: int
    created: datetime
    note: str

    @property
    def reference(self) -> str:
        return f"{self.name}@{self.version}"


class DatasetRecords:
    def __init__(self, store: Store) -> None:
        self.store = store

    def find(self, name: str, version: int | None = None) -> Version | None:
        """This version, or else the newest."""
        wanted = sa.true() if version is None else _columns.version == version
        return next(iter(self._select((_columns.name == name) & wanted, limit=1)), None)

    def versions(self, name: str) -> list[Version]:
        """The newest first."""
        return self._select(_columns.name == name)

    def newest(self) -> list[Version]:
        """Each dataset's newest version, by name."""
        tops = sa.select(_columns.name, sa.func.max(_columns.version)).group_by(_columns.name)
        return self._select(sa.tuple_(_columns.name, _columns.version).in_(tops))

    def rows(self, version: Version) -> Iterator[tuple[str, str]]:
        """Each row's digest and JSON, in order, a page in memory at a time."""
        this = (_columns.name == version.name) & (_columns.version == version.version)
        with self.store.read() as connection:
            members = connection.execute(sa.select(_columns.members).where(this)).scalar_one()
        for start in range(0, len(members), PAGE_ROWS * DIGEST_BYTES):
            page = members[start : start + PAGE_ROWS * DIGEST_BYTES].hex(" ", DIGEST_BYTES).split()
            query = sa.select(dataset_rows).where(dataset_rows.c.digest.in_(page))
            with self.store.read() as connection:
                found = {row.digest: row.fields for row in connection.execute(query)}
            yield from ((digest, found[digest]) for digest in page)

    def add(self, version: Version, members: Sequence[str], new_rows: Mapping[str, str]) -> bool:
        """Record the version. False where another writer has taken its number."""
        values = {name: getattr(version, name) for name in version.__struct_fields__}
        values |= {
            "created": version.created.timestamp(),
            "members": bytes.fromhex("".join(members)),
        }
        claim = self.store.insert(dataset_versions).values(values).on_conflict_do_nothing()
        # In one order, so that two writers cannot each wait for a row of the other's.
        rows = [{"digest": digest, "fields": new_rows[digest]} for digest in sorted(new_rows)]
        with self.store.write() as connection:
            if connection.execute(claim.returning(_columns.version)).first() is None:
                return False
            if rows:
                connection.execute(self.store.insert(dataset_rows).on_conflict_do_nothing(), rows)
        return True

    def _select(self, condition: sa.ColumnElement[bool], limit: int | None = None) -> list[Version]:
        query = sa.select(*(column for column in _columns if column.name != "members"))
        query = query.where(condition).order_by(_columns.name, _columns.version.desc()).limit(limit)
        with self.store.read() as connection:
            return [
                Version(name, number, digest, rows, datetime.fromtimestamp(created, UTC), note)
                for name, number, digest, rows, created, note in connection.execute(query)
            ]
