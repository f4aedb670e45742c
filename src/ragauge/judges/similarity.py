"""The answer's nearness to its references, which comes from embeddings under every judge."""

from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from ragauge.core.cache import Cache, digest
from ragauge.core.findings import Findings, Inquiry, Need, Usage
from ragauge.core.results import JudgeInfo
from ragauge.core.sample import Sample
from ragauge.core.settings import load_settings
from ragauge.judges.base import Judge
from ragauge.models.chat import LlmOptions, ReplyFailed


class EmbeddingsTable(Struct, forbid_unknown_fields=True):
    model: str
    base_url: str | None = None


def compared_texts(sample: Sample) -> list[str]:
    return [sample.answer or "", *sample.references]


def nearest(vectors: Any) -> float:
    """The greatest cosine between the first of some unit vectors and the rest."""
    return float((vectors[1:] @ vectors[0]).max())


def local_similarity(sample: Sample, cache: Cache) -> float:
    from ragauge.models.embedder import Embedder

    embedder, texts = Embedder(), compared_texts(sample)
    key = digest("similarity", embedder.identity, texts)
    if (kept := cache.get(key)) is None:
        cache.put(key, kept := repr(nearest(embedder.embed(texts))))
    return float(kept)


def with_configured_embeddings(judge: Judge, cache: Cache, options: LlmOptions) -> Judge:
    """The judge itself, unless `[embeddings]` names a service."""
    table = load_settings().section("embeddings", EmbeddingsTable, None)
    return RemoteSimilarity(judge, table, cache, options) if table else judge


class RemoteSimilarity(Judge):
    """Answers `SIMILARITY` from a service, and leaves the rest to another judge."""

    def __init__(
        self, judge: Judge, table: EmbeddingsTable, cache: Cache, options: LlmOptions
    ) -> None:
        from ragauge.models.remote_embedder import RemoteEmbedder

        self._judge = judge
        self._embedder = RemoteEmbedder(table.model, table.base_url, cache, options)
        self._is_used = False
        self.concurrency = judge.concurrency

    @property
    def info(self) -> JudgeInfo:
        info, name = self._judge.info, self._embedder.endpoint.name
        if not self._is_used:
            return info
        parameters = {**info.parameters, "embeddings": name}
        return JudgeInfo(info.name, digest(info.version, name)[:8], parameters)

    @property
    def usage(self) -> Usage:
        return self._judge.usage + self._embedder.usage

    def check(self, inquiry: Inquiry) -> None:
        self._is_used = Need.SIMILARITY in inquiry.needs
        if inquiry.needs == Need.SIMILARITY:
            self.concurrency = self._embedder.concurrency
        self._judge.check(_the_rest(inquiry))

    async def find(self, sample: Sample, inquiry: Inquiry) -> Findings:
        rest = _the_rest(inquiry)
        found = await self._judge.find(sample, rest) if rest.needs else Findings()
        if Need.SIMILARITY not in inquiry.needs:
            return found
        try:
            vectors = await self._embedder.embed(compared_texts(sample))
        except ReplyFailed as error:
            return replace(found, failures={**found.failures, Need.SIMILARITY.field: str(error)})
        return replace(found, similarity=nearest(vectors))

    def notes(self) -> list[str]:
        return self._judge.notes()

    async def finish(self) -> None:
        await self._judge.finish()

    async def aclose(self) -> None:
        await self._embedder.aclose()
        await self._judge.aclose()


def _the_rest(inquiry: Inquiry) -> Inquiry:
    return replace(inquiry, needs=inquiry.needs & ~Need.SIMILARITY)
