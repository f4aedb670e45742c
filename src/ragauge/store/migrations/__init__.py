"""Bringing a store up to this release's schema. `versions/NNNN_name.py` run in order."""

import sqlite3
import threading
import time
from pathlib import Path
from typing import TYPE_CHECKING

import sqlalchemy as sa

from ragauge.core.errors import StoreError

if TYPE_CHECKING:
    from ragauge.store.database import Store

FOLDER = Path(__file__).parent
VERSION_TABLE = "ragauge_schema"
POSTGRES_LOCK = 0x7261676175
_ONE_AT_A_TIME = threading.Lock()  # Alembic keeps its context in globals


def upgrade(store: "Store") -> None:
    revisions = sorted(path.name[:4] for path in (FOLDER / "versions").glob("[0-9]*.py"))
    with store.read() as connection:
        current = _revision(connection)
        if current is None and not store.is_postgres:
            _use_write_ahead_log(connection)
    if current == revisions[-1]:
        return
    if current is not None and current not in revisions:
        raise StoreError(
            f"The store at {store.label} was written by a newer ragauge (schema {current}), and "
            "is left as it is. Upgrade with: pip install --upgrade ragauge"
        )

    from alembic import command  # slow to import, and seldom needed
    from alembic.config import Config

    config = Config()
    config.set_main_option("script_location", str(FOLDER).replace("%", "%%"))
    with _ONE_AT_A_TIME, store.write() as connection:
        if store.is_postgres:
            connection.execute(sa.select(sa.func.pg_advisory_xact_lock(POSTGRES_LOCK)))
        config.attributes["connection"] = connection
        command.upgrade(config, "head")


def _revision(connection: sa.Connection) -> str | None:
    if not sa.inspect(connection).has_table(VERSION_TABLE):
        return None
    return connection.scalar(sa.text(f"SELECT version_num FROM {VERSION_TABLE}"))  # type: ignore[no-any-return]


def _use_write_ahead_log(connection: sa.Connection) -> None:
    # SQLite does not wait for the lock on this statement, and two new processes may race.
    for attempts_left in reversed(range(100)):
        try:
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")
            return
        except sa.exc.OperationalError as error:
            if (
                getattr(error.orig, "sqlite_errorcode", 0) != sqlite3.SQLITE_BUSY
                or not attempts_left
            ):
                raise
            time.sleep(0.05)
