"""RSS and Atom feeds, as one document an entry."""

import io
import re
from typing import Any

import feedparser
from msgspec.structs import replace

from ragauge.documents.document import Block, Document, Unreadable, assemble
from ragauge.documents.html import html_blocks

_FEED_ROOT = re.compile(rb"<(rss|feed|rdf:RDF)[\s>]")


def looks_like_feed(data: bytes) -> bool:
    return _FEED_ROOT.search(data[:2000].replace(b"\0", b"")) is not None


def read_feed(source: str, data: bytes) -> list[Document]:
    """Each entry's title is the first heading of its document."""
    # As a stream: feedparser would take bytes for the name of a file to open.
    feed = feedparser.parse(io.BytesIO(data), sanitize_html=False, resolve_relative_uris=False)
    if not feed.get("version"):
        raise Unreadable("it is not an RSS or Atom feed")
    if not re.search(rb"</(rss|feed|rdf:RDF)\s*>", data[-2000:].replace(b"\0", b"")):
        raise Unreadable("the feed is cut off")
    if not feed.entries:
        raise Unreadable("the feed has no entries")
    return [_entry(entry, source, number) for number, entry in enumerate(feed.entries, 1)]


def _entry(entry: Any, feed: str, number: int) -> Document:
    # The detail's own value may be that of a later <title>, such as the author's.
    heading = {**entry.get("title_detail", {"type": ""}), "value": entry.get("title", "")}
    title = " ".join(block.text for block in _blocks(heading))
    bodies = map(_blocks, [*entry.get("content", ()), entry.get("summary_detail")])
    body = max(bodies, key=lambda blocks: sum(len(block.text) for block in blocks))
    inner = [Block(block.text, block.level and block.level + 1) for block in body]
    document = assemble(entry.get("link") or f"{feed}#{number}", [Block(title, 1), *inner])
    published = entry.get("published") or dict(entry).get("updated") or ""
    return replace(document, title=title, metadata={"feed": feed, "published": published})


def _blocks(detail: Any) -> list[Block]:
    if not detail:
        return []
    if "html" in detail["type"]:
        return html_blocks(detail["value"])
    return [Block(" ".join(part.split())) for part in re.split(r"\n\s*\n", detail["value"])]
