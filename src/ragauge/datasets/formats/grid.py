"""What CSV files and workbooks share: a header somewhere near the top, and cells below it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from ragauge.core.errors import InputError
from ragauge.core.sample import FIELDS
from ragauge.datasets.columns import Columns
from ragauge.datasets.formats.source import Rows
from ragauge.datasets.limits import COLUMNS
from ragauge.datasets.values import quoted

HEADER_WITHIN = 30
"""Rows in which to look for the header, below a title."""


class Header(NamedTuple):
    """The better of two headers is the greater."""

    known: int
    width: int
    position: int


def find_header(top: Sequence[Sequence[Any]], columns: Columns) -> Header:
    """The first row with the most names that we know, or else the first with several cells."""
    best = Header(0, 0, 0)
    for index, row in enumerate(top):
        names = {str(cell) for cell in row if not is_blank(cell)}
        known = sum(len(name) < 200 and columns.knows(name) for name in names)
        below_a_title = not best.known and best.width < min(2, len(names))
        if known > best.known or below_a_title:
            best = Header(known, len(names), index)
    return best


def is_blank(cell: Any) -> bool:
    return isinstance(cell, str) and (not cell or cell.isspace())


def column_names(source: str, header: Sequence[Any], columns: Columns) -> list[str]:
    """A distinct name for every column."""
    if len(header) > COLUMNS:
        raise InputError(f"{source} has {len(header):,} columns, and the limit is {COLUMNS:,}.")
    names, seen = [], Counter[str]()
    for position, cell in enumerate(header, 1):
        name = str(cell).strip() or f"column {position}"
        seen[name] += 1
        if seen[name] > 1 and columns.knows(name):
            raise InputError(f"{source}: two columns are named {quoted(name)}. Rename one.")
        names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return names


def rows_below(
    source: str, header: Sequence[Any], rows: Iterable[tuple[int, list[Any]]], columns: Columns
) -> Rows:
    names = column_names(source, header, columns)
    named = max((n for n, cell in enumerate(header, 1) if not is_blank(cell)), default=0)
    unnamed = [name for name, cell in zip(names, header, strict=True) if is_blank(cell)]
    for number, cells in rows:
        if cells == header or all(map(is_blank, cells)):  # files that were joined repeat it
            continue
        if len(cells) < named or not all(map(is_blank, cells[len(names) :])):
            raise InputError(
                f"{source}, row {number}: it has {len(cells)} cell{'s' * (len(cells) > 1)}, and "
                f"the header has {len(names)}. It begins {quoted(cells[0], 30)}. A cell with a "
                "separator or a line break in it needs double quotes."
            )
        row = dict(zip(names, cells, strict=False))
        for name in unnamed:
            if is_blank(row.get(name, "")):
                row.pop(name, None)
        yield number, row


def in_column_order(names: Iterable[str]) -> list[str]:
    """A sample's fields first, as rows that each lack some would not have them."""
    names = list(names)
    return [name for name in FIELDS if name in names] + [n for n in names if n not in FIELDS]
