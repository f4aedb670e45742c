"""How much the reader takes. Past any of these, it refuses before doing the work."""

MEGABYTE = 1 << 20

ROW_SIZE = 32 * MEGABYTE
"""A line of JSONL or CSV, or one cell, in characters."""
DOCUMENT_BYTES = 512 * MEGABYTE
"""A JSON file, or a workbook once unzipped: both are read whole."""
SHEET_CELLS = 20_000_000
COLUMNS = 5_000
NESTING = 32
"""Lists and objects inside one another, in one cell."""
LIST_ITEMS = 100_000
"""Chunks, ids or turns in one cell."""
