"""Is the answer true to the retrieved chunks?"""

from ragauge.core.findings import Claim, Findings, Need
from ragauge.core.sample import Sample
from ragauge.core.score import Score
from ragauge.metrics import guards
from ragauge.metrics.base import metric
from ragauge.metrics.counting import over_claims, share, share_supported

READS = ("answer", "contexts")
CLAIMS = Need.ANSWER_SUPPORT | Need.DECLINING
GUARDS = (guards.skip_if_empty_answer, guards.has_contexts)


@metric(reads=READS, needs=CLAIMS, guards=GUARDS)
@over_claims
def faithfulness(sample: Sample, found: Findings) -> Score:
    """Share of the answer's claims that the retrieved chunks support."""
    return share_supported(found.answer_support.claims, "claims", "unsupported")


@metric(reads=READS, needs=CLAIMS, guards=GUARDS, binary=True)
@over_claims
def grounded(sample: Sample, found: Findings) -> Score:
    """Whether the chunks support every claim."""
    support = found.answer_support
    counted = share_supported(support.claims, "claims", "unsupported")
    return Score.of(
        counted.value == 1, counted.reason, probability=support.probability, claims=support.claims
    )


@metric(reads=READS, needs=CLAIMS, guards=(*GUARDS, guards.skip_if_nothing_retrieved))
@over_claims
def factual_consistency(sample: Sample, found: Findings) -> Score:
    """Share of the claims that the chunks don't contradict."""
    claims = found.answer_support.claims
    consistent = [claim.verdict != "contradicted" for claim in claims]
    return share(consistent, "claims", "contradicted", claims=claims)


@metric(
    reads=(*READS, "reference"),
    needs=CLAIMS | Need.ANSWER_MATCH,
    guards=(*GUARDS, guards.has_reference, guards.skip_if_nothing_retrieved),
    higher_is_better=False,
)
@over_claims
def noise_sensitivity(sample: Sample, found: Findings) -> Score:
    """Share of the claims that are wrong by the reference, yet taken from a chunk."""
    claims = found.answer_support.claims
    misled = sum(
        claim.supported and _is_wrong(claim, found.answer_match.claims) for claim in claims
    )
    reason = f"{misled} of {len(claims)} claims came from a chunk and not from the reference"
    return Score.of(misled / len(claims), reason)


def _is_wrong(claim: Claim, against_reference: tuple[Claim, ...]) -> bool:
    # The two lists of claims may be cut differently, so they are joined by place.
    same_place = [c for c in against_reference if c.start < claim.end and claim.start < c.end]
    same_words = [other for other in same_place if other.text == claim.text]
    return any(not other.supported for other in same_words or same_place)
