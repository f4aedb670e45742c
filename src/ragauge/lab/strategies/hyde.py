"""Hypothetical document embeddings: search with a passage that a model makes up for the question.

Its facts may be wrong; it only has to read like the passage that is sought. Its vector is
averaged with the question's, so that a stray draft does less harm.
"""

import numpy as np

from ragauge.core.sample import Chunk
from ragauge.lab.kit import Kit, Retrieve, scored

INSTRUCTION = "Write a short passage that answers this question, in the question's language."


async def build(kit: Kit) -> Retrieve:
    write = kit.writer()
    search = await kit.index(kit.chunks)

    async def retrieve(question: str) -> list[Chunk]:
        imagined = await write(INSTRUCTION, question)
        vector = await kit.embed(question) + await kit.embed(imagined.strip() or question)
        hits = search(vector / np.linalg.norm(vector), kit.depth)
        return [scored(kit.chunks[hit.position], hit.score) for hit in hits]

    return retrieve
