"""The documents as the writers and the verifier see them: in passages, with a search."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from msgspec.structs import replace

from ragauge.core.sample import Chunk
from ragauge.documents.document import Document
from ragauge.documents.tables import header_of
from ragauge.generate.scope import Scope, find_scope
from ragauge.search.bm25 import Bm25Index, terms
from ragauge.search.graph import Graph
from ragauge.text.chunks import split_chunks
from ragauge.text.language import language_of
from ragauge.text.sentences import split_sentences

PASSAGE_SIZE = 600


class Passage(NamedTuple):
    """A stretch of the text of the document that holds `graph.sections[section]`."""

    section: int
    start: int
    end: int

    def overlaps(self, other: "Passage") -> bool:
        return self.section == other.section and self.start < other.end and other.start < self.end


class Corpus:
    def __init__(self, documents: Sequence[Document], graph: Graph) -> None:
        self.documents = documents
        self.graph = graph
        self._scopes = _scopes_by_source(documents)
        self.companies = sorted({scope.company for scope in self._scopes.values()} - {""})
        self.periods_differ = len({scope.year for scope in self._scopes.values()} - {""}) > 1

    def document(self, section: int) -> Document:
        return self.documents[self.graph.sections[section].document]

    def scope(self, section: int) -> Scope:
        return self._scopes[self.document(section).source]

    def is_named(self, section: int, question: str) -> bool:
        """Whether a question names the section's company: in full, or by its short name."""
        scope, asked = self.scope(section), set(terms(question))
        namesakes = sum(name.split()[0] == scope.short for name in self.companies)
        return set(terms(scope.short if namesakes == 1 else scope.company)) <= asked

    def language(self, section: int) -> str:
        """Read from the section and what surrounds it, since a table or a title says little."""
        start = self.graph.sections[section].start
        return language_of(self.document(section).text[max(start - 500, 0) : start + 2000])

    def whole(self, section: int) -> Passage:
        found = self.graph.sections[section]
        return Passage(section, found.start, found.end)

    def text(self, passage: Passage) -> str:
        return self.document(passage.section).text[passage.start : passage.end]

    def headed_text(self, passage: Passage) -> str:
        """Its text; where that starts inside a table, after the table's header."""
        header = header_of(self.document(passage.section).text, passage.start)
        return f"{header.text}\n{self.text(passage)}" if header else self.text(passage)

    def place(self, section: int) -> str:
        """Where a section stands, as in "Acme's 2022 annual report › Revenue"."""
        scope = self.scope(section)
        top = str(scope) if scope.company else self.document(section).title
        return " › ".join(
            dict.fromkeys(filter(None, (top, *self.graph.sections[section].headings[-2:])))
        )

    def sentences(self, passage: Passage) -> list[Passage]:
        """Its sentences, list items and table rows."""
        return [
            Passage(passage.section, passage.start + span.start, passage.start + span.end)
            for span in split_sentences(self.text(passage))
        ]

    def quotes(self, passages: Iterable[Passage]) -> list[Chunk]:
        """Verbatim. Neighbours are joined, and a table's row comes with its header."""
        spans: list[tuple[int, int, int]] = []
        for passage in passages:
            number = self.graph.sections[passage.section].document
            if header := header_of(self.documents[number].text, passage.start):
                spans.append((number, header.start, header.end))
            spans.append((number, passage.start, passage.end))

        first_cited = list(dict.fromkeys(number for number, _, _ in spans))
        joined: list[tuple[int, int, int]] = []
        for number, start, end in sorted(spans, key=lambda s: (first_cited.index(s[0]), s[1])):
            document = self.documents[number]
            if joined and joined[-1][0] == number and start <= joined[-1][2] + 4:
                same_page = document.page_at(start) == document.page_at(joined[-1][1])
                if same_page or start < joined[-1][2]:
                    joined[-1] = (number, joined[-1][1], max(end, joined[-1][2]))
                    continue
            joined.append((number, start, end))
        return [self.documents[number].quote(start, end) for number, start, end in joined]

    @cached_property
    def passages(self) -> list[Passage]:
        return [
            Passage(position, span.start, span.end)
            for position, section in enumerate(self.graph.sections)
            for span in split_chunks(
                self.document(position).text, PASSAGE_SIZE, 0, section.start, section.end
            )
        ]

    @cached_property
    def index(self) -> Bm25Index:
        return Bm25Index(map(self.searchable, self.passages))

    def searchable(self, passage: Passage) -> str:
        return f"{self.place(passage.section)}\n{self.headed_text(passage)}"

    def search(self, query: str, k: int) -> list[Passage]:
        return [self.passages[hit.position] for hit in self.index.search(query, k)]

    def coverage(self, question: str, text: str) -> float:
        """The share of a question's terms that a text holds, with rare terms counting more."""
        weights = {term: self.index.rarity(term) for term in terms(question)}
        held = set(terms(text))
        total = sum(weights.values())
        return (
            sum(weight for term, weight in weights.items() if term in held) / total if total else 0
        )


def _scopes_by_source(documents: Sequence[Document]) -> dict[str, Scope]:
    """A user's chunks that share a source are parts of one document."""
    parts: defaultdict[str, list[Document]] = defaultdict(list)
    for document in documents:
        parts[document.source].append(document)
    return {
        source: find_scope(replace(found[0], text="\n\n".join(part.text for part in found)))
        for source, found in parts.items()
    }
