"""What every format gives the reader, and the lines of a text file."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ragauge.core.errors import InputError
from ragauge.datasets.limits import MEGABYTE, ROW_SIZE

Rows = Iterator[tuple[int, Any]]
"""Each row, with the number by which its user would look for it."""


@dataclass
class Source:
    name: str
    rows: Rows
    is_table: bool = False
    has_samples: bool = False
    notes: list[str] = field(default_factory=list)


def lines_of(path: Path) -> Iterator[str]:
    """Lines with their endings, whichever kind those are."""
    with path.open(encoding="utf-8-sig", errors="surrogateescape", newline="") as file:
        for number, line in enumerate(iter(lambda: file.readline(ROW_SIZE + 1), ""), 1):
            if len(line) > ROW_SIZE:
                raise InputError(
                    f"{path}, line {number}: it is longer than the limit of "
                    f"{ROW_SIZE // MEGABYTE} MB."
                )
            try:
                line.isascii() or line.encode()
            except UnicodeEncodeError:
                raise not_utf8(path, number) from None
            yield line


def not_utf8(path: Path, line: int) -> InputError:
    return InputError(
        f"{path}, line {line}: the text is not UTF-8. Save the file as UTF-8; "
        'in Excel, choose "CSV UTF-8" or xlsx.'
    )
