"""The one reader: every command and call gets its samples from `open_data`."""

import os
from collections.abc import Iterator, Mapping
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ragauge.core.errors import InputError
from ragauge.core.sample import Sample
from ragauge.datasets import formats
from ragauge.datasets.columns import Columns
from ragauge.datasets.data import Data
from ragauge.datasets.formats.memory import rows_in_memory
from ragauge.datasets.formats.source import Source
from ragauge.datasets.rows import Fields, RowReader, fields_of
from ragauge.datasets.values import CellError, quoted

if TYPE_CHECKING:
    from ragauge.store.database import Store

__all__ = ["Data", "open_data"]

LOOK_AHEAD = 20
_MOST_NOTES = 5
_ABOUT_A_ROW = {"id", "group", "metadata"}


def open_data(
    source: Any,
    *,
    columns: Mapping[str, str] | None = None,
    limit: int | None = None,
    store: "Store | None" = None,
    keep_rejected: bool = False,
) -> Data:
    """Read and check every row, or the first `limit`, before any work starts.

    `source` is a file's path, a stored dataset's `name` or `name@3`, a DataFrame, a Hugging Face
    dataset, a dict of columns, or any iterable of dicts or `Sample`s.
    """
    if isinstance(source, Data):
        return source
    naming = Columns(columns)
    if not isinstance(source, str | os.PathLike):
        found = rows_in_memory(source, naming)
    elif _names_a_file(path := Path(source).expanduser()):
        found = formats.read(path, naming)
    else:
        from ragauge.datasets.versions import Datasets  # only now is the database needed
        from ragauge.store.database import Store

        if columns:
            raise InputError(f"--column is for files, and there is none named {quoted(source)}.")
        return Datasets(store or Store()).open(
            str(source), limit=limit, keep_rejected=keep_rejected
        )

    reader = RowReader(naming, table=found.is_table)
    rows = _read_rows(found, reader)
    data = Data(
        found.name,
        rows,
        limit=limit,
        fill_blanks=not found.has_samples,
        keep_rejected=keep_rejected,
    )
    try:
        reader.check_chosen_columns()
    except InputError as error:
        raise InputError(f"{found.name}: {error}") from None
    data.notes[:0] = [*([] if found.has_samples else reader.notes()), *found.notes[:_MOST_NOTES]]
    return data


def _names_a_file(path: Path) -> bool:
    is_file = os.path.exists(path) and not os.path.isdir(path)
    return is_file or path.suffix.lower() in formats.READABLE or len(path.parts) != 1


def _read_rows(source: Source, reader: RowReader) -> Iterator[tuple[int, Fields]]:
    # The first row of JSON may lack the keys that tell what the others mean.
    head = list(islice(source.rows, LOOK_AHEAD))
    for number, row in head:
        if isinstance(row, Mapping):
            try:
                reader.columns.assign([str(key) for key in row])
            except InputError as error:
                raise InputError(f"{source.name}, row {number}: {error}") from None
    for number, row in chain(head, source.rows):
        try:
            if type(row) is dict or isinstance(row, Mapping):
                fields = reader.read(row)
            elif isinstance(row, Sample):
                fields = fields_of(row)
            else:
                raise InputError(f'{quoted(row)} is not a record such as {{"question": "…"}}.')
        except (InputError, CellError) as error:
            raise InputError(f"{source.name}, row {number}: {error}") from None
        if source.is_table and fields and _is_aside(fields, row, reader):
            source.notes.append(f"Row {number} was left out: it has nothing to score.")
        elif fields:
            yield number, fields


def _is_aside(fields: Fields, row: Mapping[Any, Any], reader: RowReader) -> bool:
    """Whether it is a table's line of totals or units: it lacks the question, and all else."""
    return fields.keys() <= _ABOUT_A_ROW and any(
        step.name == "question" for step in reader.plan(row).fields
    )
