"""Whether an answer gives the figures of a reference."""

import re
from collections.abc import Sequence

from ragauge.text.numbers import Number, find_numbers, stated_scale
from ragauge.text.units import PERCENT
from ragauge.text.words import content_words

_CONCLUDES = re.compile(r"\b(?:therefore|thus|hence|so,|answer|in (?:summary|conclusion))", re.I)
_MOST_FIGURES = 20
_CONTRAST = re.compile(r";|,? (?:while|whereas) ")
_DENIED = re.compile(r"\b(?:not|n't|rather than|instead of) ?$")


def figures_in(text: str, question: str) -> list[Number]:
    """Its figures that are news: those that the question did not already give."""
    given = find_numbers(question)
    # "Revenue in millions?" lets a bare 1,577 stand for $1.577 billion.
    scale = stated_scale(question) if stated_scale(text) == 1 else None
    found = [
        number
        for number in find_numbers(text, scale)
        if not _DENIED.search(text[max(0, number.start - 12) : number.start])
    ]
    if (scale or 1) > 1 and text.strip().isdigit():  # and then 1577 is no year
        found = [number._replace(dates=(), step=1.0) for number in found]
    news = [n for n in found if not any(n.agrees_with(g) and g.agrees_with(n) for g in given)]
    return [number for number in news if not number.incidental] or (
        news if len(text.split()) <= 2 else []
    )


def is_same(given: Number, wanted: Number) -> bool:
    """Whether either is a rounding of the other. A year alone is not a full date."""
    given, wanted = given._replace(hedge=None), _without_padding(wanted)
    if given.dates and wanted.dates:
        return wanted.agrees_with(given)
    return wanted.agrees_with(given) or given.agrees_with(wanted)


def final_figures(said: Sequence[str], question: str, wanted: Number) -> list[Number]:
    """The figures that an answer puts forward as its result, and not those in its working.

    They are in its first sentence with a figure, its last, and any that draws a conclusion.
    """
    scale = stated_scale(" ".join(said))
    asked = set(content_words(question))
    by_sentence = []
    for sentence in said:
        result = _on_the_question(sentence.rpartition("=")[2], asked)
        figures = [
            number._replace(table_scale=max(number.table_scale, scale))
            for number in figures_in(result, question)
            if _is_comparable(number, wanted)
        ]
        if figures:
            by_sentence.append((sentence, figures))
    closest = max(by_sentence, key=lambda item: len(asked & set(content_words(item[0]))), default=0)
    return [
        figure
        for position, item in reversed(list(enumerate(by_sentence)))
        if position in (0, len(by_sentence) - 1) or item is closest or _CONCLUDES.search(item[0])
        for figure in item[1]
    ]


def swapped(reference: str, answer: str, question: str) -> tuple[Number, Number] | None:
    """A figure of the answer and the reference's in its place, where two have changed places."""
    wanted, given = _by_lead(reference, question), _by_lead(answer, question)
    differing = [
        (given[lead], figure)
        for lead, figure in wanted.items()
        if lead in given and not is_same(given[lead], figure)
    ]
    crossed = (
        (a, b) for a, b in differing for c, d in differing if is_same(a, d) and is_same(c, b)
    )
    return next(crossed, None)


def _by_lead(text: str, question: str) -> dict[str, Number]:
    """Each figure under the word that leads to it, as "opens" does in "opens at 9"."""
    figures = figures_in(text, question)[:_MOST_FIGURES]
    leads = ["".join(content_words(text[max(f.start - 40, 0) : f.start])[-1:]) for f in figures]
    return {lead: f for lead, f in zip(leads, figures, strict=True) if leads.count(lead) == 1}


def _on_the_question(sentence: str, asked: set[str]) -> str:
    """Of "Costs were $3; revenue was $5", the clause that is about what was asked."""
    clauses = [clause for clause in _CONTRAST.split(sentence) if find_numbers(clause)]
    kept = [clause for clause in clauses if not asked.isdisjoint(content_words(clause))]
    return "; ".join(kept) if 0 < len(kept) < len(clauses) else sentence


def _is_comparable(given: Number, wanted: Number) -> bool:
    if given.kind == "date":
        return is_same(given, wanted)
    return given.kind == wanted.kind or "count" in (given.kind, wanted.kind)


def _without_padding(number: Number) -> Number:
    """A spreadsheet's $1577.00 is a whole number, and may itself have been rounded."""
    is_padded = number.step < 1 and number.value >= 100 and number.value % 1 == 0
    return number._replace(step=1.0) if is_padded and number.unit != PERCENT else number
