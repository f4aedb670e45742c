"""Opening the store: SQLite in a folder, or PostgreSQL."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import sqlalchemy as sa

from ragauge.core.errors import MissingExtra, StoreError
from ragauge.core.settings import load_settings
from ragauge.store.migrations import upgrade

DEFAULT_FOLDER = ".ragauge"
LOCK_WAIT_SECONDS = 30


class Store:
    """A database that threads and processes can share. Opening it brings its schema up to date."""

    def __init__(self, location: str | os.PathLike[str] | None = None) -> None:
        self.location = os.fspath(location or load_settings().option("store") or DEFAULT_FOLDER)
        self.is_postgres = self.location.startswith(("postgresql://", "postgres://"))
        if self.is_postgres:
            self.engine = _postgres_engine(self.location)
            self.label = self.engine.url.set(drivername="postgresql", query={}).render_as_string()
        elif "://" in self.location:
            raise StoreError("The store must be a folder or a postgresql:// URL.")
        else:
            self.label = self.location
            with self._explaining_errors():
                self.engine = _sqlite_engine(Path(self.location).expanduser().absolute())
        upgrade(self)

    @contextmanager
    def read(self) -> Iterator[sa.Connection]:
        with self._explaining_errors(), self.engine.connect() as connection:
            yield connection

    @contextmanager
    def write(self, *, survive_power_loss: bool = True) -> Iterator[sa.Connection]:
        """A transaction. Once committed it always survives a kill of the process."""
        with self.read() as connection:
            if not self.is_postgres:
                level = "FULL" if survive_power_loss else "NORMAL"
                connection.exec_driver_sql(f"PRAGMA synchronous = {level}")
                # Taking the lock first makes rival writers wait, where an upgrade would fail.
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection
            connection.commit()

    def insert(self, table: sa.Table) -> Any:
        """An INSERT that offers `on_conflict_do_nothing` and `on_conflict_do_update`."""
        if self.is_postgres:
            from sqlalchemy.dialects import postgresql

            return postgresql.insert(table)
        from sqlalchemy.dialects import sqlite

        return sqlite.insert(table)

    def close(self) -> None:
        self.engine.dispose()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @contextmanager
    def _explaining_errors(self) -> Iterator[None]:
        try:
            yield
        except (sa.exc.IntegrityError, sa.exc.ProgrammingError):
            raise
        except (sa.exc.DBAPIError, OSError) as error:
            cause = str(getattr(error, "orig", error)).strip().splitlines()[0]
            raise StoreError(
                f"The store at {self.label} cannot be used: {cause}. "
                "What it held is unchanged. RAGAUGE_STORE names another place."
            ) from error


def _postgres_engine(url: str) -> sa.Engine:
    try:
        address = sa.make_url(url).set(drivername="postgresql+psycopg")
        return sa.create_engine(address, pool_pre_ping=True, hide_parameters=True, max_overflow=20)
    except ImportError as error:
        raise MissingExtra("A PostgreSQL store", "postgres") from error
    except (ValueError, sa.exc.ArgumentError) as error:
        raise StoreError("The store's URL should read postgresql://USER@HOST:PORT/DB") from error


def _sqlite_engine(folder: Path) -> sa.Engine:
    if not folder.is_dir() or not any(folder.iterdir()):
        folder.mkdir(parents=True, exist_ok=True)
        (folder / ".gitignore").write_text("*\n")
    engine = sa.create_engine(
        sa.URL.create("sqlite", database=str(folder / "ragauge.db")),
        connect_args={"timeout": LOCK_WAIT_SECONDS, "isolation_level": None},
        hide_parameters=True,
        max_overflow=-1,
    )
    sa.event.listen(engine, "connect", lambda link, _: link.execute("PRAGMA foreign_keys = ON"))
    return engine
