"""Cutting a text into pieces of a bounded size, at the most natural places."""

import re
from collections.abc import Iterator

from ragauge.text.sentences import Span, split_sentences, trimmed

_BLANK_LINE = re.compile(r"\n[ \t]*\n")


def split_paragraphs(text: str, start: int = 0, end: int | None = None) -> list[Span]:
    """The stretches between blank lines."""
    end = len(text) if end is None else end
    spans = []
    for gap in _BLANK_LINE.finditer(text, start, end):
        spans.append(trimmed(text, start, gap.start()))
        start = gap.end()
    return [span for span in (*spans, trimmed(text, start, end)) if span.text]


def split_chunks(
    text: str, size: int, overlap: int = 0, start: int = 0, end: int | None = None
) -> list[Span]:
    """Pieces of `text[start:end]`, each of at most `size` characters.

    A paragraph or a table that fits stays whole; a longer one is cut between sentences or rows.
    Each piece repeats up to `overlap` characters, in whole sentences, of the one before it.
    """
    if not 0 <= overlap < size:
        raise ValueError(f"the overlap ({overlap}) must be from 0 to below the size ({size})")
    chunks: list[Span] = []
    held: list[Span] = []
    for paragraph in split_paragraphs(text, start, end):
        fits = len(paragraph.text) <= size
        parts = [paragraph] if fits and not overlap else list(_parts(text, paragraph, size))
        for part in parts:
            reach = paragraph.end if fits else part.end
            if held and reach - held[0].start > size:
                chunks.append(trimmed(text, held[0].start, held[-1].end))
                earliest = max(held[-1].end - overlap, reach - size, held[0].start + 1)
                held = [span for span in held if span.start >= earliest]
            held.append(part)
    if held:
        chunks.append(trimmed(text, held[0].start, held[-1].end))
    return chunks


def _parts(text: str, paragraph: Span, size: int) -> Iterator[Span]:
    """Sentences with their bullets, so that no character is lost between them."""
    ends = [paragraph.start + sentence.end for sentence in split_sentences(paragraph.text)]
    start = paragraph.start
    for end in (*ends[:-1], paragraph.end):
        start = trimmed(text, start, end).start
        while end - start > size:
            space = text.rfind(" ", start + size // 2, start + size)
            cut = space if space > start else start + size
            yield trimmed(text, start, cut)
            start = trimmed(text, cut, end).start
        yield trimmed(text, start, end)
        start = end
