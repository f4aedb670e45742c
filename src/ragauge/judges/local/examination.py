"""How each finding is made. A property has the name of its field in `Findings`."""

from functools import cached_property

from ragauge.core.findings import Decision, Need, Support
from ragauge.core.sample import Sample
from ragauge.judges.local import relevance
from ragauge.judges.local.correctness import SURE, judge_correctness
from ragauge.judges.local.kit import Kit, decide
from ragauge.judges.local.mentions import find_mentions
from ragauge.judges.local.statements import statements
from ragauge.judges.local.support.checker import Roles, SupportChecker
from ragauge.judges.references import closest_reference
from ragauge.text.claims import Assertion, split_claims
from ragauge.text.declining import asks_to_clarify, declines_in_part
from ragauge.text.questions import asks_cause_or_effect, in_conversation, question_parts
from ragauge.text.sentences import split_sentences

_OF_RETRIEVAL = ("question", "contexts")
_OF_ANSWER = ("question", "answer", "ambiguity", "explaining contexts")
_OF_GROUNDING = ("question", "answer", "contexts")
_OF_MATCH = ("question", "answer", "reference", "ambiguity")
_OF_RECALL = ("question", "reference", "contexts", "closest reference")
READS: dict[Need, tuple[str, ...]] = {
    Need.ANSWER_SUPPORT: _OF_GROUNDING,
    Need.ANSWER_SOURCES: _OF_GROUNDING,
    Need.REFERENCE_SUPPORT: _OF_RECALL,
    Need.REFERENCE_SOURCES: _OF_RECALL,
    Need.REFERENCE_ENTITIES: _OF_RECALL,
    Need.ANSWER_MATCH: _OF_MATCH,
    Need.REFERENCE_COVERAGE: _OF_MATCH,
    Need.CORRECTNESS: _OF_MATCH,
    Need.SIMILARITY: ("answer", "reference"),
    Need.CHUNK_RELEVANCE: _OF_RETRIEVAL,
    Need.SENTENCE_RELEVANCE: _OF_RETRIEVAL,
    Need.ANSWERABILITY: _OF_RETRIEVAL,
    Need.QUESTION_COVERAGE: _OF_ANSWER,
    Need.CLAIM_RELEVANCE: _OF_ANSWER,
    Need.ANSWER_RELEVANCE: _OF_ANSWER,
    Need.SELF_CONTAINMENT: _OF_ANSWER,
    Need.DECLINING: _OF_ANSWER,
}
"""What each finding depends on, and so what it is cached under."""


def explaining_contexts(sample: Sample) -> tuple[str, ...]:
    """The contexts, for a question whose link to a good answer may show only in them."""
    return tuple(sample.contexts or ()) if asks_cause_or_effect(sample.question or "") else ()


class Examination:
    """One sample under one set of models. Work that findings share is done once, when needed."""

    def __init__(self, sample: Sample, kit: Kit) -> None:
        self._sample, self._kit = sample, kit
        self._question, self._answer = sample.question or "", sample.answer or ""
        self._chunks = sample.contexts or ()

    @cached_property
    def answer_support(self) -> Support:
        return self._checker.check(self._answer, self._chunks)

    @property
    def answer_sources(self) -> list[list[int]]:
        return self._checker.sources(self.answer_support.claims, self._chunks)

    @cached_property
    def reference_support(self) -> Support:
        return self._checker.check(self._reference, self._chunks, Roles("reference"))

    @property
    def reference_sources(self) -> list[int]:
        by_claim = self._checker.sources(self.reference_support.claims, self._chunks)
        return sorted({chunk for chunks in by_claim for chunk in chunks})

    @property
    def reference_entities(self) -> list[Decision]:
        return find_mentions(self._reference, self._chunks)

    @property
    def answer_match(self) -> Support:
        return self._against(self._answer, self._reference, Roles("answer", "reference"))

    @property
    def reference_coverage(self) -> Support:
        return self._against(self._reference, self._answer, Roles("reference", "answer"))

    @property
    def correctness(self) -> Decision:
        if self._asks_which_is_meant:
            return decide(SURE, reason="it asks which reading is meant")
        if self.declining.yes:
            return decide(1 - SURE)
        references = self._sample.references
        if self._sample.is_ambiguous:  # a reference may give each reading its own sentence
            references = tuple(
                reading for text in references for s in statements(text) for reading in s.split(";")
            )
        return judge_correctness(self._kit, self._question, self._answer, references)

    @property
    def similarity(self) -> float:
        return max(self._kit.cosines(self._answer, list(self._sample.references)))

    @property
    def chunk_relevance(self) -> list[Decision]:
        return relevance.judge_passages(self._kit, self._question, self._chunks, self._follow_up)

    @property
    def sentence_relevance(self) -> list[Decision]:
        sentences = [span.text for chunk in self._chunks for span in split_sentences(chunk)]
        return relevance.judge_passages(self._kit, self._question, sentences, self._follow_up)

    @property
    def answerability(self) -> Decision:
        return _likeliest(
            [relevance.judge_answerability(self._kit, q, self._chunks) for q in self._readings]
        )

    @property
    def question_coverage(self) -> list[Decision]:
        parts = question_parts(self._question)
        if len(parts) == 1:
            return [decide(self.answer_relevance.probability or 0, about=self._question)]
        return relevance.judge_parts(self._kit, parts, self._answer)

    @property
    def claim_relevance(self) -> list[Decision]:
        if len(self._claims) == 1:
            return [decide(self.answer_relevance.probability or 0, about=self._claims[0].stated)]
        return [
            decide(self._addresses(claim.text, "claim").probability or 0, about=claim.stated)
            for claim in self._claims
        ]

    @cached_property
    def answer_relevance(self) -> Decision:
        if self._asks_which_is_meant:
            return decide(SURE, reason="it asks which reading is meant")
        if not self._claims:
            return decide(1 - SURE, reason="it asserts nothing")
        alone = self._addresses(self._answer, "answer")
        if alone.yes or not (chunks := explaining_contexts(self._sample)):
            return alone
        origin = self._checker.origin(self._claims[0], chunks)
        return _likeliest([alone, self._addresses(origin, "answer")]) if origin else alone

    @property
    def self_containment(self) -> Decision:
        return self._addresses(self._answer, "self-contained")

    @cached_property
    def declining(self) -> Decision:
        declines = declines_in_part(self._answer) and not self._claims
        return decide(SURE if declines else 1 - SURE)

    @cached_property
    def _checker(self) -> SupportChecker:
        return SupportChecker(self._kit, self._question, self._follow_up)

    @cached_property
    def _reference(self) -> str:
        return closest_reference(self._sample)

    @cached_property
    def _claims(self) -> list[Assertion]:
        return split_claims(self._answer, self._question)

    @cached_property
    def _follow_up(self) -> str:
        return in_conversation(self._question, self._sample.history)

    @property
    def _readings(self) -> list[str]:
        """The question by itself, and as a follow-up if it may be one."""
        return list(dict.fromkeys([self._question, self._follow_up]))

    @property
    def _asks_which_is_meant(self) -> bool:
        return self._sample.is_ambiguous and asks_to_clarify(self._answer)

    def _against(self, text: str, other: str, roles: Roles) -> Support:
        return self._checker.check(text, [self._standing_alone(other)], roles)

    def _standing_alone(self, text: str) -> str:
        """As a source, "Oslo" supports nothing until it is read with the question."""
        claims = split_claims(text, self._question)
        return claims[0].text if len(claims) == 1 and len(split_sentences(text)) == 1 else text

    def _addresses(self, text: str, head: str) -> Decision:
        asked = dict.fromkeys([*self._readings, *question_parts(self._question)])
        return _likeliest([relevance.judge_answer(self._kit, q, text, head) for q in asked])


def _likeliest(decisions: list[Decision]) -> Decision:
    return max(decisions, key=lambda decision: decision.probability or 0)
