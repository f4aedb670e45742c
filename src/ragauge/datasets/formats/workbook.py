"""Excel workbooks."""

import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from ragauge.core.errors import InputError
from ragauge.datasets.columns import Columns
from ragauge.datasets.formats import grid
from ragauge.datasets.formats.source import Rows, Source
from ragauge.datasets.limits import DOCUMENT_BYTES, MEGABYTE, SHEET_CELLS
from ragauge.datasets.spool import Spool
from ragauge.datasets.values import cell_text, quoted

CELL_UNITS = 32_767
SHEET_ROWS = 1_048_576
EXACT_DIGITS = 15
# Text too long for one cell goes on in the columns that follow.
_CONTINUED = re.compile(r"(.*) \(part \d+\)", re.DOTALL)
_CELL_ADDRESS = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]{1,3})([0-9]{1,7})"')
_NO_VALUE = re.compile(
    rb'<c r="([A-Z]+[0-9]+)"(?:[^>]* t="e"'
    rb'|(?![^>]* t="str")[^>]*><f>[^<]*</f>(?:<v ?/>|<v></v>)?</c>)'
)
_WIDE_COLUMNS = {"question", "answer", "reference", "contexts", "reference_contexts"}


def read(path: Path, columns: Columns) -> Source:
    try:
        valueless = _inspect(path)
        with CalamineWorkbook.from_path(path) as book:
            visible = (s for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible)
            sheets = {
                sheet.name: _cells(book.get_sheet_by_name(sheet.name, load_merged_cells=True))
                for sheet in visible
            }
            number_of = {name: number for number, name in enumerate(book.sheet_names, 1)}
    except (CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError, EOFError) as error:
        raise InputError(
            f"{path} is not a workbook that can be read ({error}). Save it again as xlsx, "
            "with no password."
        ) from error
    headers = {
        n: grid.find_header(rows[: grid.HEADER_WITHIN], columns) for n, rows in sheets.items()
    }
    name = max(headers, key=lambda name: (headers[name].known, bool(sheets[name])), default="")
    if not sheets.get(name):
        return Source(str(path), iter(()))
    if address := valueless.get(f"xl/worksheets/sheet{number_of[name]}.xml"):
        raise InputError(
            f"{path}, cell {address}: it holds an error, or a formula that was never calculated. "
            "If it is text that begins with = or -, put an apostrophe before it."
        )
    index = headers[name].position
    notes = [f"The header is in row {index + 1}."] if index else []
    if unread := [quoted(other) for other in sheets if other != name and sheets[other]]:
        notes.append(f"Sheet {quoted(name)} was read, and not {', '.join(unread)}.")
    below = islice(enumerate(sheets[name], 1), index + 1, None)
    rows = grid.rows_below(str(path), sheets[name][index], below, columns)
    return Source(str(path), _rejoined(rows), is_table=True, notes=notes)


def write(path: Path, records: Iterable[dict[str, Any]]) -> None:
    import xlsxwriter

    spool, parts, count = Spool(), {"id": 1}, 0
    for count, record in enumerate(records, 1):
        if count == SHEET_ROWS:
            raise InputError(
                f"A sheet holds {SHEET_ROWS - 1:,} rows at most. Write CSV or Parquet."
            )
        row = {name: _pieces(value) for name, value in record.items()}
        parts.update({name: max(len(pieces), parts.get(name, 1)) for name, pieces in row.items()})
        spool.append(row)
    layout = [(name, part) for name in grid.in_column_order(parts) for part in range(parts[name])]

    try:
        with xlsxwriter.Workbook(path, {"constant_memory": True, "use_zip64": True}) as book:
            sheet = book.add_worksheet("rows")
            bold, as_text = book.add_format({"bold": True}), book.add_format({"num_format": "@"})
            for column, (name, part) in enumerate(layout):
                sheet.set_column(column, column, 60 if name in _WIDE_COLUMNS else 16)
                _put(sheet, 0, column, f"{name} (part {part + 1})" if part else name, bold)
                if name == "review":
                    verdicts = {
                        "validate": "list",
                        "source": ["approved", "rejected", "unreviewed"],
                    }
                    sheet.data_validation(1, column, max(count, 1), column, verdicts)
            sheet.freeze_panes(1, 0)
            sheet.autofilter(0, 0, count, len(layout) - 1)
            for number, row in enumerate(spool, 1):
                for column, (name, part) in enumerate(layout):
                    if part < len(pieces := row.get(name, ())):
                        _put(sheet, number, column, pieces[part], as_text)
    except xlsxwriter.exceptions.FileCreateError as error:
        raise error.args[0] from error


def _inspect(path: Path) -> dict[str, str]:
    """Refuse a workbook too large to load. Give each sheet's first cell that has no value.

    The library reads such a cell as blank, and allocates every cell up to the farthest.
    """
    valueless = {}
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > DOCUMENT_BYTES:
            raise InputError(
                f"{path} unzips to more than the limit of {DOCUMENT_BYTES // MEGABYTE} MB. "
                "CSV, JSONL and Parquet have no limit."
            )
        for member in archive.namelist():
            if not member.startswith("xl/worksheets/"):
                continue
            xml = archive.read(member)
            height = width = 0
            for cell in _CELL_ADDRESS.finditer(xml):
                if xml[xml.index(b">", cell.end()) - 1] != ord("/"):  # not merely formatted
                    height, width = max(height, int(cell[2])), max(width, _column_number(cell[1]))
            if height * width > SHEET_CELLS:
                raise InputError(
                    f"{path} has a sheet of {height:,} rows by {width:,} columns, and the limit "
                    f"is {SHEET_CELLS:,} cells. Is there a stray cell far from the rest?"
                )
            if found := _NO_VALUE.search(xml):
                valueless[member] = found[1].decode()
    return valueless


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters)))


def _cells(sheet: CalamineSheet) -> list[list[Any]]:
    rows: list[list[Any]] = [
        [int(cell) if isinstance(cell, float) and cell.is_integer() else cell for cell in row]
        for row in sheet.to_python(skip_empty_area=False)
    ]
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        # Rows that share one merged cell each have its value.
        for row in rows[top + 1 : bottom + 1]:
            if left < len(row) and not all(map(grid.is_blank, row)):
                row[left] = rows[top][left]
    return rows


def _rejoined(rows: Rows) -> Rows:
    for number, row in rows:
        for name in [name for name in row if name.endswith(")")]:
            continued = _CONTINUED.fullmatch(name)
            if continued and continued[1] in row and (piece := cell_text(row.pop(name))):
                row[continued[1]] = cell_text(row[continued[1]]) + piece
        yield number, row


def _pieces(value: Any) -> list[Any]:
    """The cells that hold a value."""
    if isinstance(value, float) or (isinstance(value, int) and abs(value) < 10**EXACT_DIGITS):
        return [value]
    text = cell_text(value)
    fits = len(text) * 2 <= CELL_UNITS or len(text.encode("utf-16-le")) // 2 <= CELL_UNITS
    return list(_cut(text, CELL_UNITS if fits else CELL_UNITS // 2))


def _cut(text: str, size: int) -> Iterator[str]:
    return (text[start : start + size] for start in range(0, len(text), size))


def _put(sheet: Any, row: int, column: int, value: Any, style: Any) -> None:
    if not isinstance(value, str):
        sheet.write(row, column, value)
    elif value.startswith("<r>") and value.endswith("</r>"):  # the library would take it for XML
        sheet.write_rich_string(row, column, value[0], value[1], value[2:], style)
    else:
        sheet.write_string(row, column, value, style)
