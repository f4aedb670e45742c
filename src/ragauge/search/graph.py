"""The knowledge graph: sections, their keyphrases and entities, and links between them.

Only a term that few sections hold makes links, and each section keeps its few strongest, so
the cost grows with the number of sections and not with its square.
"""

import heapq
import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations

import msgspec
from msgspec import Struct

from ragauge.core.cache import Cache, NoCache, digest
from ragauge.documents.document import Document
from ragauge.documents.sections import Section, split_sections
from ragauge.search.keyphrases import find_keyphrases
from ragauge.text.entities import find_names

VERSION = 2
RARE = 12
"""A term that more sections hold than this says little about any two of them."""
LINKS_EACH = 8


class Terms(Struct, frozen=True):
    """What a section is about."""

    keyphrases: tuple[str, ...]
    entities: tuple[str, ...]

    @property
    def folded(self) -> list[str]:
        return list(dict.fromkeys(term.casefold() for term in (*self.entities, *self.keyphrases)))


class Link(Struct, frozen=True):
    """Two sections by position, and the rare terms that they share, the rarest first."""

    first: int
    second: int
    shared: tuple[str, ...]
    weight: float


class Graph(Struct, frozen=True):
    """`terms[n]` belongs to `sections[n]`."""

    sections: list[Section]
    terms: list[Terms]
    links: list[Link]

    def neighbours(self) -> list[list[tuple[int, Link]]]:
        """For each section, those linked to it, the strongest first."""
        found: list[list[tuple[int, Link]]] = [[] for _ in self.sections]
        for link in sorted(self.links, key=lambda link: -link.weight):
            found[link.first].append((link.second, link))
            found[link.second].append((link.first, link))
        return found


def build_graph(documents: Sequence[Document], cache: Cache | None = None) -> Graph:
    """With no model. The same content is served from the `cache`, whatever its files' names."""
    cache = cache or NoCache()
    key = digest("graph", VERSION, [digest(item.text, item.headings) for item in documents])
    if (kept := cache.get(key)) is not None:
        return msgspec.json.decode(kept, type=Graph)
    sections = split_sections(documents)
    texts = [section.text(documents) for section in sections]
    terms = [
        Terms(keyphrases, _names(text))
        for text, keyphrases in zip(texts, find_keyphrases(texts), strict=True)
    ]
    graph = Graph(sections, terms, link_sections(terms))
    cache.put(key, msgspec.json.encode(graph).decode())
    return graph


def _names(text: str) -> tuple[str, ...]:
    found = (" ".join(name.text.split()) for name in find_names(text))
    return tuple(dict.fromkeys(name for name in found if 2 < len(name) < 60))


def _weight(term: str, holders: int) -> float:
    """One word is more often shared by chance than a phrase is."""
    return math.log(1 + RARE / holders) * (1 if " " in term else 0.5)


def link_sections(terms: Sequence[Terms]) -> list[Link]:
    holders: defaultdict[str, list[int]] = defaultdict(list)
    for position, held in enumerate(terms):
        for term in held.folded:
            holders[term].append(position)

    shared: defaultdict[tuple[int, int], list[str]] = defaultdict(list)
    for term in sorted(holders, key=lambda term: len(holders[term])):
        if len(holders[term]) <= RARE:
            for pair in combinations(holders[term], 2):
                shared[pair].append(term)

    touching: defaultdict[int, list[Link]] = defaultdict(list)
    for (first, second), common in shared.items():
        weight = sum(_weight(term, len(holders[term])) for term in common)
        link = Link(first, second, tuple(common[:5]), round(weight, 3))
        touching[first].append(link)
        touching[second].append(link)
    strongest = {
        link
        for links in touching.values()
        for link in heapq.nlargest(LINKS_EACH, links, key=lambda link: link.weight)
    }
    return sorted(strongest, key=lambda link: (link.first, link.second))
