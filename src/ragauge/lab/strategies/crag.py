"""Corrective RAG: grade what was retrieved, drop the bad, and search again unless some is good.

The second search is the user's `--fallback`, or else the same index with a rewritten query.
Where nothing passes, no chunk is returned, and the answer declines.
"""

from collections.abc import Sequence

from ragauge.core.sample import Chunk
from ragauge.lab.kit import Kit, Retrieve, scored
from ragauge.lab.strategies import naive

# Logits of the cross-encoder: an even chance of being relevant, and one in fifty.
GOOD, BAD = 0.0, -4.0
INSTRUCTION = "Rewrite this question as a short search query. Reply with the query alone."


async def build(kit: Kit) -> Retrieve:
    write = kit.writer() if kit.model or not kit.fallback else None
    dense, grade = await naive.build(kit), await kit.grader()
    search_again = kit.fallback or dense

    async def graded(question: str, chunks: Sequence[Chunk]) -> list[tuple[float, Chunk]]:
        return [*zip(await grade(question, chunks), chunks, strict=True)]

    async def retrieve(question: str) -> list[Chunk]:
        found = await graded(question, first := await dense(question))
        if all(logit < GOOD for logit, _ in found):
            query = (await write(INSTRUCTION, question)).strip() if write else ""
            more = await search_again(query or question)
            found += await graded(question, [chunk for chunk in more if chunk not in first])
        found.sort(key=lambda item: item[0], reverse=True)
        return [scored(chunk, logit) for logit, chunk in found if logit > BAD]

    return retrieve
