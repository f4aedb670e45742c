"""Checking a figure against the figures of a source: stated there, worked out, or at odds."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations, permutations

from ragauge.text.number import Number
from ragauge.text.units import CLOCK, PERCENT

MOST_OPERANDS = 12
"""Among many figures some pair gives almost any result, so only the first few are tried."""


def stated(number: Number, sources: Sequence[Number]) -> Number | None:
    """The first source that this figure fairly reports."""
    return next((source for source in sources if number.agrees_with(source)), None)


def derivation(number: Number, sources: Sequence[Number]) -> str | None:
    """How the figure follows from the sources, such as "$40 + $9". Give the likeliest first."""
    if number.dates or number.unit == CLOCK:
        return None
    usable = (source for source in sources if not source.incidental and source.unit != CLOCK)
    operands = list({(s.value, s.unit): s for s in usable if s.value}.values())[:MOST_OPERANDS]
    for value, scale, working in _results(number, operands):
        if any(number.reports(math.copysign(value * by, number.value)) for by in (1, scale)):
            return working
    return None


def rival(number: Number, sources: Sequence[Number]) -> Number | None:
    """The source most likely to be what a wrong figure should have been: one of the same kind."""
    rivals = [source for source in sources if source.kind == number.kind and not source.incidental]
    return min(rivals, key=lambda source: _distance(number, source), default=None)


def _distance(number: Number, source: Number) -> tuple[bool, float]:
    digits = [f"{abs(item.value):e}".partition("e")[0] for item in (number, source)]
    gap = abs(number.value - source.value) / (abs(number.value) + abs(source.value) or 1)
    return digits[0] != digits[1], gap


def _results(wanted: Number, operands: list[Number]) -> Iterator[tuple[float, float, str]]:
    """Each result that has the wanted unit, the scale that it may carry, and its working."""
    amounts = [operand for operand in operands if not operand.dates]
    for a, b in combinations([operand for operand in operands if operand.dates], 2):
        if wanted.unit is None or "year" in wanted.text:
            yield a.value - b.value, 1.0, f"the years between {a.text} and {b.text}"
    alike = [a for a in amounts if a.unit == wanted.unit or (not a.unit and a.table_scale > 1)]
    for count in (2, 3):
        for terms in combinations(alike, count):
            total = sum(term.value for term in terms)
            yield total, terms[0].table_scale, " + ".join(term.text for term in terms)
    for a, b in permutations(amounts, 2):
        if a in alike and b in alike and a.value > b.value:
            yield a.value - b.value, a.table_scale, f"{a.text} - {b.text}"
        if a.unit == b.unit and wanted.unit == PERCENT:
            yield 100 * a.value / b.value, 1.0, f"{a.text} ÷ {b.text}"
            yield 100 * (a.value / b.value - 1), 1.0, f"the change from {b.text} to {a.text}"
        elif a.unit == b.unit and wanted.unit is None:
            yield a.value / b.value, 1.0, f"{a.text} ÷ {b.text}"
        if a.unit == wanted.unit and b.unit == PERCENT:
            yield a.value * b.value / 100, a.table_scale, f"{b.text} of {a.text}"
        elif a.unit == wanted.unit and a.unit and b.kind != a.kind:
            yield a.value * b.value, a.table_scale, f"{a.text} × {b.text}"
            yield a.value / b.value, a.table_scale, f"{a.text} ÷ {b.text}"
