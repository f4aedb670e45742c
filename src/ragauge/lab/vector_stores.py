"""Where the vectors are searched: Qdrant or Chroma, embedded or on a server, or plain memory.

A store is given vectors and positions, never text. Its collection lasts as long as the lab does.
"""

import os
import secrets
import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from importlib.util import find_spec
from typing import NamedTuple
from urllib.parse import urlsplit

from ragauge.core.errors import InputError, MissingExtra, StoreError, describe_exception
from ragauge.documents.web import public_form
from ragauge.models.remote_embedder import Vectors
from ragauge.search.hits import Hit, best_hits

Search = Callable[[Vectors, int], list[Hit]]
"""From a query's vector and a count, to the nearest positions with their cosines."""

PACKAGES = {"qdrant": "qdrant_client", "chroma": "chromadb", "memory": "numpy"}
UPLOAD_BATCH = 512
SEARCH_BREADTH = 400
"""For HNSW. Wide enough that a difference between strategies is not the index's own error."""


class VectorStore(NamedTuple):
    kind: str
    url: str | None = None

    @classmethod
    def parse(cls, spec: str | None) -> "VectorStore":
        """`qdrant`, `chroma=http://host:8000` or `memory`. By default Qdrant, if installed."""
        if spec is None:
            return cls("qdrant" if find_spec(PACKAGES["qdrant"]) else "memory")
        name, _, url = spec.partition("=")
        kind = name.lower().removesuffix("db")
        is_url = url.startswith(("http://", "https://")) and kind != "memory"
        if kind not in PACKAGES or (url and not is_url):
            raise InputError(
                "--vector-store is qdrant, chroma or memory; or, for a server, qdrant=URL or "
                "chroma=URL, as in qdrant=http://localhost:6333."
            )
        if not find_spec(PACKAGES[kind]):
            raise MissingExtra(f"--vector-store {kind}", "lab")
        return cls(kind, url or None)

    def __str__(self) -> str:
        return f"{self.kind} at {public_form(self.url)}" if self.url else self.kind

    @contextmanager
    def holding(self, vectors: Vectors) -> Iterator[Search]:
        opening: AbstractContextManager[Search] = _OPENERS[self.kind](vectors, self.url)
        try:
            search = opening.__enter__()
        except Exception as error:  # the clients' errors share no narrower base
            raise StoreError(
                f"The vector store ({self}) did not take the vectors: {describe_exception(error)}. "
                f"Is it running? If it needs a key, set {self.kind.upper()}_API_KEY."
            ) from error
        try:
            yield search
        finally:
            with suppress(Exception):  # a server that has gone must not hide the results
                opening.__exit__(None, None, None)


@contextmanager
def _memory(vectors: Vectors, url: str | None) -> Iterator[Search]:
    yield lambda query, count: best_hits(vectors @ query, count)


@contextmanager
def _qdrant(vectors: Vectors, url: str | None) -> Iterator[Search]:
    from qdrant_client import QdrantClient, models

    name, key = _collection_name(), os.environ.get("QDRANT_API_KEY")
    client = (
        QdrantClient(url=url, api_key=key, check_compatibility=False, timeout=60)
        if url
        else QdrantClient(":memory:")
    )
    breadth = models.SearchParams(hnsw_ef=SEARCH_BREADTH) if url else None

    def search(query: Vectors, count: int) -> list[Hit]:
        found = client.query_points(name, query.tolist(), limit=count, search_params=breadth)
        return [Hit(int(point.id), point.score) for point in found.points]

    # The vectors have unit length, so their dot product is their cosine.
    shape = models.VectorParams(size=vectors.shape[1], distance=models.Distance.DOT)
    client.create_collection(name, shape)
    try:
        with warnings.catch_warnings(action="ignore"):  # that embedded search is a plain scan
            client.upload_collection(
                name, vectors, ids=range(len(vectors)), batch_size=UPLOAD_BATCH, wait=True
            )
        yield search
    finally:
        client.delete_collection(name)
        client.close()


@contextmanager
def _chroma(vectors: Vectors, url: str | None) -> Iterator[Search]:
    import chromadb

    name, settings = _collection_name(), chromadb.Settings(anonymized_telemetry=False)
    if url:
        key, place = os.environ.get("CHROMA_API_KEY"), urlsplit(url)
        client = chromadb.HttpClient(
            url,
            port=place.port or (443 if place.scheme == "https" else 8000),
            headers={"x-chroma-token": key} if key else None,
            settings=settings,
        )
    else:
        client = chromadb.EphemeralClient(settings)
    collection = client.create_collection(
        name,
        configuration={"hnsw": {"space": "cosine", "ef_search": SEARCH_BREADTH}},
        embedding_function=None,
    )

    def search(query: Vectors, count: int) -> list[Hit]:
        found = collection.query([query], n_results=count, include=["distances"])
        pairs = zip(found["ids"][0], found["distances"][0], strict=True)
        return [Hit(int(position), 1 - distance) for position, distance in pairs]

    try:
        for start in range(0, len(vectors), UPLOAD_BATCH):
            batch = vectors[start : start + UPLOAD_BATCH]
            collection.add([str(start + number) for number in range(len(batch))], batch)
        yield search
    finally:
        client.delete_collection(name)


def _collection_name() -> str:
    return f"ragauge-lab-{secrets.token_hex(6)}"


_OPENERS = {"qdrant": _qdrant, "chroma": _chroma, "memory": _memory}
