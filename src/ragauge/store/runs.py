"""Runs and their rows."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import msgspec
import sqlalchemy as sa

from ragauge.core.results import Outcome, Result, RunInfo, RunStatus
from ragauge.store.database import Store
from ragauge.store.schema import metadata

PAGE_ROWS = 1000
FACET_LENGTH = 80


def _row_table(name: str, *columns: sa.Column[Any]) -> sa.Table:
    return sa.Table(
        name,
        metadata,
        sa.Column("run", sa.Integer, primary_key=True),
        *(column for column in columns if column.primary_key),
        sa.Column("position", sa.Integer, primary_key=True),
        *(column for column in columns if not column.primary_key),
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
run_rows = _row_table("run_rows", sa.Column("result", sa.Text, nullable=False))
# Outlines and scores repeat a little of each row, so that filters and sorts never read whole rows.
run_outlines = _row_table(
    "run_outlines",
    sa.Column("sample_id", sa.Text, nullable=False),
    sa.Column("cause", sa.Text),
    sa.Column("question", sa.Text, nullable=False),
    sa.Column("facets", sa.Text, nullable=False),
)
run_scores = _row_table(
    "run_scores",
    sa.Column("metric", sa.Text, primary_key=True),
    sa.Column("status", sa.Text, nullable=False),
    sa.Column("value", sa.Double),
)
target_answers = _row_table("target_answers", sa.Column("result", sa.Text, nullable=False))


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
        rows, outlines, scores = [], [], []
        for position, result in enumerate(results, first_position):
            sample = result.sample
            rows.append((key, position, _json(result.to_record())))
            question = _storable(sample.question or "")
            facets = _json(_facets(result))
            outlines.append((key, position, _storable(sample.id), result.cause, question, facets))
            scores += [
                (key, name, position, s.status, s.value) for name, s in result.scores.items()
            ]
        with self.store.write(survive_power_loss=False) as connection:
            for table, values in ((run_rows, rows), (run_outlines, outlines), (run_scores, scores)):
                self._insert_many(connection, table, values)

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
        """Every row, in input order, a page in memory at a time."""
        after = -1
        query = sa.select(run_rows.c.position, run_rows.c.result).where(run_rows.c.run == key)
        while True:
            page = query.where(run_rows.c.position > after).order_by(run_rows.c.position)
            with self.store.read() as connection:
                rows = connection.execute(page.limit(PAGE_ROWS)).all()
            if not rows:
                return
            yield from (_result(row.result) for row in rows)
            after = rows[-1].position

    def results_at(self, key: int, positions: Iterable[int]) -> dict[int, Result]:
        return self._at(run_rows, key, positions)

    def keep_answer(self, key: int, position: int, answered: Result) -> None:
        """Write down a target's answer before it is judged."""
        row = {"run": key, "position": position, "result": _json(answered.to_record())}
        with self.store.write(survive_power_loss=False) as connection:
            connection.execute(target_answers.insert(), row)

    def kept_answer(self, key: int, position: int) -> Result | None:
        return self._at(target_answers, key, [position]).get(position)

    def carry_answers(self, old_key: int, new_key: int) -> None:
        """Give a resumed run the answers that an earlier attempt got."""
        kept = sa.select(sa.literal(new_key), target_answers.c.position, target_answers.c.result)
        copy = target_answers.insert().from_select(
            ["run", "position", "result"], kept.where(target_answers.c.run == old_key)
        )
        with self.store.write() as connection:
            connection.execute(copy)

    def _at(self, table: sa.Table, key: int, positions: Iterable[int]) -> dict[int, Result]:
        query = sa.select(table).where(table.c.run == key, table.c.position.in_(list(positions)))
        with self.store.read() as connection:
            return {row.position: _result(row.result) for row in connection.execute(query)}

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

    def _insert_many(self, connection: sa.Connection, table: sa.Table, rows: list[Any]) -> None:
        # Tuples straight to the driver are several times faster than SQLAlchemy's dicts.
        marks = ", ".join(["%s" if self.store.is_postgres else "?"] * len(table.c))
        names = ", ".join(f'"{column.name}"' for column in table.c)
        if rows:
            connection.exec_driver_sql(f"INSERT INTO {table.name} ({names}) VALUES ({marks})", rows)


def _facets(result: Result) -> dict[str, str]:
    """The short, plain values of a row, by which a run can be sliced."""
    sample = result.sample
    own = {"group": sample.group, "review": sample.review, "answerable": sample.answerable}
    return {
        name: _storable(text)
        for name, value in {**sample.metadata, **own}.items()
        if isinstance(value, str | int | float)
        and len(text := str(value).lower() if isinstance(value, bool) else str(value))
        <= FACET_LENGTH
    }


def _storable(text: str) -> str:
    return text.replace("\0", "")  # PostgreSQL refuses NUL; the whole row keeps it, escaped


def _json(value: Any) -> str:
    return msgspec.json.encode(value, enc_hook=str).decode()


def _result(text: str) -> Result:
    return Result.from_record(msgspec.json.decode(text))
