"""Documents cut at their headings into sections, or by size into chunks for retrieval."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct

from ragauge.core.sample import Chunk
from ragauge.documents.document import Document, Heading
from ragauge.text.chunks import split_chunks

LONGEST_SECTION = 2400


class Section(Struct, frozen=True):
    """`documents[document].text[start:end]`, under `headings`, the outermost first."""

    document: int
    start: int
    end: int
    headings: tuple[str, ...] = ()

    @property
    def headline(self) -> str:
        return self.headings[-1] if self.headings else ""

    def text(self, documents: Sequence[Document]) -> str:
        return documents[self.document].text[self.start : self.end]


def split_sections(documents: Iterable[Document], size: int = LONGEST_SECTION) -> list[Section]:
    """The text under each heading. A long stretch, or one with no heading, is cut by size."""
    return [
        Section(number, span.start, span.end, headings)
        for number, document in enumerate(documents)
        for start, end, headings in _stretches(document)
        for span in split_chunks(document.text, size, 0, start, end)
    ]


def chunk_documents(
    documents: Iterable[Document], size: int = 1000, overlap: int = 0
) -> list[Chunk]:
    """Chunks with source and page. A document with an id that fits in one chunk keeps its id."""
    chunks = []
    counts: dict[str, int] = {}
    for document in documents:
        spans = split_chunks(document.text, size, overlap)
        for span in spans:
            name = document.id or document.source
            counts[name] = counts.get(name, 0) + 1
            whole = document.id and len(spans) == 1
            page = document.page_at(span.start)
            identifier = name if whole else f"{name}#{counts[name]}"
            chunks.append(Chunk(span.text, identifier, document.source, page))
    return chunks


def _stretches(document: Document) -> Iterator[tuple[int, int, tuple[str, ...]]]:
    text = document.text
    above: list[Heading] = []
    start = 0
    for heading in (*document.headings, None):
        end = text.rfind("\n", 0, heading.start) + 1 if heading else len(text)
        if any(map(str.isalnum, text[start:end])):
            yield start, end, tuple(text[item.start : item.end] for item in above)
        if heading:
            above = [item for item in above if item.level < heading.level] + [heading]
            start = heading.end
