"""A document is text, with the places of its headings and pages."""

from bisect import bisect_right
from collections.abc import Iterable
from typing import NamedTuple

from msgspec import Struct

from ragauge.core.sample import Chunk


class Unreadable(Exception):
    """One file gives no text. The message says why, and the other files go on."""


class Heading(Struct, frozen=True, array_like=True):
    """`document.text[start:end]` is its wording. Level 1 is the outermost."""

    start: int
    end: int
    level: int


class Document(Struct, frozen=True, kw_only=True):
    """A blank line parts the paragraphs of `text`; a table has one line a row.

    `page_starts` holds the offset at which each page begins. A user's own chunk has none, and
    keeps the `id` and `page` that it came with.
    """

    source: str
    text: str
    title: str = ""
    headings: tuple[Heading, ...] = ()
    page_starts: tuple[int, ...] = ()
    id: str | None = None
    page: int | str | None = None
    metadata: dict[str, str] = {}

    def page_at(self, offset: int) -> int | str | None:
        """The page that holds this offset, counted from 1 as a PDF viewer does."""
        return bisect_right(self.page_starts, offset) if self.page_starts else self.page

    def quote(self, start: int, end: int) -> Chunk:
        """A stretch of the text that knows where it came from."""
        return Chunk(self.text[start:end], self.id, self.source, self.page_at(start))


class Block(NamedTuple):
    """A paragraph or a table; or, with a level above 0, a heading."""

    text: str
    level: int = 0
    page: int = 0


def assemble(source: str, blocks: Iterable[Block], title: str = "") -> Document:
    """Join blocks into a document. With no title given, the first heading serves."""
    parts: list[str] = []
    headings: list[Heading] = []
    page_starts: list[int] = []
    offset = 0
    for block in blocks:
        if not block.text.strip():
            continue
        page_starts += [offset] * (block.page - len(page_starts))
        if block.level:
            headings.append(Heading(offset, offset + len(block.text), block.level))
            title = title or block.text
        parts.append(block.text)
        offset += len(block.text) + 2
    return Document(
        source=source,
        text="\n\n".join(parts),
        title=title,
        headings=tuple(headings),
        page_starts=tuple(page_starts),
    )


def pipe_table(rows: Iterable[Iterable[str]]) -> Block:
    """Cells as a Markdown table, so that each keeps its column."""
    cells = [[" ".join(cell.split()).replace("|", "\\|") for cell in row] for row in rows]
    cells = [row for row in cells if any(row)]
    if len(cells) > 1:
        cells.insert(1, ["---"] * len(cells[0]))
    return Block("\n".join(f"| {' | '.join(row)} |" for row in cells))
