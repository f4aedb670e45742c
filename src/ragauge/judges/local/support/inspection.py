"""Everything that is known about a claim before the encoder reads it."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from ragauge.judges.local.heads import Features
from ragauge.judges.local.support.features import measure
from ragauge.judges.local.support.fields import Fields, Ruling
from ragauge.judges.local.support.figures import Figures, check_figures
from ragauge.judges.local.support.source import Match, Source
from ragauge.judges.local.support.terms import terms_of
from ragauge.text.claims import Assertion
from ragauge.text.numbers import find_numbers

_MANY_CLAIMS = 12
ADDS_EVIDENCE = 0.08
"""The share of a claim that a further line must hold to count as evidence."""


class Inspection(NamedTuple):
    """`core` is the least text that has the claim's words; `premise` is all that bears on it."""

    claim: Assertion
    match: Match
    core: str
    premise: str
    figures: Figures
    rulings: list[Ruling]
    features: Features

    @property
    def objection(self) -> Ruling | None:
        """A field of a record that rules the claim out."""
        against = (ruling for ruling in self.rulings if ruling.verdict != "supported")
        return min(against, default=None)


def inspect(claims: Sequence[Assertion], source: Source, question: str = "") -> list[Inspection]:
    fields, asked_numbers = Fields(source), find_numbers(question)
    asked = terms_of(question, asked_numbers)

    def inspection(claim: Assertion) -> Inspection:
        numbers = [number for number in find_numbers(claim.text) if not number.incidental]
        terms = terms_of(claim.text, numbers)
        match = source.match(claim.text, terms, asked)
        core = source.premise(match, match.telling(ADDS_EVIDENCE))
        premise, rulings = source.premise(match, match.lines), fields.rule_on(claim.text)
        figures = check_figures(claim.text, numbers, asked_numbers, source, match)
        features = measure(claim, terms, set(asked), source, match, premise, figures, rulings)
        # Faults are rarer among the claims of a long answer than in an answer of one sentence.
        features["claims"] = math.log(min(len(claims), _MANY_CLAIMS))
        # The encoder cannot do sums, but it can tell whether a sum is the one that is claimed.
        core, premise = (" ".join([text, *figures.workings]) for text in (core, premise))
        return Inspection(claim, match, core, premise, figures, rulings, features)

    return list(map(inspection, claims))
