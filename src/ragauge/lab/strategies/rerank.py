"""Dense retrieval for candidates, then a cross-encoder that reads each with the question."""

from ragauge.core.sample import Chunk
from ragauge.lab.kit import Kit, Retrieve, scored
from ragauge.lab.strategies import naive


async def build(kit: Kit) -> Retrieve:
    dense, grade = await naive.build(kit), await kit.grader()

    async def retrieve(question: str) -> list[Chunk]:
        candidates = await dense(question)
        graded = map(scored, candidates, await grade(question, candidates))
        return sorted(graded, key=lambda chunk: chunk.score or 0, reverse=True)

    return retrieve
