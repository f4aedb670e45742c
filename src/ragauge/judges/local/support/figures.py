"""A claim's numbers against the source's: stated in the evidence, worked out, or at odds."""

from typing import NamedTuple

from ragauge.judges.local.support.source import Match, Source
from ragauge.judges.local.support.terms import figure_terms
from ragauge.text.arithmetic import derivation, rival, stated
from ragauge.text.numbers import Number

_MOST_LINES = 50


class Figures(NamedTuple):
    """The claim's numbers, sorted by what the source makes of them.

    A `misplaced` number is in the source, but the line that best fits the claim has another in
    its place. `rivals` pairs a doubtful number with that other one.
    """

    found: list[Number]
    derived: list[Number]
    misplaced: list[Number]
    missing: list[Number]
    rivals: list[tuple[Number, Number]]


def check_figures(
    numbers: list[Number], asked: list[Number], source: Source, match: Match
) -> Figures:
    """`asked` are the question's numbers, which an answer may repeat or work with."""
    figures = Figures([], [], [], [], [])
    evidence = [each for position in match.lines for each in source.lines[position].numbers]
    nearest = _nearest_figures(source, match)
    # A number that the claim itself reports cannot be what another should have been.
    unclaimed = [each for each in nearest if not any(own.agrees_with(each) for own in numbers)]
    for number in numbers:
        other = rival(number, unclaimed)
        if stated(number, nearest):
            figures.found.append(number)
            continue
        if stated(number, [*evidence, *_elsewhere(number, source)]):
            kind = figures.misplaced if other else figures.found
        elif derivation(
            number, [*evidence, *asked, *(n for n in numbers if n is not number and _is_count(n))]
        ):
            kind, other = figures.derived, None
        elif stated(number, asked) and not other:
            kind = figures.derived
        else:
            kind, other = figures.missing, other or rival(number, evidence)
        kind.append(number)
        if other:
            figures.rivals.append((number, other))
    return figures


def _is_count(number: Number) -> bool:
    return number.kind == "count" and number.value <= 12


def _nearest_figures(source: Source, match: Match) -> list[Number]:
    """The numbers of the lines that best fit the claim's words, its figures aside."""
    if not match.lines:
        return []
    fit = match.credit @ (match.weights * [term[0] != "#" for term in match.terms])
    best = (at for at, own in zip(match.lines, fit, strict=True) if own >= 0.9 * fit.max())
    return [number for position in best for number in source.lines[position].numbers]


def _elsewhere(number: Number, source: Source) -> list[Number]:
    holders = source.postings.get(figure_terms(number)[0], [])[:_MOST_LINES]
    return [each for position in holders for each in source.lines[position].numbers]
