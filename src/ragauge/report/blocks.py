"""A report as headings, sentences and tables, to show in the terminal or as Markdown."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from rich.console import Console, RenderableType
from rich.table import Column, Table
from rich.text import Text

from ragauge.core.results import GateResult
from ragauge.report.display import markdown_text
from ragauge.report.markdown import gate_table, markdown_table
from ragauge.report.terminal import gate_parts, plain, print_parts


class Heading(NamedTuple):
    text: str


class Line(NamedTuple):
    """`style` is for the terminal. In Markdown, red and green stand out as bold."""

    text: str
    style: str = ""


class Grid(NamedTuple):
    """`aligns` has "<" or ">" for each column."""

    headers: Sequence[str]
    aligns: str
    rows: Sequence[Sequence[str | Line]]


Block = Heading | Line | Grid | GateResult


def print_blocks(blocks: Iterable[Block], console: Console | None = None) -> None:
    print_parts(_parts(blocks), console)


def blocks_markdown(blocks: Iterable[Block]) -> str:
    return "\n\n".join(map(_markdown, blocks)) + "\n"


def _parts(blocks: Iterable[Block]) -> Iterator[RenderableType]:
    for number, block in enumerate(blocks):
        match block:
            case Heading():
                yield Text("\n" if number else "") + plain(block.text, "bold")
            case Line():
                yield plain(*block)
            case Grid():
                yield _table(block)
            case GateResult():
                yield from gate_parts(block)


def _table(grid: Grid) -> Table:
    columns = [
        Column(plain(header), justify="right" if align == ">" else "left", overflow="fold")
        for header, align in zip(grid.headers, grid.aligns, strict=True)
    ]
    table = Table(*columns, box=None, pad_edge=False, header_style="dim")
    for row in grid.rows:
        table.add_row(*(plain(*cell) if isinstance(cell, Line) else plain(cell) for cell in row))
    return table


def _markdown(block: Block | str) -> str:
    match block:
        case Heading():
            return f"### {markdown_text(block.text)}"
        case Line(text, "red" | "green"):
            return f"**{markdown_text(text)}**"
        case Line():
            return markdown_text(block.text)
        case Grid():
            rows = [[_markdown(cell) for cell in row] for row in block.rows]
            return markdown_table([*map(markdown_text, block.headers)], block.aligns, rows)
        case GateResult():
            return gate_table(block)
    return markdown_text(block)
