"""Rows that are already in Python: records, columns, DataFrames and Hugging Face datasets."""

from collections.abc import Iterable, Iterator, Mapping, Sized
from itertools import chain, islice
from typing import Any

from ragauge.core.errors import InputError
from ragauge.core.sample import Sample
from ragauge.datasets.columns import Columns
from ragauge.datasets.formats.grid import column_names
from ragauge.datasets.formats.source import Source
from ragauge.datasets.values import quoted

WRAPPER_DEPTH = 3


def rows_in_memory(source: Any, columns: Columns) -> Source:
    if hasattr(source, "itertuples"):
        return Source("DataFrame", enumerate(_frame_rows(source, columns), 1), is_table=True)
    if hasattr(source, "iter_rows"):  # Polars
        return Source("DataFrame", enumerate(source.iter_rows(named=True), 1), is_table=True)
    if isinstance(source, Mapping):
        source = records_in(source, "data", columns)
    elif isinstance(source, Sample):
        source = [source]
    elif not isinstance(source, Iterable):
        raise InputError(
            f"Data is a path, a list of dicts, a DataFrame or a dataset, not {type(source)}."
        )
    rows = map(_as_record, source)
    head = list(islice(rows, 1))
    has_samples = any(isinstance(row, Sample) for row in head)
    return Source("data", enumerate(chain(head, rows), 1), has_samples=has_samples)


def records_in(document: Mapping[Any, Any], name: str, columns: Columns) -> Iterable[Any]:
    """The rows of an object: its columns, the list that it wraps, or itself."""
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        return _zipped(name, document["columns"], document["data"])  # pandas's "split"
    known = columns.assign([str(key) for key in document])
    if known and all(_is_list(value) for value in document.values()):
        if len({len(value) for value in document.values()}) > 1:
            lengths = ", ".join(f"{quoted(key)} has {len(v)}" for key, v in document.items())
            raise InputError(f"{name}: the columns differ in length: {lengths}.")
        return _zipped(name, list(document), zip(*document.values(), strict=True))
    if all(isinstance(value, Mapping) for value in document.values()):
        if known:  # pandas's default: {column: {index: cell}}
            index = dict.fromkeys(chain.from_iterable(document.values()))
            return ({key: cells.get(row) for key, cells in document.items()} for row in index)
        if document and all(_is_row(value, columns) for value in document.values()):
            return ({"id": key, **row} for key, row in document.items())
    if known.keys() - {"id", "group"}:
        return [document]
    wrapped = dict(_wrapped_lists(document, columns, WRAPPER_DEPTH))
    if len(wrapped) > 1:
        raise InputError(
            f"{name} holds several lists of rows: {', '.join(map(quoted, wrapped))}. "
            "Give one of them."
        )
    return next(iter(wrapped.values()), [document])


def _wrapped_lists(
    document: Mapping[Any, Any], columns: Columns, depth: int
) -> Iterator[tuple[str, Any]]:
    for key, value in document.items():
        if isinstance(value, Mapping):
            if depth > 1:
                yield from _wrapped_lists(value, columns, depth - 1)
        elif _is_list(value) and any(_is_row(row, columns) for row in islice(value, 5)):
            yield str(key), value


def _is_list(value: Any) -> bool:
    is_sequence = isinstance(value, Sized) and isinstance(value, Iterable)
    return is_sequence and not isinstance(value, str | bytes | Mapping)


def _is_row(value: Any, columns: Columns) -> bool:
    names = map(str, value) if isinstance(value, Mapping) else ()
    return any(columns.knows(name) and name != "id" for name in names)


def _zipped(name: str, header: list[Any], rows: Iterable[Any]) -> Iterator[dict[Any, Any]]:
    for number, row in enumerate(rows, 1):
        if not _is_list(row) or len(row) != len(header):
            raise InputError(f"{name}, row {number}: it should be a list of {len(header)} cells.")
        yield dict(zip(map(str, header), row, strict=True))


def _frame_rows(frame: Any, columns: Columns) -> Iterator[dict[Any, Any]]:
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index()
    header = column_names("DataFrame", list(frame.columns), columns)
    return _zipped("DataFrame", header, frame.itertuples(index=False, name=None))


def _as_record(row: Any) -> Any:
    """Ragas's samples and DeepEval's test cases are objects with the names that we read."""
    if isinstance(row, dict | Sample | Mapping) or not hasattr(row, "__dict__"):
        return row
    return {name: value for name, value in vars(row).items() if not name.startswith("_")}
