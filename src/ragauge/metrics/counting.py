"""The few ways in which findings are counted, each with its reason in words."""

from collections.abc import Callable, Collection, Sequence
from functools import wraps
from typing import Any

from ragauge.core.findings import Claim, Decision, Findings
from ragauge.core.sample import Sample
from ragauge.core.score import DECLINED, Score

NO_CLAIMS = Score.skipped("the answer makes no claims")
NO_REFERENCE_CLAIMS = Score.skipped("the reference makes no claims")

Formula = Callable[[Sample, Findings], Score]


def share(good: Sequence[bool], things: str, fault: str, **details: Any) -> Score:
    """The share that is good, as in "1 of 2 claims is unsupported"."""
    bad = len(good) - sum(good)
    reason = f"{bad} of {len(good)} {things} {'is' if bad == 1 else 'are'} {fault}"
    return Score.of(sum(good) / len(good), reason, **details)


def share_supported(claims: tuple[Claim, ...], things: str, fault: str) -> Score:
    return share([claim.supported for claim in claims], things, fault, claims=claims)


def share_of_yes(decisions: Sequence[Decision], things: str, fault: str, if_none: str) -> Score:
    if not decisions:
        return Score.skipped(if_none)
    named = [decision.about for decision in decisions if not decision.yes and decision.about]
    examples = f": {'; '.join(text[:80] for text in named[:3])}" if named else ""
    return share([decision.yes for decision in decisions], things, fault + examples)


def yes_or_no(decision: Decision, if_yes: str, if_no: str) -> Score:
    reason = decision.reason or (if_yes if decision.yes else if_no)
    return Score.of(decision.yes, reason, probability=decision.probability)


def average_precision(useful: Collection[int], purpose: str) -> Score:
    """How near the top the useful chunks stand."""
    ranks = sorted({position + 1 for position in useful})
    if not ranks:
        return Score.of(0, f"no chunk supports {purpose}")
    value = sum(found / rank for found, rank in enumerate(ranks, 1)) / len(ranks)
    return Score.of(value, f"{purpose} is supported at rank {', '.join(map(str, ranks))}")


def over_claims(formula: Formula) -> Formula:
    """Skip an answer that asserts nothing, so that it can neither pass nor fail."""

    @wraps(formula)
    def guarded(sample: Sample, found: Findings) -> Score:
        if found.declining.yes:
            return DECLINED
        return formula(sample, found) if found.answer_support.claims else NO_CLAIMS

    return guarded
