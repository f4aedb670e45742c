"""Tables in text: Markdown, or cells parted by tabs, commas, semicolons or runs of spaces."""

import csv
import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from ragauge.text.markup import plain
from ragauge.text.sentences import Span, trimmed

_LINE = re.compile(r"[^\r\n]+")
_RULE = re.compile(r"[-+=|:\s]+")
_GAP = re.compile(r" {2,}")
_DESCRIBES = re.compile(r"^(?:in|on) |\w for |(?:[^e]ed|able|ible|friendly|ive|open)$")
_TRUTHS = {
    **dict.fromkeys(["true", "yes", "✓", "✔", "✅"], True),
    **dict.fromkeys(["false", "no", "✗", "✘", "❌"], False),
}
_MAX_HEADER_WORDS = 6


class Row(NamedTuple):
    """A table's line at `start:end`. The header's own row has no `header`."""

    header: tuple[str, ...]
    cells: tuple[str, ...]
    start: int
    end: int

    def statements(self) -> list[str]:
        """A sentence for each cell, about the thing that the first cell names."""
        subject = self.cells[0]
        return [
            state_value(subject, column, cell)
            for column, cell in zip(self.header[1:], self.cells[1:], strict=False)
            if cell
        ]


def truth_of(value: str) -> bool | None:
    return _TRUTHS.get(value.lower())


def state_value(subject: str, name: str, value: str) -> str:
    """One cell or field as a sentence."""
    if (truth := truth_of(value)) is not None:
        verbs = ("is not", "is") if _DESCRIBES.search(name) else ("does not have", "has")
        return f"{subject or 'It'} {verbs[truth]} {name}."
    if name.lower() in ("", "value", "details", "description", "amount") and subject:
        return f"{subject}: {value.rstrip('.')}."
    if name[:1].isdigit() and subject:
        return f"{subject} for {name} is {value.rstrip('.')}."
    return f"The {name}{f' of {subject}' if subject else ''} is {value.rstrip('.')}."


def read_tables(text: str, start: int, end: int) -> Iterator[Row]:
    """The rows of every table in `text[start:end]`, in order."""
    lines = (trimmed(text, *line.span(), " ") for line in _LINE.finditer(text, start, end))
    split = ((line, *_cells(line.text)) for line in lines if not _RULE.fullmatch(line.text))
    for (delimiter, _), run in groupby(split, lambda item: (item[1], len(item[2]))):
        rows = [(line, cells) for line, _, cells in run]
        if delimiter and _is_table(delimiter, rows):
            for position, (line, cells) in enumerate(rows):
                yield Row(rows[0][1] if position else (), cells, line.start, line.end)


def _cells(line: str) -> tuple[str, tuple[str, ...]]:
    if "|" in line:
        return "|", tuple(map(plain, line.removeprefix("|").removesuffix("|").split("|")))
    if "\t" in line:
        return "\t", tuple(map(plain, line.split("\t")))
    if len(cells := _GAP.split(line)) > 2:
        return " ", tuple(cells)
    for delimiter in ";,":
        if delimiter in line and len(line) < 1000 and not line.endswith((".", delimiter)):
            return delimiter, tuple(map(plain, next(csv.reader([line], delimiter=delimiter))))
    return "", ()


def _is_table(delimiter: str, rows: list[tuple[Span, tuple[str, ...]]]) -> bool:
    line, header = rows[0]
    if len(rows) < 2 or len(header) < 2:
        return False
    if delimiter in ";," and (f"{delimiter} " in line.text or any(c[:1].isdigit() for c in header)):
        return False
    return line.text[0] == "|" or all(len(cell.split()) <= _MAX_HEADER_WORDS for cell in header)
