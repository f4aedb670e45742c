"""The models that read one language or many, with the heads that were fitted on their output."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from ragauge.core.findings import Decision
from ragauge.judges.local.heads import Features, load_heads
from ragauge.models import embedder, entailment, reranker
from ragauge.models.embedder import Embedder
from ragauge.models.entailment import Entailment
from ragauge.models.reranker import Reranker


@dataclass(frozen=True)
class Kit:
    """Making one loads nothing: each model loads when it is first asked."""

    name: str
    entailment: Entailment
    reranker: Reranker
    embedder: Embedder

    @classmethod
    def english(cls) -> Self:
        return cls("english", Entailment(), Reranker(), Embedder())

    @classmethod
    def multilingual(cls) -> Self:
        return cls(
            "multilingual",
            Entailment(entailment.MULTILINGUAL_MODEL),
            Reranker(reranker.MULTILINGUAL_MODEL),
            Embedder(embedder.MULTILINGUAL_MODEL),
        )

    @property
    def is_multilingual(self) -> bool:
        return self.name == "multilingual"

    @property
    def identity(self) -> tuple[str, ...]:
        return self.entailment.identity, self.reranker.identity, self.embedder.identity

    def probability(self, head: str, features: Features, states: Iterable[float] = ()) -> float:
        return load_heads()[self.name][head].probability(features, states)

    def cosines(self, text: str, others: list[str]) -> list[float]:
        vectors = self.embedder.embed([text, *others])
        return [float((vector * vectors[0]).sum()) for vector in vectors[1:]]


def decide(probability: float, about: str | None = None, reason: str | None = None) -> Decision:
    return Decision(probability >= 0.5, probability, reason, about)
