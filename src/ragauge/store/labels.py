"""People's labels of a run's rows, and the rows drawn at random for them to label."""

import time
from collections.abc import Iterable
from typing import Any, NamedTuple

import sqlalchemy as sa

from ragauge.store.database import Store
from ragauge.store.runs import runs
from ragauge.store.schema import metadata

HOLD_SECONDS = 600


def _table(name: str, *more: sa.Column[Any]) -> sa.Table:
    return sa.Table(
        name,
        metadata,
        sa.Column("run", sa.Integer, primary_key=True),
        sa.Column("metric", sa.Text, primary_key=True),
        sa.Column("position", sa.Integer, primary_key=True),
        *more,
        sa.Column("time", sa.Double, nullable=False),
    )


labels = _table(
    "labels",
    sa.Column("reviewer", sa.Text, primary_key=True),
    sa.Column("value", sa.Double, nullable=False),
)
draws = _table("label_draws", sa.Column("reviewer", sa.Text, nullable=False))


class Label(NamedTuple):
    """`value` runs from 0 (no) to 1 (yes). `random`: the queue drew the row; nobody picked it."""

    metric: str
    position: int
    value: float
    reviewer: str
    time: float
    random: bool


class LabelRecords:
    """The labels of the run with this key."""

    def __init__(self, store: Store, run: int) -> None:
        self.store, self.run = store, run

    def all(self, metric: str | None = None) -> list[Label]:
        """Oldest first."""
        same_row = [draws.c[key] == labels.c[key] for key in ("run", "metric", "position")]
        columns: list[sa.ColumnElement[Any]] = [labels.c[name] for name in Label._fields[:-1]]
        columns.append(draws.c.position.is_not(None))
        query = (
            sa.select(*columns)
            .select_from(labels.outerjoin(draws, sa.and_(*same_row)))
            .where(labels.c.run == self.run if metric is None else self._of(labels, metric))
        )
        with self.store.read() as connection:
            return [Label(*row) for row in connection.execute(query.order_by(labels.c.time))]

    def add(self, metric: str, position: int, value: float, reviewer: str) -> None:
        """Takes the place of this reviewer's earlier label of the row, and of nobody else's."""
        with self.store.write() as connection:
            self._put(connection, labels, metric, position, reviewer=reviewer, value=value)

    def undo(self, metric: str, reviewer: str) -> int | None:
        """Take back the reviewer's last label. Returns its position."""
        own = self._of(labels, metric) & (labels.c.reviewer == reviewer)
        last = sa.select(labels.c.position).where(own).order_by(labels.c.time.desc()).limit(1)
        delete = labels.delete().where(own, labels.c.position == last.scalar_subquery())
        with self.store.write() as connection:
            position: int | None = connection.scalar(delete.returning(labels.c.position))
        return position

    def draw(self, metric: str, order: Iterable[int], reviewer: str) -> int | None:
        """The first position in `order` that has no label and is not held for someone else."""
        with self.store.write() as connection:
            # Locking the run makes PostgreSQL deal to one reviewer at a time, as SQLite does.
            connection.execute(
                sa.select(runs.c.key).where(runs.c.key == self.run).with_for_update()
            )
            done = set(
                connection.scalars(sa.select(labels.c.position).where(self._of(labels, metric)))
            )
            earlier = connection.execute(sa.select(draws).where(self._of(draws, metric)))
            drawn = {row.position: row for row in earlier}
            for position in order:
                held = drawn.get(position)
                if held and (position in done or _is_held_against(reviewer, held)):
                    continue
                # A row that was labelled by choice joins the sample when the draw reaches it.
                self._put(connection, draws, metric, position, reviewer=reviewer)
                if position not in done:
                    return position
        return None

    def _of(self, table: sa.Table, metric: str) -> sa.ColumnElement[bool]:
        return (table.c.run == self.run) & (table.c.metric == metric)

    def _put(
        self, connection: sa.Connection, table: sa.Table, metric: str, position: int, **values: Any
    ) -> None:
        values["time"] = time.time()
        row = {"run": self.run, "metric": metric, "position": position, **values}
        insert = self.store.insert(table).values(row)
        connection.execute(
            insert.on_conflict_do_update(index_elements=table.primary_key, set_=values)
        )


def _is_held_against(reviewer: str, draw: sa.Row[Any]) -> bool:
    return bool(draw.reviewer != reviewer and time.time() < draw.time + HOLD_SECONDS)
