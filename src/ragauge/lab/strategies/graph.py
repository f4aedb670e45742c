"""The entity graph together with vectors.

A random walk (personalised PageRank) starts at the nearest chunks, and at those that hold a term
of the question. It follows links between chunks that share rare names and keyphrases, and so
reaches a second hop that shares no words with the question. The most visited chunks come first.
"""

from collections import defaultdict

import numpy as np

from ragauge.core.sample import Chunk
from ragauge.documents.document import Document
from ragauge.lab.kit import Kit, Retrieve, scored
from ragauge.search.bm25 import terms
from ragauge.search.graph import RARE, build_graph
from ragauge.search.hits import best_hits

RESTART = 0.5
STEPS = 8
TERM_LENGTHS = range(1, 7)


async def build(kit: Kit) -> Retrieve:
    search, size = await kit.index(kit.chunks), len(kit.chunks)
    graph = build_graph([Document(source="", text=chunk.text) for chunk in kit.chunks], kit.cache)
    chunk_of = [section.document for section in graph.sections]

    holders: defaultdict[tuple[str, ...], set[int]] = defaultdict(set)
    for position, held in zip(chunk_of, graph.terms, strict=True):
        for term in held.folded:
            holders[tuple(terms(term))].add(position)

    ends = [(chunk_of[link.first], chunk_of[link.second]) for link in graph.links]
    source, target = np.array(ends + [end[::-1] for end in ends], int).reshape(-1, 2).T
    weight = np.array([link.weight for link in graph.links] * 2)
    share = weight / np.bincount(source, weight, size)[source]
    unlinked = np.bincount(source, minlength=size) == 0

    async def retrieve(question: str) -> list[Chunk]:
        nearest = [hit.position for hit in search(await kit.embed(question), kit.depth)]
        start, asked = np.zeros(size), terms(question)
        for term in {tuple(asked[at : at + n]) for at in range(len(asked)) for n in TERM_LENGTHS}:
            if 0 < len(holding := holders.get(term, ())) <= RARE:
                start[list(holding)] += 1 / len(holding)
        start /= max(start.sum(), 1)  # together, the terms count as much as the nearest chunk
        start[nearest] += 1 / np.arange(1, len(nearest) + 1)

        visits = start
        for _ in range(STEPS):
            moved = np.bincount(target, visits[source] * share, size) + visits * unlinked
            visits = RESTART * start + (1 - RESTART) * moved
        hits = best_hits(visits.astype(np.float32), kit.depth)
        return [scored(kit.chunks[hit.position], hit.score) for hit in hits]

    return retrieve
