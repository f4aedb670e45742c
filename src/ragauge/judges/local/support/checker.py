"""Each claim's verdict, with its evidence and the reason."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from ragauge.core.findings import Claim, Evidence, Support
from ragauge.judges.local.kit import Kit
from ragauge.judges.local.support.inspection import ADDS_EVIDENCE, Inspection, inspect
from ragauge.judges.local.support.source import Source
from ragauge.judges.local.support.weighing import (
    PASS_MARK,
    Belief,
    chance_of_all,
    to_give_up,
    weigh,
)
from ragauge.text.claims import Assertion, split_claims

_SUPPORTS_IN_PART = 0.2
_WORTH_READING = 0.7
_MOST_PASSAGES_READ = 8
_WEAKEST = "among the least certain of several doubtful claims, which are unlikely all to hold"


class Roles(NamedTuple):
    """What a reason calls the text that is checked, and the one that it is checked against."""

    text: str = "answer"
    source: str = "context"


_USUAL = Roles()


class SupportChecker:
    """For one sample: it remembers the passages that it has indexed."""

    def __init__(self, kit: Kit, question: str = "", conversation: str = "") -> None:
        """A claim may repeat the `conversation` without support from the passages."""
        self._kit, self._question, self._given = kit, question, conversation or question
        embed = kit.embedder.embed if kit.is_multilingual else None
        self._source = lru_cache(None)(lambda passages: Source(passages, embed))

    def check(self, text: str, passages: Sequence[str], roles: Roles = _USUAL) -> Support:
        source = self._source(tuple(passages))
        inspections = inspect(split_claims(text, self._question, passages), source, self._given)
        beliefs = weigh(inspections, self._kit)
        if not beliefs:
            return Support(())
        chances = [belief.supported for belief in beliefs]
        doubted = to_give_up(chances)
        claims = (
            _verdict(inspection, belief, source, roles, is_doubted=position in doubted)
            for position, (inspection, belief) in enumerate(zip(inspections, beliefs, strict=True))
        )
        return Support(tuple(claims), chance_of_all(chances))

    def sources(self, claims: Sequence[Claim], passages: Sequence[str]) -> list[list[int]]:
        """For each claim, every passage that supports it wholly or in part."""
        return [self._sources(claim, passages) if claim.supported else [] for claim in claims]

    def origin(self, claim: Assertion, passages: Sequence[str]) -> str:
        """The sentence that the claim's words were taken from, if any, after the one before it."""
        source = self._source(tuple(passages))
        match = inspect([claim], source)[0].match
        if match.coverage < _WORTH_READING:
            return ""
        last = match.lines[0]
        lines = source.lines[max(last - 1, 0) : last + 1]
        return " ".join(e.statement.text for e in lines if e.passage == lines[-1].passage)

    def _sources(self, claim: Claim, passages: Sequence[str]) -> list[int]:
        assertion = [Assertion(claim.text, claim.start, claim.end, claim.text)]
        whole = self._source(tuple(passages))
        (together,) = inspect(assertion, whole, self._given)
        found = {whole.lines[at].passage for at in together.match.telling(_SUPPORTS_IN_PART)}
        alone = {
            number: inspect(assertion, self._source((passage,)), self._given)[0]
            for number, passage in enumerate(passages)
            if number not in found
        }
        least = _WORTH_READING * together.match.coverage
        likely = [number for number, each in alone.items() if each.match.coverage >= least]
        likely = sorted(likely, key=lambda at: -alone[at].match.coverage)[:_MOST_PASSAGES_READ]
        beliefs = weigh([alone[number] for number in likely], self._kit)
        found |= {at for at, own in zip(likely, beliefs, strict=True) if own.supported >= PASS_MARK}
        return sorted(found)


def _verdict(
    inspection: Inspection, belief: Belief, source: Source, roles: Roles, is_doubted: bool
) -> Claim:
    def evidence(lines: Sequence[int]) -> tuple[Evidence, ...]:
        chosen = (source.lines[position] for position in dict.fromkeys(lines))
        return tuple(Evidence(e.passage, e.statement.start, e.statement.end) for e in chosen)

    claim, chance = inspection.claim, belief.supported
    place = (claim.text, claim.start, claim.end)
    telling = inspection.match.telling(ADDS_EVIDENCE)
    if not is_doubted:
        ruled = [ruling.line for ruling in inspection.rulings]
        working = " ".join(inspection.figures.workings) or None
        return Claim(*place, "supported", chance, evidence([*ruled, *telling]), working)
    if chance >= PASS_MARK:
        return Claim(*place, "unsupported", chance, (), _WEAKEST)
    if ruling := inspection.objection:
        return Claim(*place, ruling.verdict, chance, evidence([ruling.line]), ruling.reason)
    if belief.contradicted:
        reason = _wrong_figures(inspection, roles) or f"the {roles.source} says otherwise"
        return Claim(*place, "contradicted", chance, evidence(telling), reason)
    return Claim(*place, "unsupported", chance, (), _what_is_missing(inspection, roles.source))


def _wrong_figures(inspection: Inspection, roles: Roles) -> str:
    return "; ".join(
        f"the {roles.text} says {said.text}; the {roles.source} says {known.text}"
        for said, known in inspection.figures.rivals[:2]
    )


def _what_is_missing(inspection: Inspection, source: str) -> str:
    if not inspection.premise:
        return f"there is no {source}"
    if missing := inspection.figures.missing:
        return f"the {source} does not give {', '.join(number.text for number in missing[:3])}"
    return f"the {source} does not say this"
