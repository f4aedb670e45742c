"""Markdown and plain text. The text stays as written, so that quotes can be found in the file."""

import codecs
import re
from collections.abc import Iterator

from ragauge.documents.document import Document, Heading, Unreadable

_FRONT_MATTER = re.compile(r"---\n(\w[\w-]*:.*?)\n---\n", re.DOTALL)
_TITLE = re.compile(r"^title:[ \t]*[\"']?(.+?)[\"']?$", re.MULTILINE)
_HASHES = re.compile(r" {0,3}(#{1,6})[ \t]+(?=\S)")
_UNDERLINE = re.compile(r"(={3,}|-{3,})\s*")
_FENCE = re.compile(r"\s*(`{3,}|~{3,})")


def decode(data: bytes) -> str:
    encoding = "utf-16" if data[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE) else "utf-8-sig"
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        raise Unreadable(f"byte {error.start} is not UTF-8; save it as UTF-8") from error
    if "\0" in text:
        raise Unreadable("it is not UTF-8 text; save it as UTF-8")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_markdown(source: str, data: bytes) -> Document:
    return parse_markdown(source, decode(data))


def parse_markdown(source: str, text: str) -> Document:
    title = ""
    if front := _FRONT_MATTER.match(text):
        title = found[1] if (found := _TITLE.search(front[1])) else ""
        text = text[front.end() :]
    headings = tuple(_headings(text))
    if headings and not title:
        title = text[headings[0].start : headings[0].end]
    return Document(source=source, text=text, title=title, headings=headings)


def _headings(text: str) -> Iterator[Heading]:
    lines = ["", *text.split("\n"), ""]
    offset, fence = 0, ""
    for before, line, after in zip(lines, lines[1:], lines[2:], strict=False):
        if mark := _FENCE.match(line):
            fence = "" if fence and mark[1].startswith(fence) else fence or mark[1]
        elif not fence and (hashes := _HASHES.match(line)):
            wording = line.rstrip().removesuffix(" " + hashes[1])
            yield Heading(offset + hashes.end(), offset + len(wording), len(hashes[1]))
        elif not fence and line.strip() and not before.strip() and _UNDERLINE.fullmatch(after):
            yield Heading(offset, offset + len(line.rstrip()), 1 if after[0] == "=" else 2)
        offset += len(line) + 1
