"""Search by meaning: exact cosine over embeddings, each computed once."""

import base64
from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from ragauge.core.cache import Cache, digest
from ragauge.search.hits import Hit, Scores, best_hits

Vectors = NDArray[np.float32]
BATCH = 64


class Embeds(Protocol):
    def embed(self, texts: Sequence[str]) -> Vectors: ...


def embed_cached(texts: Sequence[str], embedder: Embeds, model: str, cache: Cache) -> Vectors:
    """Unit vectors, kept a batch at a time under the `model`'s name, so a stop loses little."""
    batches = []
    for start in range(0, len(texts), BATCH):
        batch = list(texts[start : start + BATCH])
        key = digest("embeddings", model, batch)
        if (kept := cache.get(key)) is None:
            kept = base64.b64encode(embedder.embed(batch).astype("<f4").tobytes()).decode()
            cache.put(key, kept)
        batches.append(np.frombuffer(base64.b64decode(kept), "<f4").reshape(len(batch), -1))
    return np.concatenate(batches) if batches else np.zeros((0, 0), np.float32)


class VectorIndex:
    """`vectors` are the texts' unit vectors, from the same `embedder` that embeds the queries."""

    def __init__(self, vectors: Vectors, embedder: Embeds) -> None:
        self.vectors = vectors
        self._embedder = embedder

    def scores(self, query: str) -> Scores:
        if not len(self.vectors):
            return np.zeros(0, np.float32)
        return np.asarray(self.vectors @ self._embedder.embed([query])[0], np.float32)

    def search(self, query: str, k: int = 10) -> list[Hit]:
        return best_hits(self.scores(query), k)
