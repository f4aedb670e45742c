"""The content of a web page, without its menus, banners and scripts."""

from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode

from ragauge.documents.document import Block, Document, assemble, pipe_table

_NOT_CONTENT = (
    "script, style, noscript, template, svg, iframe, nav, aside, footer, button, select, dialog, "
    "body > header, [hidden], [aria-hidden=true], [role=navigation], [role=banner], "
    "[role=contentinfo], a.headerlink"
)
_INLINE = frozenset(
    "a abbr b bdi bdo cite code data del dfn em font i img ins kbd label mark q s samp small span "
    "strong sub sup time tt u var wbr".split()
)
_LEVELS = {f"h{level}": level for level in range(1, 7)}


def read_html(source: str, data: bytes) -> Document:
    page = LexborHTMLParser(data, encoding=True)
    title = page.css_first("h1") or page.css_first("title")
    return assemble(source, _content(page), " ".join(title.text().split()) if title else "")


def html_blocks(markup: str) -> list[Block]:
    return _content(LexborHTMLParser(markup))


def _content(page: LexborHTMLParser) -> list[Block]:
    for node in reversed(page.css(_NOT_CONTENT)):
        node.remove()
    for node in page.css("td br, th br, td p, th p, td div, th div, td li"):
        node.insert_before(" ")
    articles = page.css("article")
    root = page.css_first("main, [role=main]") or (articles[0] if len(articles) == 1 else page.body)
    return [block for block in _blocks(root) if block.text.strip()] if root else []


def _blocks(root: LexborNode) -> Iterator[Block]:
    # A stack, since pages nest deeper than Python recurses. `None` ends a paragraph.
    waiting: list[LexborNode | None] = [None, root]
    words: list[str] = []
    while waiting:
        node = waiting.pop()
        if node is not None and node.is_text_node:
            words.append(node.text_content or "")
            continue
        if node is None or (node.is_element_node and node.tag not in _INLINE):
            yield Block(" ".join("".join(words).split()))
            words = []
        if node is None or not node.is_element_node:
            continue
        if node.tag in _LEVELS:
            yield Block(" ".join(node.text().split()), _LEVELS[node.tag])
        elif node.tag == "pre":
            yield Block(node.text().strip("\n"))
        elif node.tag == "table" and _holds_data(node):
            yield from (Block(caption.text().strip()) for caption in node.css("caption"))
            yield pipe_table(_cells(row) for row in node.css("tr"))
        else:
            waiting += [] if node.tag in _INLINE else [None]
            waiting += reversed(list(node.iter(include_text=True)))


def _holds_data(table: LexborNode) -> bool:
    """Older pages use tables for layout, with the whole article in a cell."""
    return len(table.css("tr")) > 1 and not table.css("td table, td h1, td h2, td h3")


def _cells(row: LexborNode) -> Iterator[str]:
    for cell in row.css("th, td"):
        span = cell.attributes.get("colspan") or ""
        yield from [cell.text()] * (int(span) if span.isdecimal() and len(span) < 3 else 1)
