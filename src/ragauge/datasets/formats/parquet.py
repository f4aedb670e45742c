"""Parquet, through DuckDB."""

import glob
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import duckdb

from ragauge.core.errors import InputError
from ragauge.datasets.columns import Columns
from ragauge.datasets.formats import grid
from ragauge.datasets.formats.source import Source
from ragauge.datasets.limits import ROW_SIZE
from ragauge.datasets.values import from_json, quoted, to_json

ROWS_AT_ONCE = 500
ROW_GROUP_SIZE = 8192
_FROM_FILE = "FROM read_parquet(?, hive_partitioning = false)"
_TYPES = {str: "VARCHAR", bool: "BOOLEAN", int: "BIGINT", float: "DOUBLE"}


def read(path: Path, columns: Columns) -> Source:
    return Source(str(path), enumerate(_rows(path), 1), is_table=True)


def write(path: Path, records: Iterable[dict[str, Any]]) -> None:
    """A column has a plain type where its values share one, and holds JSON otherwise."""
    types: dict[str, set[str | None]] = {"id": set()}
    with tempfile.TemporaryDirectory() as folder:
        lines, longest = Path(folder, "rows.jsonl"), 0
        with lines.open("wb") as file:
            for record in records:
                for name, value in record.items():
                    types.setdefault(name, set()).add(_type_of(value))
                longest = max(longest, file.write(to_json(record) + b"\n"))
        schema = {name: _common(types[name]) for name in grid.in_column_order(types)}
        if len(folded := {name.lower(): name for name in schema}) < len(schema):
            name = next(name for name in schema if folded[name.lower()] != name)
            raise InputError(
                f"Parquet cannot hold both {quoted(name)} and {quoted(folded[name.lower()])}. "
                "Rename one, or write JSONL."
            )
        try:
            with _connect() as engine:
                engine.read_json(
                    glob.escape(str(lines)),
                    columns=schema,
                    format="newline_delimited",
                    maximum_object_size=max(ROW_SIZE // 8, 2 * longest),
                    hive_partitioning=False,
                ).write_parquet(
                    str(path.absolute()), compression="zstd", row_group_size=ROW_GROUP_SIZE
                )
        except duckdb.Error as error:
            raise OSError(_first_line(error)) from error


def _connect() -> duckdb.DuckDBPyConnection:
    """An engine that fetches nothing, prints nothing and leaves no files."""
    engine = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "enable_external_file_cache": False,
            "temp_directory": "",
            "threads": 1,
        }
    )
    engine.execute("SET enable_progress_bar = false")
    return engine


def _rows(path: Path) -> Iterator[dict[str, Any]]:
    try:
        with _connect() as engine:
            literally = [glob.escape(str(path.absolute()))]
            schema = engine.execute(f"DESCRIBE {_FROM_FILE}", literally).fetchall()
            types = {name: kind for name, kind, *_ in schema}
            encoded = [name for name, kind in types.items() if kind == "JSON"]
            selected = ", ".join(_readable(name, kind) for name, kind in types.items())
            engine.execute(f"SELECT {selected} {_FROM_FILE}", literally)
            while block := engine.fetchmany(ROWS_AT_ONCE):
                for cells in block:
                    row = dict(zip(types, cells, strict=True))
                    yield row | {name: from_json(row[name]) for name in encoded if row[name]}
    except (duckdb.Error, ValueError) as error:
        raise InputError(f"{path} cannot be read as Parquet: {_first_line(error)}") from error


def _readable(name: str, kind: str) -> str:
    column = '"' + name.replace('"', '""') + '"'
    if "WITH TIME ZONE" not in kind:  # which DuckDB hands over only with pytz installed
        return column
    return f"CAST({column} AS VARCHAR)"


def _type_of(value: Any) -> str | None:
    if value is None:
        return None
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return "VARCHAR[]"
    if type(value) is int and value.bit_length() > 63:
        return "JSON"
    return _TYPES.get(type(value), "JSON")


def _common(types: set[str | None]) -> str:
    given = {kind for kind in types if kind}
    if given == {"BIGINT", "DOUBLE"}:
        return "DOUBLE"
    return "JSON" if len(given) > 1 else next(iter(given), "VARCHAR")


def _first_line(error: Exception) -> str:
    return str(error).partition("\n")[0]
