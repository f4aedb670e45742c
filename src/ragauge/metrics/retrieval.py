"""Did retrieval bring what the question needs? Judged from the text, with no gold ids."""

from ragauge.core.findings import Findings, Need
from ragauge.core.sample import Sample
from ragauge.core.score import ChunkRelevance, Score
from ragauge.metrics import guards
from ragauge.metrics.base import metric
from ragauge.metrics.counting import (
    NO_REFERENCE_CLAIMS,
    average_precision,
    over_claims,
    share,
    share_of_yes,
    share_supported,
    yes_or_no,
)

BY_QUESTION = {
    "reads": ("question", "contexts"),
    "guards": (guards.is_answerable, guards.has_question, guards.zero_if_nothing_retrieved),
}
BY_REFERENCE = {
    "reads": ("reference", "contexts"),
    "guards": (guards.is_answerable, guards.has_reference, guards.zero_if_nothing_retrieved),
}


@metric(needs=Need.CHUNK_RELEVANCE, **BY_QUESTION)
def context_relevance(sample: Sample, found: Findings) -> Score:
    """Share of the chunks that help to answer the question."""
    chunks = tuple(ChunkRelevance(each.yes, each.probability) for each in found.chunk_relevance)
    return share([chunk.relevant for chunk in chunks], "chunks", "irrelevant", chunks=chunks)


@metric(needs=Need.SENTENCE_RELEVANCE, **BY_QUESTION)
def context_density(sample: Sample, found: Findings) -> Score:
    """Share of the chunks' sentences that the question needs."""
    needed = [sentence.yes for sentence in found.sentence_relevance]
    return share(needed, "sentences", "not needed") if needed else Score.of(0, "no sentences")


@metric(needs=Need.ANSWERABILITY, binary=True, **BY_QUESTION)
def answerability(sample: Sample, found: Findings) -> Score:
    """Whether the chunks are enough to answer."""
    return yes_or_no(found.answerability, "the chunks hold an answer", "the chunks hold no answer")


@metric(needs=Need.REFERENCE_SUPPORT | Need.REFERENCE_SOURCES, **BY_REFERENCE)
def context_precision(sample: Sample, found: Findings) -> Score:
    """Average precision of the chunks that support the reference."""
    if not found.reference_support.claims:
        return NO_REFERENCE_CLAIMS
    return average_precision(found.reference_sources, "the reference")


@metric(needs=Need.REFERENCE_SUPPORT, **BY_REFERENCE)
def context_recall(sample: Sample, found: Findings) -> Score:
    """Share of the reference's claims that are found in the chunks."""
    if not (claims := found.reference_support.claims):
        return NO_REFERENCE_CLAIMS
    return share_supported(claims, "reference claims", "not in the chunks")


@metric(needs=Need.REFERENCE_ENTITIES, **BY_REFERENCE)
def context_entity_recall(sample: Sample, found: Findings) -> Score:
    """Share of the reference's names, dates and figures that are found in the chunks."""
    return share_of_yes(
        found.reference_entities, "entities", "not in the chunks", "the reference names no entity"
    )


@metric(
    reads=("answer", "contexts"),
    needs=Need.ANSWER_SUPPORT | Need.ANSWER_SOURCES | Need.DECLINING,
    guards=(guards.is_answerable, guards.zero_if_nothing_retrieved, guards.skip_if_empty_answer),
)
@over_claims
def context_utilization(sample: Sample, found: Findings) -> Score:
    """Average precision of the chunks that support the answer."""
    return average_precision(set().union(*found.answer_sources), "the answer")
