"""Reading runs for the web app: a page of the list, and one run's columns."""

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray

from ragauge.store.database import Store
from ragauge.store.run_columns import END, FACET, SEARCH_TEXT, SKIPPED, run_columns
from ragauge.store.runs import RunRecords, StoredRun, run_rows, runs


class RunListing(RunRecords):
    def matching(self, text: str, before: int | None, limit: int) -> list[StoredRun]:
        """The newest runs below the key `before` whose name, data or parameters hold `text`."""
        older = runs.c.key < before if before else sa.true()
        return self._select(older & runs.c.info.icontains(text, autoescape=True), limit)


class Columns:
    """Each column has a value for every row that the run held when this was made."""

    def __init__(self, store: Store, key: int) -> None:
        self._store, self._key = store, key
        last = sa.select(sa.func.max(run_rows.c.position) + 1).where(run_rows.c.run == key)
        with store.read() as connection:
            self.rows: int = connection.scalar(last) or 0

    def facet_names(self) -> list[str]:
        query = sa.select(run_columns.c.name).where(run_columns.c.run == self._key).distinct()
        with self._store.read() as connection:
            names = connection.scalars(query).all()
        return sorted(name.removeprefix(FACET) for name in names if name.startswith(FACET))

    def numbers(self, name: str) -> NDArray[np.float64]:
        """A row with no number has `SKIPPED` or `FAILED`."""
        values = np.full(self.rows, SKIPPED)
        for first, block in self._blocks(name):
            part = np.frombuffer(block)
            values[first : first + len(part)] = part
        return values

    def texts(self, name: str) -> list[str]:
        values = [""] * self.rows
        for first, block in self._blocks(name):
            part = block.decode().split(END)[:-1]
            values[first : first + len(part)] = part
        return values

    def holding(self, search: str) -> NDArray[np.bool_]:
        """The rows that have every word somewhere in their id, question or answer."""
        words, end = search.casefold().encode(errors="replace").split(), END.encode()
        found = np.zeros(self.rows, dtype=np.bool_)
        for first, block in self._blocks(SEARCH_TEXT):
            if all(word in block for word in words):
                texts = block.split(end)[:-1]
                hits = [[word in text for text in texts] for word in words]
                found[first : first + len(texts)] = np.all(hits, axis=0)
        return found

    def _blocks(self, name: str) -> list[tuple[int, bytes]]:
        column = run_columns.c
        wanted = (column.run == self._key, column.name == name, column.position < self.rows)
        with self._store.read() as connection:
            rows = connection.execute(sa.select(column.position, column.block).where(*wanted))
            return [(first, block) for first, block in rows]
