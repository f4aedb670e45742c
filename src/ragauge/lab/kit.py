"""What a strategy builds on: the chunks, their vectors, and the models."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import AsyncExitStack
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from ragauge.core.cache import Cache
from ragauge.core.findings import Usage
from ragauge.core.loops import in_thread
from ragauge.core.sample import Chunk
from ragauge.lab.vector_stores import Search, VectorStore
from ragauge.models.hf_writer import HfWriter
from ragauge.models.remote_embedder import Vectors
from ragauge.models.reranker import Reranker
from ragauge.models.writers import Writer
from ragauge.runs.options import Progress
from ragauge.search.vectors import Embeddings
from ragauge.tracing.api import span

Retrieve = Callable[[str], Awaitable[Sequence[Chunk]]]
"""From a question to chunks, the best first. The lab keeps the first k."""
Strategy = Callable[["Kit"], Awaitable[Retrieve]]
"""Builds what it needs, which is not timed, and returns its search, which is."""

SMALL_MODEL_REPLY = 64
spent: ContextVar[list[Usage]] = ContextVar("spent")
"""What `--model` has been paid for the question in hand."""


class NeedsModel(Exception):
    """The strategy writes text, and no `--model` was named."""


@dataclass(frozen=True, kw_only=True)
class Kit:
    """`depth` is how many candidates a strategy should weigh: well over the k that are kept."""

    chunks: Sequence[Chunk]
    depth: int
    embeddings: Embeddings
    vector_store: VectorStore
    reranker: Reranker
    model: Writer | None
    fallback: Retrieve | None
    cache: Cache
    progress: Progress
    closing: AsyncExitStack
    _indexes: dict[tuple[str, ...], Search] = field(default_factory=dict)

    async def index(self, texts: Sequence[str]) -> Search:
        """The texts, embedded and in the vector store. Strategies share an index."""
        if (key := tuple(texts)) not in self._indexes:
            advance = self.progress("Embedding", len(texts))
            vectors = await self.embeddings.of_passages(texts, advance)
            self._indexes[key] = self.closing.enter_context(self.vector_store.holding(vectors))
            # Loads the model and the index now, so that no question's latency holds that.
            self._indexes[key](await self.embed("ready"), 1)
        return self._indexes[key]

    async def embed(self, query: str) -> Vectors:
        return await self.embeddings.of_query(query)

    async def grader(self) -> Callable[[str, Sequence[str]], Awaitable[list[float]]]:
        """The cross-encoder: a logit for how well each chunk answers a question."""

        async def grade(question: str, chunks: Sequence[str]) -> list[float]:
            logits = await in_thread(partial(self.reranker.scores, question, chunks))
            return [float(logit) for logit in logits]

        await grade("ready", ["ready"])
        return grade

    def writer(self) -> Callable[[str, str], Awaitable[str]]:
        """`--model`, as a function of an instruction and its material."""
        if (model := self.model) is None:
            raise NeedsModel
        limits: dict[str, Any] = (
            {"max_tokens": SMALL_MODEL_REPLY} if isinstance(model, HfWriter) else {}
        )

        async def write(instruction: str, material: str) -> str:
            with span("write", "generation", material, model=model.name) as writing:
                written = await model.write(instruction, material, **limits)
                writing.set(output=written.value)
            spent.get([]).append(written.usage)
            return written.value

        return write


def scored(chunk: Chunk, score: float) -> Chunk:
    return Chunk(chunk, chunk.id, chunk.source, chunk.page, score)
