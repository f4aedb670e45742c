"""BM25 and dense retrieval, fused by rank. Keywords find the names and codes that vectors blur."""

from ragauge.core.sample import Chunk
from ragauge.lab.kit import Kit, Retrieve
from ragauge.search.bm25 import Bm25Index
from ragauge.search.hits import fuse


async def build(kit: Kit) -> Retrieve:
    search, keywords = await kit.index(kit.chunks), Bm25Index(kit.chunks)

    async def retrieve(question: str) -> list[Chunk]:
        by_meaning = [hit.position for hit in search(await kit.embed(question), kit.depth)]
        by_words = [hit.position for hit in keywords.search(question, kit.depth)]
        return [kit.chunks[position] for position in fuse(by_meaning, by_words)]

    return retrieve
