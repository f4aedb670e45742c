"""Is the answer relevant, complete and right?"""

from ragauge.core.findings import Findings, Need
from ragauge.core.sample import Sample
from ragauge.core.score import DECLINED, Score
from ragauge.metrics import guards
from ragauge.metrics.base import Metric, metric
from ragauge.metrics.counting import (
    NO_REFERENCE_CLAIMS,
    share_of_yes,
    share_supported,
    yes_or_no,
)

CLAIM_F1 = Need.ANSWER_MATCH | Need.REFERENCE_COVERAGE | Need.DECLINING
SIMILARITY_WEIGHT = 0.25
WRONGLY_DECLINED = Score.of(0, DECLINED.reason)
BY_REFERENCE = {
    "reads": ("answer", "reference"),
    "guards": (guards.is_answerable, guards.has_reference, guards.zero_if_empty_answer),
}


def _for_declining(sample: Sample, found: Findings) -> Score:
    """Declining is the right answer exactly when the documents hold none."""
    right = sample.answerable is False
    sure = found.declining.probability
    chance = None if sure is None else sure if right else 1 - sure
    return Score.of(right, DECLINED.reason, probability=chance)


@metric(
    reads=("question", "answer"),
    needs=Need.ANSWER_RELEVANCE | Need.DECLINING,
    guards=(guards.has_question, guards.zero_if_empty_answer),
    binary=True,
)
def answer_relevance(sample: Sample, found: Findings) -> Score:
    """Whether the answer addresses the question."""
    if found.declining.yes and not sample.is_ambiguous:
        return _for_declining(sample, found)
    return yes_or_no(found.answer_relevance, "it addresses the question", "it is off the question")


class Correct(Metric):
    """Whether the answer gives the reference's answer, whatever the wording, unit or rounding."""

    name = "correct"
    reads = ("answer", "reference")
    needs = Need.CORRECTNESS | Need.DECLINING
    binary = True

    def settle(self, sample: Sample) -> Score | None:
        no_gold = None if sample.answerable is False else guards.has_reference(sample)
        return no_gold or guards.zero_if_empty_answer(sample)

    def needs_for(self, sample: Sample) -> Need:
        return self.needs if sample.references else Need.DECLINING

    def score(self, sample: Sample, found: Findings) -> Score:
        asks_which_is_meant = sample.is_ambiguous and found.correctness.yes
        if found.declining.yes and not asks_which_is_meant:
            return _for_declining(sample, found)
        if not sample.references:
            return Score.of(0, "it answers a question that the documents cannot answer")
        return yes_or_no(found.correctness, "it matches the reference", "it misses the reference")


class Completeness(Metric):
    """Share of the reference's claims that the answer covers, or else of the question's parts."""

    name = "completeness"
    reads = ("answer", "reference|question")
    needs = Need.REFERENCE_COVERAGE | Need.QUESTION_COVERAGE | Need.DECLINING

    def settle(self, sample: Sample) -> Score | None:
        no_gold = None if sample.references else guards.has_question(sample)
        return guards.is_answerable(sample) or no_gold or guards.zero_if_empty_answer(sample)

    def needs_for(self, sample: Sample) -> Need:
        coverage = Need.REFERENCE_COVERAGE if sample.references else Need.QUESTION_COVERAGE
        return coverage | Need.DECLINING

    def score(self, sample: Sample, found: Findings) -> Score:
        if found.declining.yes:
            return WRONGLY_DECLINED
        if not sample.references:
            parts = found.question_coverage
            return share_of_yes(parts, "parts of the question", "unanswered", "nothing is asked")
        if not (claims := found.reference_coverage.claims):
            return NO_REFERENCE_CLAIMS
        return share_supported(claims, "reference claims", "not in the answer")


@metric(needs=CLAIM_F1, **BY_REFERENCE)
def factual_correctness(sample: Sample, found: Findings) -> Score:
    """F1 of claim precision, over the answer's claims, and recall, over the reference's."""
    made, wanted = found.answer_match.claims, found.reference_coverage.claims
    if found.declining.yes:
        return WRONGLY_DECLINED
    if not wanted:
        return NO_REFERENCE_CLAIMS
    right, covered = (sum(claim.supported for claim in claims) for claims in (made, wanted))
    precision, recall = right / max(len(made), 1), covered / len(wanted)
    reason = (
        f"{right} of the answer's {len(made)} claims are in the reference, "
        f"and {covered} of the reference's {len(wanted)} are in the answer"
    )
    f1 = 2 * precision * recall / (precision + recall) if right and covered else 0
    return Score.of(f1, reason, claims=made)


@metric(needs=Need.SIMILARITY, **BY_REFERENCE)
def answer_similarity(sample: Sample, found: Findings) -> Score:
    """Embedding cosine between the answer and the reference. A negative one counts as 0."""
    return Score.of(min(max(found.similarity, 0), 1))


@metric(needs=CLAIM_F1 | Need.SIMILARITY, **BY_REFERENCE)
def answer_correctness(sample: Sample, found: Findings) -> Score:
    """0.75 × factual correctness + 0.25 × similarity."""
    facts: Score = factual_correctness(sample, found)
    if facts.value is None:
        return facts
    similarity = answer_similarity(sample, found).value
    value = (1 - SIMILARITY_WEIGHT) * facts.value + SIMILARITY_WEIGHT * similarity
    return Score.of(value, f"{facts.reason}; similarity is {similarity:.2f}")


@metric(
    reads=("question", "answer"),
    needs=Need.CLAIM_RELEVANCE | Need.DECLINING,
    guards=(guards.has_question, guards.skip_if_empty_answer),
)
def conciseness(sample: Sample, found: Findings) -> Score:
    """Share of the answer's claims that bear on the question."""
    if found.declining.yes:
        return DECLINED
    claims = found.claim_relevance
    return share_of_yes(claims, "claims", "beside the question", "the answer makes no claims")


@metric(
    reads=("question", "answer"),
    needs=Need.SELF_CONTAINMENT | Need.DECLINING,
    guards=(guards.has_question, guards.zero_if_empty_answer),
    binary=True,
)
def self_contained(sample: Sample, found: Findings) -> Score:
    """Whether the question can be told from the answer alone."""
    if found.declining.yes:
        return DECLINED
    return yes_or_no(found.self_containment, "it stands alone", "it needs the question beside it")
