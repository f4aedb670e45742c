"""Questions made from tables' figures by rule. A small model misreads tables; these cannot."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle, product

from ragauge.generate.corpus import Corpus, Passage
from ragauge.generate.drafts import Draft, Reading
from ragauge.generate.keyless.figures import Figure, find_figures
from ragauge.generate.planning import Planner, in_turn
from ragauge.generate.scenarios import Scenario
from ragauge.generate.scope import possessive

NO_ANSWER = "The documents do not give this figure."
YEARS_TO_TRY = range(1, 12)


class TableQuestions:
    def __init__(self, planner: Planner) -> None:
        self._planner = planner
        self._corpus: Corpus = planner.corpus
        self._by_section: defaultdict[int, list[Figure]] = defaultdict(list)
        self._by_label: defaultdict[str, list[Figure]] = defaultdict(list)
        self._used: set[Passage] = set()
        self._asks_for_change = cycle((False, True))
        for figure in find_figures(self._corpus):
            self._by_section[figure.row.section].append(figure)
            self._by_label[figure.label.lower()].append(figure)

    def drafts(self, scenario: Scenario) -> Iterator[Draft]:
        make = {
            Scenario.KEYPHRASE: self._figure_or_change,
            Scenario.MULTI_HOP: self._comparison,
            Scenario.OUT_OF_CONTEXT: self._other_year,
            Scenario.AMBIGUOUS: self._of_no_company,
        }.get(scenario)
        labels: set[str] = set()
        # Rows that another scenario has asked about come last.
        for again, figure in product((False, True), self._newest_figures(scenario)):
            is_new = figure.label.lower() not in labels and (again or figure.row not in self._used)
            if make and is_new and (draft := make(figure)):
                labels.add(figure.label.lower())
                self._used.update(draft.passages)
                yield draft

    def _newest_figures(self, scenario: Scenario) -> Iterator[Figure]:
        by_source: defaultdict[str, list[Figure]] = defaultdict(list)
        for section, keyword in self._planner.topics(f"tables {scenario}"):
            figures = self._by_section.get(section, [])
            newest = [f for f in figures if f.year == max(other.year for other in figures)]
            by_source[self._corpus.document(section).source] += self._planner.shuffled(
                [f for f in newest if not self._planner.keywords or keyword], scenario
            )
        return in_turn(by_source.values())

    def _company(self, figure: Figure) -> str:
        return self._corpus.scope(figure.row.section).company

    def _subject(self, figure: Figure) -> str:
        company = self._company(figure)
        return f"{possessive(company)} {_label(figure)}" if company else _label(figure)

    def _what_was(self, figure: Figure) -> str:
        return f"What {_was(figure)} {self._subject(figure)} {figure.period}?"

    def _draft(self, scenario: Scenario, question: str, reference: str, *figures: Figure) -> Draft:
        return Draft(
            scenario=scenario,
            section=figures[0].row.section,
            question=question,
            reference=reference,
            evidence=tuple((figure.row,) for figure in figures),
            topic=_label(figures[0]),
            computed=True,
        )

    def _figure_or_change(self, figure: Figure) -> Draft:
        earlier = [
            other
            for other in self._by_section[figure.row.section]
            if (other.row, other.length, other.year + 1) == (figure.row, figure.length, figure.year)
            and other.value != figure.value
        ]
        if not earlier or not next(self._asks_for_change):
            draft = self._draft(
                Scenario.KEYPHRASE, self._what_was(figure), figure.written(), figure
            )
            return replace(draft, equivalents=figure.restated)
        before = earlier[0]
        question = f"How did {self._subject(figure)} {figure.period} compare with a year earlier?"
        direction = "Up" if figure.value > before.value else "Down"
        gap = abs(figure.value - before.value)
        by = figure.written(gap) if figure.currency else f"{gap} percentage points"
        reference = f"{direction} by {by}, from {before.written()} to {figure.written()}."
        both = tuple(row for row in figure.restated if row in before.restated)
        return replace(
            self._draft(Scenario.KEYPHRASE, question, reference, figure), equivalents=both
        )

    def _counterparts(self, figure: Figure) -> list[Figure]:
        """The same measure at other companies, the nearest in time first."""
        others = [
            other
            for other in self._by_label[figure.label.lower()]
            if self._company(figure)
            and self._company(other) not in ("", self._company(figure))
            and (other.currency, other.length) == (figure.currency, figure.length)
            and other.size != figure.size
            and abs(other.year - figure.year) <= 1
        ]
        return sorted(others, key=lambda other: abs(other.year - figure.year))

    def _comparison(self, figure: Figure) -> Draft | None:
        for other in self._counterparts(figure):
            question = (
                f"Which had higher {_label(figure)}: {self._company(figure)} {figure.period}, "
                f"or {self._company(other)} {other.period}?"
            )
            low, high = sorted((figure, other), key=lambda item: item.size)
            reference = (
                f"{self._company(high)}, with {high.written()} against "
                f"{possessive(self._company(low))} {low.written()}."
            )
            return self._draft(Scenario.MULTI_HOP, question, reference, figure, other)
        return None

    def _of_no_company(self, figure: Figure) -> Draft | None:
        others = [other for other in self._counterparts(figure) if other.year == figure.year]
        if figure.length not in ("year", "day") or not others:
            return None
        pair = (figure, others[0])
        readings = tuple(
            Reading(self._what_was(f), f"{self._subject(f)} {f.period} {_was(f)} {f.written()}.")
            for f in pair
        )
        question = f"What {_was(figure)} {_label(figure)} in {figure.year}?"
        reference = " ".join(reading.answer for reading in readings)
        return replace(
            self._draft(Scenario.AMBIGUOUS, question, reference, *pair), readings=readings
        )

    def _other_year(self, figure: Figure) -> Draft | None:
        """The same figure for a past year that none of the company's documents mentions with it."""
        corpus, company = self._corpus, self._company(figure)
        about = corpus.index.scores(figure.label) > 0
        for year in (figure.year - back for back in YEARS_TO_TRY):
            # A fiscal year may be named for the calendar year on either side of it.
            near = corpus.index.scores(f"{year - 1} {year} {year + 1}") > 0
            sections = (corpus.passages[int(at)].section for at in (about & near).nonzero()[0])
            if not any(corpus.scope(section).company in (company, "") for section in sections):
                when = "at the end of fiscal" if figure.length == "day" else "in fiscal"
                question = f"What {_was(figure)} {self._subject(figure)} {when} {year}?"
                draft = self._draft(Scenario.OUT_OF_CONTEXT, question, NO_ANSWER, figure)
                return replace(draft, evidence=())
        return None


def _label(figure: Figure) -> str:
    first, *rest = figure.label.split()
    keeps_capital = first.isupper() or any(word.istitle() for word in rest[:1])
    return figure.label if keeps_capital else figure.label[0].lower() + figure.label[1:]


def _was(figure: Figure) -> str:
    head = re.split(r" (?:of|from|before|attributable|on|for|provided)\b|, net", figure.label)[0]
    return "were" if head.endswith("s") else "was"
