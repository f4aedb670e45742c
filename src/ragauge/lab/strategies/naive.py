"""Dense retrieval: the chunks whose vectors are nearest to the question's."""

from ragauge.core.sample import Chunk
from ragauge.lab.kit import Kit, Retrieve, scored


async def build(kit: Kit) -> Retrieve:
    search = await kit.index(kit.chunks)

    async def retrieve(question: str) -> list[Chunk]:
        hits = search(await kit.embed(question), kit.depth)
        return [scored(kit.chunks[hit.position], hit.score) for hit in hits]

    return retrieve
