"""File formats: each module reads rows of cells from its kind of file, and writes them."""

import importlib
from collections.abc import Iterable
from pathlib import Path
from types import ModuleType
from typing import Any

from ragauge.core.errors import InputError
from ragauge.core.files import replacing
from ragauge.datasets.columns import Columns
from ragauge.datasets.formats.source import Source

_WRITERS = {
    ".jsonl": "records",
    ".ndjson": "records",
    ".json": "records",
    ".csv": "delimited",
    ".tsv": "delimited",
    ".xlsx": "workbook",
    ".parquet": "parquet",
}
_READERS = {**_WRITERS, ".txt": "delimited", ".xlsm": "workbook"}
WRITABLE, READABLE = tuple(_WRITERS), tuple(_READERS)


def read(path: Path, columns: Columns) -> Source:
    try:
        path.open("rb").close()
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error
    source: Source = _module(path, _READERS, "read").read(path, columns)
    return source


def write(path: Path, records: Iterable[dict[str, Any]]) -> None:
    """Write the file whole, or not at all."""
    module = _module(path, _WRITERS, "written")
    with replacing(path) as draft:
        module.write(draft, records)


def is_table(path: Path) -> bool:
    return _READERS.get(path.suffix.lower()) != "records"


def _module(path: Path, modules: dict[str, str], action: str) -> ModuleType:
    if (name := modules.get(path.suffix.lower())) is None:
        raise InputError(
            f"{path} cannot be {action}: its extension should be one of {', '.join(modules)}."
        )
    return importlib.import_module(f"{__name__}.{name}")  # their libraries are slow to import
