"""Parquet, through Arrow's Rust library."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any
from uuid import UUID

from arro3.core import DataType, Field, RecordBatch, RecordBatchReader, Schema
from arro3.io import read_json, read_parquet, write_parquet

from ragauge.core.errors import InputError
from ragauge.datasets.columns import Columns
from ragauge.datasets.formats import grid
from ragauge.datasets.formats.source import Source
from ragauge.datasets.spool import Spool
from ragauge.datasets.values import from_json, to_json

ROWS_AT_ONCE = 500
ROW_GROUP_SIZE = 8192
_LAST_BYTES = b"PAR1"
_EXTENSION, _JSON = "ARROW:extension:name", "arrow.json"
_KINDS = {str: "text", bool: "flag", int: "integer", float: "number"}
_TYPES = {
    "text": DataType.string(),
    "texts": DataType.list(DataType.string()),
    "flag": DataType.bool(),
    "integer": DataType.int64(),
    "number": DataType.float64(),
    "json": DataType.string(),
}


def read(path: Path, columns: Columns) -> Source:
    return Source(str(path), enumerate(_rows(path), 1), is_table=True)


def write(path: Path, records: Iterable[dict[str, Any]]) -> None:
    """A column has a plain type where its values share one, and holds JSON otherwise."""
    spool, seen = Spool(), dict[str, set[str | None]](id=set())
    for record in records:
        for name, value in record.items():
            seen.setdefault(name, set()).add(_kind_of(value))
        spool.append(record)
    kinds = {name: _common(seen[name]) for name in grid.in_column_order(seen)}
    schema = Schema([_field(name, kind) for name, kind in kinds.items()])
    encoded = {name for name, kind in kinds.items() if kind == "json"}

    def line(record: dict[str, Any]) -> bytes:
        given = (name for name in encoded if record.get(name) is not None)
        return to_json(record | {name: to_json(record[name]).decode() for name in given})

    def batches(lines: Iterator[bytes]) -> Iterator[RecordBatch]:
        while block := b"\n".join(islice(lines, ROWS_AT_ONCE)):
            yield from read_json(block, schema)

    table = RecordBatchReader.from_batches(schema, batches(map(line, spool)))
    with path.open("wb") as file:
        write_parquet(table, file, compression="zstd(3)", max_row_group_size=ROW_GROUP_SIZE)


def _field(name: str, kind: str) -> Field:
    marks = {_EXTENSION: _JSON, "ARROW:extension:metadata": ""} if kind == "json" else None
    return Field(name, _TYPES[kind], metadata=marks)


def _rows(path: Path) -> Iterator[dict[str, Any]]:
    with path.open("rb") as file:
        try:
            file.seek(max(path.stat().st_size - len(_LAST_BYTES), 0))
            if file.read() != _LAST_BYTES:
                raise ValueError("it is cut off, or in another format.")
            for batch in read_parquet(file, batch_size=ROWS_AT_ONCE):
                names = batch.column_names
                columns = (_values(batch, position) for position in range(len(names)))
                for cells in zip(*columns, strict=True):
                    yield dict(zip(names, cells, strict=True))
        except (KeyboardInterrupt, SystemExit, GeneratorExit):
            raise
        except BaseException as error:  # damage can make the library panic, which is no Exception
            cause = str(error).partition("\n")[0]
            raise InputError(f"{path} cannot be read as Parquet: {cause}") from error


def _values(batch: RecordBatch, position: int) -> list[Any]:
    field, values = batch.field(position), batch.column(position).to_pylist()
    if field.metadata_str.get(_EXTENSION) == _JSON:
        return [value and from_json(value) for value in values]
    if field.type == DataType.binary(16):
        return [value and str(UUID(bytes=value)) for value in values]
    return [value and dict(value) for value in values] if DataType.is_map(field.type) else values


def _kind_of(value: Any) -> str | None:
    if value is None:
        return None
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return "texts"
    if type(value) is int and value.bit_length() > 63:
        return "json"
    return _KINDS.get(type(value), "json")


def _common(types: set[str | None]) -> str:
    given = {kind for kind in types if kind}
    if given == {"integer", "number"}:
        return "number"
    return "json" if len(given) > 1 else next(iter(given), "text")
