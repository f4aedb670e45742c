"""Writing many rows. Tuples straight to the driver are several times faster than dicts."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa


def upsert(connection: sa.Connection, table: sa.Table, rows: Sequence[tuple[Any, ...]]) -> None:
    """Insert or replace. Each row gives the table's first columns; any others are left alone."""
    if not rows:
        return
    columns = list(table.c)[: len(rows[0])]
    mark = "%s" if connection.dialect.name == "postgresql" else "?"
    names = ", ".join(f'"{column.name}"' for column in columns)
    keys = ", ".join(f'"{column.name}"' for column in table.primary_key)
    updates = ", ".join(f'"{c.name}" = excluded."{c.name}"' for c in columns if not c.primary_key)
    connection.exec_driver_sql(
        f"INSERT INTO {table.name} ({names}) VALUES ({', '.join([mark] * len(columns))}) "
        f"ON CONFLICT ({keys}) DO UPDATE SET {updates}",
        list(rows),
    )
