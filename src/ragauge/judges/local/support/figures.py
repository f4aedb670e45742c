"""A claim's numbers against the source's: stated in the evidence, worked out, or at odds."""

import re
from typing import NamedTuple

from ragauge.judges.local.support.source import Match, Source
from ragauge.judges.local.support.terms import figure_terms, is_figure
from ragauge.text.arithmetic import derivation, rival, stated
from ragauge.text.numbers import Number

_MOST_LINES = 50
_SMALL = 12
_ALWAYS = ("7 days", "24 hours")
_LABELLED = re.compile(
    r"\b(?:passage|document|source|chunk|step|option|method)s? (?:\d,? (?:and |& )?)*$", re.I
)


class Figures(NamedTuple):
    """The claim's numbers, sorted by what the source makes of them.

    A `misplaced` number is in the source, but the line that best fits the claim has another in
    its place. A `loose` one is not there, but may be a fair count or summary, as in "the two men".
    `rivals` pairs a doubtful number with the one that it should have been. `workings` show how
    the `derived` ones follow.
    """

    found: list[Number]
    derived: list[Number]
    misplaced: list[Number]
    loose: list[Number]
    missing: list[Number]
    rivals: list[tuple[Number, Number]]
    workings: list[str]


def check_figures(
    claim: str, numbers: list[Number], asked: list[Number], source: Source, match: Match
) -> Figures:
    """`asked` are the question's numbers, which an answer may repeat or work with."""
    figures = Figures([], [], [], [], [], [], [])
    numbers = [number for number in numbers if not _is_label(number, claim)]
    evidence = [each for position in match.lines for each in source.lines[position].numbers]
    nearest = _nearest_figures(source, match)
    # A number that the claim itself reports cannot be what another should have been.
    unclaimed = [each for each in nearest if not any(own.agrees_with(each) for own in numbers)]
    for number in numbers:
        other = rival(number, unclaimed)
        counts = [each for each in numbers if each is not number and _is_count(each)]
        if stated(number, nearest):
            kind, other = figures.found, None
        elif stated(number, [*evidence, *_elsewhere(number, source)]):
            kind = figures.misplaced if other else figures.found
        elif working := derivation(number, [*evidence, *asked, *counts]):
            kind, other = figures.derived, None
            figures.workings.append(f"{working} = {number.text}.")
        elif stated(number, asked) and not other:
            kind, other = figures.derived, None
        elif _is_loose(number, claim, source):
            kind = figures.loose
        else:
            kind, other = figures.missing, other or rival(number, evidence)
        kind.append(number)
        if other:
            figures.rivals.append((number, other))
    return figures


def _is_label(number: Number, claim: str) -> bool:
    """As in "passage 2", or the "3." that opens an item."""
    opens_an_item = not number.start and claim[number.end : number.end + 2] in (". ", ") ")
    return opens_an_item or bool(_LABELLED.search(claim[: number.start][-30:]))


def _is_count(number: Number) -> bool:
    return number.kind in ("count", "duration") and number.value <= _SMALL


def _is_loose(number: Number, claim: str, source: Source) -> bool:
    if number.dates:  # "In August", where the year stands elsewhere
        return all(term in source.postings for term in figure_terms(number))
    is_a_word = number.value <= _SMALL and not any(map(str.isdigit, number.text))
    is_a_decade = number.text.endswith("0s")
    is_a_conversion = re.search(r"\d\D{0,12} \([^()]*$", claim[: number.start])
    return is_a_word or is_a_decade or bool(is_a_conversion) or number.text in _ALWAYS


def _nearest_figures(source: Source, match: Match) -> list[Number]:
    """The numbers of the lines that best fit the claim's words, its figures aside."""
    if not match.lines:
        return []
    fit = match.credit @ (match.weights * [not is_figure(term) for term in match.terms])
    best = (at for at, own in zip(match.lines, fit, strict=True) if own >= 0.9 * fit.max())
    return [number for position in best for number in source.lines[position].numbers]


def _elsewhere(number: Number, source: Source) -> list[Number]:
    holders = source.postings.get(figure_terms(number)[0], [])[:_MOST_LINES]
    return [each for position in holders for each in source.lines[position].numbers]
