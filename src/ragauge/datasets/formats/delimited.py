"""CSV and TSV, with commas, semicolons, tabs or bars."""

import codecs
import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from ragauge.core.errors import InputError
from ragauge.datasets.columns import REVIEWED_FROM, Columns, scored_metrics
from ragauge.datasets.formats import grid
from ragauge.datasets.formats.source import Source, lines_of
from ragauge.datasets.limits import MEGABYTE, ROW_SIZE
from ragauge.datasets.spool import Spool
from ragauge.datasets.values import cell_text

# A spreadsheet runs a cell that begins like a formula, unless an apostrophe comes first.
_FORMULA = re.compile(r"'*(?!-[0-9.]+(?:e-?[0-9]+)?\Z)(?:[\t\r]|\s*[=+\-@])")
_HEAD_CHARACTERS = 200_000


def read(path: Path, columns: Columns) -> Source:
    csv.field_size_limit(max(ROW_SIZE, csv.field_size_limit()))
    delimiter, header, cells = _layout(path, columns)
    padded = len(cells) > 1 and all(cell.startswith(" ") for cell in cells[1:])
    rows = islice(_numbered(path, delimiter, padded), header.position, None)
    _, names = next(rows, (0, []))
    if _is_ours(path, names):
        names = list(map(_unescaped, names))
        rows = ((number, list(map(_unescaped, row))) for number, row in rows)  # type: ignore[assignment]
    notes = [f"The header is in row {header.position + 1}."] if header.position else []
    return Source(str(path), grid.rows_below(str(path), names, rows, columns), True, notes=notes)


def write(path: Path, records: Iterable[dict[str, Any]]) -> None:
    spool, names = Spool(), {"id": None}
    for record in records:
        names.update(dict.fromkeys(record))
        spool.append(record)
    header = grid.in_column_order(names)
    # Excel needs the byte-order mark to read UTF-8.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        delimiter = "\t" if path.suffix.lower() == ".tsv" else ","
        # Quoted throughout, so that no text becomes a cell of its own where ";" is the separator.
        writer = csv.writer(file, delimiter=delimiter, quoting=csv.QUOTE_ALL)
        csv.writer(file, delimiter=delimiter).writerow(map(_escaped, header))
        writer.writerows([_escaped(cell_text(row.get(name))) for name in header] for row in spool)


def _layout(path: Path, columns: Columns) -> tuple[str, grid.Header, list[str]]:
    """The separator that gives the best header."""
    head, size = [], 0
    for line in lines_of(path):
        head.append(line)
        if (size := size + len(line)) > _HEAD_CHARACTERS:
            break
    layouts = []
    for delimiter in "\t,;|" if path.suffix.lower() == ".tsv" else ",;\t|":
        top: list[list[str]] = []
        with suppress(csv.Error):
            top.extend(islice(csv.reader(head, delimiter=delimiter), grid.HEADER_WITHIN))
        header = grid.find_header([[cell.strip('" ') for cell in row] for row in top], columns)
        layouts.append((delimiter, header, top[header.position] if top else []))
    return max(layouts, key=lambda layout: (layout[1].known, layout[1].width))


def _numbered(path: Path, delimiter: str, padded: bool) -> Iterator[tuple[int, list[str]]]:
    rows = csv.reader(lines_of(path), delimiter=delimiter, skipinitialspace=padded, strict=True)
    number = 0
    try:
        for number, row in enumerate(rows, 1):
            yield number, row
    except csv.Error as error:
        if "field limit" in str(error):
            cause = f"a cell is longer than the limit of {ROW_SIZE // MEGABYTE} MB."
        elif "end of data" in str(error):
            cause = "a cell opens a double quote and never closes it. Was the file cut off?"
        else:
            cause = 'a quoted cell goes on after its closing quote. Write a quote inside it as "".'
        raise InputError(f"{path}, row {number + 1}: {cause}") from None


def _is_ours(path: Path, names: list[str]) -> bool:
    """Whether apostrophes before formulas are our escapes. In other files they are text."""
    with path.open("rb") as file:
        begins_like_ours = file.read(5) == codecs.BOM_UTF8 + b"id"
    return (begins_like_ours and names[0] == "id") or bool(
        REVIEWED_FROM in names or scored_metrics(names)
    )


def _escaped(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text


def _unescaped(text: str) -> str:
    return text[1:] if text[:1] == "'" and _FORMULA.match(text) else text
