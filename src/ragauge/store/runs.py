"""Runs and their rows."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import msgspec
import sqlalchemy as sa

from ragauge.core.results import Outcome, Result, RunInfo, RunStatus
from ragauge.store.bulk import upsert
from ragauge.store.database import Store
from ragauge.store.run_columns import column_blocks, run_columns
from ragauge.store.schema import metadata

PAGE_ROWS = 1000


def _row_table(name: str, *more: sa.Column[Any]) -> sa.Table:
    return sa.Table(
        name,
        metadata,
        sa.Column("run", sa.Integer, primary_key=True),
        sa.Column("position", sa.Integer, primary_key=True),
        sa.Column("result", sa.Text, nullable=False),
        *more,
    )


runs = sa.Table(
    "runs",
    metadata,
    sa.Column("key", sa.Integer, primary_key=True),
    sa.Column("id", sa.Text, nullable=False, unique=True),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("status", sa.Text, nullable=False),
    sa.Column("fingerprint", sa.Text, nullable=False),
    sa.Column("info", sa.Text, nullable=False),
    sa.Column("outcome", sa.Text, nullable=False),
)
run_rows = _row_table("run_rows")
target_answers = _row_table("target_answers", sa.Column("failed", sa.Boolean, nullable=False))


class StoredRun(NamedTuple):
    key: int
    status: RunStatus
    info: RunInfo
    outcome: Outcome


class RunRecords:
    def __init__(self, store: Store) -> None:
        self.store = store

    def begin(self, info: RunInfo, fingerprint: str) -> int:
        """Record a new run and return its key. Runs of the same job share a `fingerprint`."""
        insert = runs.insert().values(
            id=info.id,
            name=info.name,
            status="running",
            fingerprint=fingerprint,
            info=_json(info),
            outcome=_json(Outcome()),
        )
        with self.store.write() as connection:
            return int(connection.execute(insert.returning(runs.c.key)).scalar_one())

    def end(self, key: int, status: RunStatus, info: RunInfo, outcome: Outcome) -> None:
        update = runs.update().values(status=status, info=_json(info), outcome=_json(outcome))
        with self.store.write() as connection:
            connection.execute(update.where(runs.c.key == key))

    def add_results(self, key: int, first_position: int, results: Sequence[Result]) -> None:
        numbered = enumerate(results, first_position)
        rows = [(key, position, _json(result.to_record())) for position, result in numbered]
        blocks = [(key, name, first_position, block) for name, block in column_blocks(results)]
        with self.store.write(survive_power_loss=False) as connection:
            upsert(connection, run_rows, rows)
            upsert(connection, run_columns, blocks)

    def newest(self, limit: int | None = None) -> list[StoredRun]:
        return self._select(sa.true(), limit)

    def find(self, reference: str) -> StoredRun | None:
        """The run with this id, or else the newest finished run with this name."""
        by_name = (runs.c.name == reference) & (runs.c.status == "finished")
        found = self._select(runs.c.id == reference, 1) or self._select(by_name, 1)
        return found[0] if found else None

    def last_attempt(self, fingerprint: str) -> StoredRun | None:
        return next(iter(self._select(runs.c.fingerprint == fingerprint, 1)), None)

    def results(self, key: int) -> Iterator[Result]:
        return map(_result, self.encoded_results(key))

    def encoded_results(self, key: int) -> Iterator[str]:
        return self._in_order(run_rows, key)

    def results_at(self, key: int, positions: Iterable[int]) -> dict[int, Result]:
        wanted = run_rows.c.position.in_(list(positions))
        with self.store.read() as connection:
            rows = connection.execute(sa.select(run_rows).where(run_rows.c.run == key, wanted))
            return {row.position: _result(row.result) for row in rows}

    def keep_answer(self, key: int, position: int, answered: Result) -> None:
        """Write down a target's answer before it is judged."""
        row = {"run": key, "position": position, "result": _json(answered.to_record())}
        failed = bool(answered.target_call and answered.target_call.error)
        with self.store.write(survive_power_loss=False) as connection:
            connection.execute(target_answers.insert(), {**row, "failed": failed})

    def answered_positions(self, key: int) -> set[int]:
        query = sa.select(target_answers.c.position).where(target_answers.c.run == key)
        with self.store.read() as connection:
            return set(connection.scalars(query))

    def answers(self, key: int) -> Iterator[Result]:
        return map(_result, self._in_order(target_answers, key))

    def carry_answers(self, old_key: int, new_key: int) -> None:
        """Give a resumed run the answers that an earlier attempt got."""
        column = target_answers.c
        kept = sa.select(sa.literal(new_key), column.position, column.result, column.failed)
        good = kept.where(column.run == old_key, ~column.failed)
        with self.store.write() as connection:
            connection.execute(target_answers.insert().from_select(list(column), good))

    def _in_order(self, table: sa.Table, key: int) -> Iterator[str]:
        """Every row, in input order, a page in memory at a time."""
        after = -1
        query = sa.select(table.c.position, table.c.result).where(table.c.run == key)
        while True:
            page = query.where(table.c.position > after).order_by(table.c.position)
            with self.store.read() as connection:
                rows = connection.execute(page.limit(PAGE_ROWS)).all()
            if not rows:
                return
            yield from (row.result for row in rows)
            after = rows[-1].position

    def _select(self, condition: sa.ColumnElement[bool], limit: int | None) -> list[StoredRun]:
        query = sa.select(runs).where(condition).order_by(runs.c.key.desc()).limit(limit)
        with self.store.read() as connection:
            return [
                StoredRun(
                    row.key,
                    row.status,
                    msgspec.json.decode(row.info, type=RunInfo),
                    msgspec.json.decode(row.outcome, type=Outcome),
                )
                for row in connection.execute(query)
            ]


def _json(value: Any) -> str:
    return msgspec.json.encode(value, enc_hook=str).decode()


def _result(text: str) -> Result:
    return Result.from_record(msgspec.json.decode(text))
