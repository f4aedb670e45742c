"""Search small pieces, which embed sharply, and return the chunks that they were cut from."""

from ragauge.core.sample import Chunk
from ragauge.lab.kit import Kit, Retrieve, scored
from ragauge.text.chunks import split_chunks

CHILDREN_A_PARENT = 4
SMALLEST_CHILD = 100


async def build(kit: Kit) -> Retrieve:
    size = max(max(map(len, kit.chunks)) // CHILDREN_A_PARENT, SMALLEST_CHILD)
    children = [
        (parent, child.text)
        for parent, chunk in enumerate(kit.chunks)
        for child in split_chunks(chunk, size)
    ]
    search = await kit.index([text for _, text in children])

    async def retrieve(question: str) -> list[Chunk]:
        best: dict[int, float] = {}
        for hit in search(await kit.embed(question), kit.depth * CHILDREN_A_PARENT):
            best.setdefault(children[hit.position][0], hit.score)
        return [scored(kit.chunks[parent], score) for parent, score in best.items()]

    return retrieve
