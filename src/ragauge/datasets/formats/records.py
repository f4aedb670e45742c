"""JSONL and JSON."""

import json
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec

from ragauge.core.errors import InputError
from ragauge.datasets.columns import Columns
from ragauge.datasets.formats.memory import records_in
from ragauge.datasets.formats.source import Rows, Source, lines_of, not_utf8
from ragauge.datasets.limits import DOCUMENT_BYTES, MEGABYTE
from ragauge.datasets.values import CellError, from_json, to_json


def read(path: Path, columns: Columns) -> Source:
    if path.suffix.lower() != ".json":
        opening = list(islice(filter(None, map(str.strip, lines_of(path))), 2))
        if len(opening) == 2 and opening[0] != "{" and not opening[0].startswith("["):
            return Source(str(path), _lines(path))
    return Source(str(path), _document(path, columns))


def write(path: Path, records: Iterable[dict[str, Any]]) -> None:
    with path.open("wb") as file:
        if path.suffix.lower() != ".json":
            file.writelines(to_json(record) + b"\n" for record in records)
            return
        file.write(b"[")
        for position, record in enumerate(records):
            text = msgspec.json.format(to_json(record), indent=2).replace(b"\n", b"\n  ")
            file.write((b",\n  " if position else b"\n  ") + text)
        file.write(b"\n]\n")


def _lines(path: Path) -> Rows:
    for number, line in enumerate(lines_of(path), 1):
        if text := line.lstrip("\ufeff \t\r\n"):  # files that were joined keep their marks
            try:
                yield number, from_json(text)
            except ValueError as error:
                raise InputError(f"{path}, row {number}: {_cause(error, text)}") from None


def _document(path: Path, columns: Columns) -> Rows:
    if path.stat().st_size > DOCUMENT_BYTES:
        raise InputError(
            f"{path} is larger than the limit of {DOCUMENT_BYTES // MEGABYTE} MB for JSON. "
            "JSONL, with a row on each line, has no limit."
        )
    try:
        text = path.read_bytes().decode("utf-8-sig")
        document = from_json((text.strip() and text) or "[]")
    except UnicodeDecodeError as error:
        raise not_utf8(path, error.object.count(b"\n", 0, error.start) + 1) from None
    except json.JSONDecodeError as error:
        if error.msg == "Extra data" and "\n" not in text[: error.pos].strip():
            return _lines(path)
        raise InputError(f"{path}, line {error.lineno}: {_cause(error, text)}") from None
    except ValueError as error:
        raise InputError(f"{path}: {_cause(error, text)}") from None
    if isinstance(document, dict):
        return enumerate(records_in(document, str(path), columns), 1)
    return enumerate(document if isinstance(document, list) else [document], 1)


def _cause(error: ValueError, text: str) -> str:
    if isinstance(error, CellError):
        return f"it {error}"
    if not isinstance(error, json.JSONDecodeError):
        return f"it is not valid JSON: {error}"
    if error.pos >= len(text.rstrip()) or error.msg.startswith("Unterminated"):
        return "the JSON is cut off. Was the file written to its end?"
    return f"it is not valid JSON: {error.msg.removesuffix(' at')} at character {error.colno}."
