"""Citation marks in an answer, and the chunks that they point to."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from ragauge.core.sample import Chunk

_KIND = r"(?:sources?|doc(?:ument)?s?|passages?|chunks?|contexts?|ref(?:erence)?s?|citations?)"
_BRACKETED = re.compile(
    rf"""
      \[(?P<square>[^\[\]\n]{{1,200}})\] (?:\((?P<link>[^()\s]{{1,500}})\))?
    | 【(?P<wide>[^【】\n†]{{1,200}}) (?:†[^【】\n]{{0,100}})? 】
    | \((?:see\ |from\ )?(?P<round>{_KIND}(?::|\ ?\#?\d)[^()\n]{{0,200}})\)
    """,
    re.VERBOSE | re.IGNORECASE,
)
_LABEL = re.compile(rf"\s*{_KIND}(?:\s*:\s*|[\s_#-]*(?=\d))", re.IGNORECASE)
_SEPARATOR = re.compile(r"[,;&]|\band\b")
_POSITIONS = re.compile(r"\^?(\d{1,3})(?:\s*[-–]\s*(\d{1,3}))?\^?")
_PAGE = re.compile(r"\b(?:pages?|pp?\.?)\s*(\d+)(?:\s*[-–]\s*\d+)?", re.IGNORECASE)
_FILE_NAME = re.compile(r"\.(?:pdf|md|txt|html?|docx?|csv|json|xlsx|pptx|rst)\b", re.IGNORECASE)


class Citation(NamedTuple):
    """A mark at `text[start:end]`. `each` has, for each thing cited, the chunks that it may mean.

    Chunks count from 0. A file may mean several, and a made-up source none.
    """

    start: int
    end: int
    each: tuple[tuple[int, ...], ...]

    @property
    def contexts(self) -> tuple[int, ...]:
        return tuple(sorted({position for cited in self.each for position in cited}))


def find_citations(text: str, chunks: Sequence[str] = ()) -> list[Citation]:
    """Marks such as `[2]`, `[1, 3-4]`, `(Passage 2)`, `[Source: faq.md, p. 3]` or a chunk's id.

    Numbers count the chunks from 1, or from 0 in an answer that cites `[0]`.
    """
    matches = list(_BRACKETED.finditer(text))
    if not matches:
        return []
    names = _names(chunks)
    marks = [(match, body) for match in matches if (body := _cited(match, names))]
    first = 0 if any("0" in _items(body) for _, body in marks) else 1
    return [
        Citation(*match.span(), _resolve(body, match["link"], chunks, names, first))
        for match, body in marks
    ]


def _cited(match: re.Match[str], names: dict[str, list[int]]) -> str | None:
    """What the brackets hold, if they are a citation."""
    body = match["square"] or match["wide"] or match["round"]
    items = _items(body)
    is_code = match["square"] and match.string.endswith("`", 0, match.start())
    cites = (
        _LABEL.match(body)
        or _FILE_NAME.search(body)
        or all(_POSITIONS.fullmatch(item) or item in names for item in items)
    )
    return body if items and cites and not is_code else None


def _items(body: str) -> list[str]:
    parts = (_without_label(part) for part in _SEPARATOR.split(_PAGE.sub("", body)))
    return [part for part in parts if part]


def _without_label(part: str) -> str:
    label = _LABEL.match(part)
    return part[label.end() if label else 0 :].strip(" \t\"'*").casefold()


def _names(chunks: Sequence[str]) -> dict[str, list[int]]:
    """The chunks by each name that an answer may call them."""
    names: dict[str, list[int]] = {}
    for position, chunk in enumerate(map(Chunk.of, chunks)):
        known = {chunk.id}
        if chunk.source:
            path = PurePosixPath(chunk.source.replace("\\", "/"))
            known |= {chunk.source, path.name, path.stem}
        for name in filter(None, known):
            names.setdefault(name.casefold(), []).append(position)
    return names


def _resolve(
    body: str, link: str | None, chunks: Sequence[str], names: dict[str, list[int]], first: int
) -> tuple[tuple[int, ...], ...]:
    whole = (body.strip().casefold(), _without_label(body), (link or "").casefold())
    named = next((names[name] for name in whole if name in names and not name.isdigit()), None)
    by_item = (cited for item in _items(body) for cited in _positions(item, names, first, chunks))
    each = [named] if named else list(by_item)
    if page := _PAGE.search(body):
        on_page = {at for at, chunk in enumerate(chunks) if str(Chunk.of(chunk).page) == page[1]}
        each = [[at for at in cited if at in on_page] or cited for cited in each]
    return tuple(dict.fromkeys(map(tuple, each)))


def _positions(
    item: str, names: dict[str, list[int]], first: int, chunks: Sequence[str]
) -> Iterator[list[int]]:
    if numbers := _POSITIONS.fullmatch(item):
        low, high = int(numbers[1]) - first, int(numbers[2] or numbers[1]) - first
        if low < len(chunks):
            yield from ([at] for at in range(max(low, 0), min(high + 1, len(chunks))))
            return
    yield names.get(item, [])
