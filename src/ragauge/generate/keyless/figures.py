"""Figures from tables of accounts, each with its label, period and unit.

Only what can be read for certain is taken: a row with as many figures as the header has periods,
and a label that means the same wherever the document uses it.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from ragauge.documents.tables import FIGURE, YEAR, header_of
from ragauge.generate.corpus import Corpus, Passage

_LINE = re.compile(r"[^\n]+")
_ROW = re.compile(rf"(?P<label>[A-Z][A-Za-z ,&’'/-]{{3,60}}[a-z])(?P<cells>(?: {FIGURE})+)")
_CELL = re.compile(r"[($€£−-]* ?[(−-]?\d[\d,]*(?:\.\d+)?(?: ?%)?\)?(?: ?%)?|[—–-]")
_DAY = re.compile(r"\b([A-Z][a-z]{2,8}) (\d{1,2})\b(?! [Ww]eeks)")
_LENGTH = re.compile(r"(?i)\b((?:three|six|nine|twelve|\d\d?) (?:months|weeks)|year)s? ended")
_SCALE = re.compile(r"(?i)\b(thousand|million|billion)s\b")
_MEASURE = re.compile(
    r"(?i)\b(revenues?|sales|income|earnings|profit|expenses?|costs?|assets|liabilities|equity|debt|"
    r"cash|margins?|goodwill|inventories|receivables?|payables?|deposits|fees|compensation|"
    r"amortization|tax rate)\b"
)
_UNCLEAR = re.compile(
    r"(?i)^(other|less|add|change|effect|net change|basic|diluted|adjust)|\b(and|of|from|in|to)$|"
    r"\b(shares|per|beginning|end|increase|decrease|losse?s?|growth|average)\b"
)
_MAIN_STATEMENT = re.compile(
    r"(?i)consolidated (?:statements? of (?:income|earnings|operations|financial|cash)"
    r"|balance sheet)"
)
_AT_A_DATE = re.compile(r"(?i)balance sheet|financial position")


class Figure(NamedTuple):
    """`period` reads after a verb: "in 2022", "as of June 30, 2023". `length` tells like ones."""

    row: Passage
    label: str
    period: str
    year: int
    length: str
    value: Decimal
    currency: str
    scale: str
    restated: tuple[Passage, ...] = ()

    def written(self, value: Decimal | None = None) -> str:
        digits = f"{self.value if value is None else value:,}"
        return f"{self.currency}{digits} {self.scale}".strip() if self.currency else f"{digits}%"

    @property
    def size(self) -> Decimal:
        powers = {"": 0, "thousand": 3, "million": 6, "billion": 9}
        return self.value.scaleb(powers[self.scale])


def find_figures(corpus: Corpus) -> list[Figure]:
    """Those of the main statements, and those on which two tables of a document agree."""
    uses: defaultdict[tuple[object, ...], list[Figure]] = defaultdict(list)
    first_page: dict[tuple[str, str], object] = {}
    main_sections = set()
    for section, found in enumerate(corpus.graph.sections):
        document = corpus.document(section)
        for figure in _section_figures(corpus, section):
            uses[document.source, figure.label.lower(), figure.year, figure.length].append(figure)
            # Statements of the same name come again later, for the parent company or a subgroup.
            if kind := _MAIN_STATEMENT.search(found.headline):
                page = document.page_at(found.start)
                if first_page.setdefault((document.source, kind[0].lower()), page) == page:
                    main_sections.add(section)

    clear = []
    for figures in uses.values():
        main = [figure for figure in figures if figure.row.section in main_sections]
        chosen = (main or figures)[0]
        same = [figure for figure in figures if figure.size == chosen.size]
        agreed = all(figure in same for figure in main or figures)
        is_report = corpus.scope(chosen.row.section).report
        if agreed and (main or len(same) > 1 or not is_report):
            clear.append(chosen._replace(restated=tuple(f.row for f in same if f is not chosen)))
    return clear


def _section_figures(corpus: Corpus, section: int) -> Iterator[Figure]:
    text, whole = corpus.document(section).text, corpus.whole(section)
    headline = corpus.graph.sections[section].headline
    for line in _LINE.finditer(text, whole.start, whole.end):
        row = _ROW.fullmatch(" ".join(line[0].replace("|", " ").split())[:200])
        if not row or not _MEASURE.search(row["label"]) or _UNCLEAR.search(row["label"]):
            continue
        if "cash flow" in headline.lower() and not row["label"].startswith("Net "):
            continue  # the other rows there are changes, under the names of balances
        if (header := header_of(text, line.start())) is None:
            continue
        periods = _periods(header.text, at_a_date=bool(_AT_A_DATE.search(headline)))
        cells = _CELL.findall(row["cells"])
        if not periods or len(cells) != len(periods):
            continue
        scale = _SCALE.search(header.text)
        currency = re.search(r"[$€£]", text[header.start : line.end()])
        for cell, (period, year, length) in zip(cells, periods, strict=True):
            if re.search(r"[(—–−-]", cell):
                continue  # what a bracket means depends on the table
            value = Decimal(re.sub(r"[^\d.]", "", cell))
            place = (Passage(section, *line.span()), row["label"], period, year, length, value)
            if "%" in cell:
                if re.search(r"(?i)margin|rate", row["label"]):
                    yield Figure(*place, "", "")
            elif currency and scale and not re.search(r"(?i)\brate\b", row["label"]):
                yield Figure(*place, currency[0], scale[1].lower())


def _periods(header: str, at_a_date: bool) -> list[tuple[str, int, str]]:
    """For each column: its period in words, its year, and its length. Empty if in doubt."""
    flat = " ".join(header.replace("|", " ").split())
    years = [int(year) for year in YEAR.findall(flat)]
    days = [f"{month} {day}" for month, day in _DAY.findall(flat)]
    lengths = [length.lower() for length in _LENGTH.findall(flat)]
    if not years or re.search(r"(?i)\bvs\b|change|quarter", flat):
        return []
    if not lengths:
        lengths = ["day" if days and (at_a_date or re.search(r"(?i)\b(as of|at)\b", flat)) else ""]
    if len(years) % len(lengths) or len(days) not in (0, 1, len(lengths), len(years)):
        return []

    periods = []
    for column, year in enumerate(years):
        length = lengths[column * len(lengths) // len(years)]
        day = days[column * len(days) // len(years)] if days else ""
        if length == "day":
            words = f"as of {day}, {year}"
        elif day and length and (length, day) != ("year", "December 31"):
            words = f"for the {length} ended {day}, {year}"
        elif length in ("", "year") and day in ("", "December 31"):
            words = f"in {year}"
        else:
            return []
        periods.append((words, year, length or "year"))
    return periods if len({(year, length) for _, year, length in periods}) == len(years) else []
