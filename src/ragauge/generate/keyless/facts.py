"""Sentences that state a fact by themselves, each with the part of it to ask for."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ragauge.documents.tables import ends_in_figures
from ragauge.generate.corpus import Corpus, Passage
from ragauge.generate.scope import possessive
from ragauge.text.markup import plain
from ragauge.text.tables import read_tables
from ragauge.text.words import STOP_WORDS

_MONTH = "(?:January|February|March|April|May|June|July|August|September|October|November|December)"
_DATE = rf"(?:(?:{_MONTH} \d{{1,2}}, |\d{{1,2}} {_MONTH} |{_MONTH} )?(?:1\d|20)\d\d)\b(?![-–/])"
_DIGITS = r"\d+(?:[.,]\d+)*"
_HEDGE = r"(?:(?:approximately|about|around|nearly|over|more than|up to|at least) )?"
_SCALE = r"(?: (?:thousand|million|billion|trillion))?"
_MONEY = (
    rf"{_HEDGE}[$€£]{_DIGITS}{_SCALE}(?: (?:a|per) (?:\w+ )??(?:share|month|year|day|user|seat))?"
)
_PERCENT = rf"{_HEDGE}{_DIGITS}(?: ?%| percent\b)"
_COUNT = (
    rf"{_HEDGE}(?:{_DIGITS}(?: to {_DIGITS})?|two|three|four|five|six|seven|eight|nine|ten){_SCALE}"
)
_TIME = rf"{_COUNT} (?:business |working |calendar )?(?:second|minute|hour|day|week|month|year)s\b"
_NAME = r"[A-Z][\w'’-]+(?: (?:of |de |van )?[A-Z][\w'’-]*\.?(?<![a-z]{2}\.))"
_NOUN = r"(?!months|weeks|years|times)(?:[a-z-]+ )??[a-z]{2,}s|people"
_STARTS_A_COUNT = rf"(?<![\w$€£.,/–-])(?<![A-Z][a-z]{{2}} )(?!{_DATE})"
_CAUSED_BY = "due to|driven by|attributable to"
_LISTS = "includes?|consists? of|comprises?|accepts?|supports?"
_LINKS = r"is|are|was|were|uses?|requires?|\w+ed (?:with|to|on|as|by|at)"
_PLACED = "located|headquartered|based|born|stored|held|made"
_CHANGED = "increased|decreased|grew|rose|fell|declined|dropped"
_REST = r"[^;:]{12,220}?(?=,? (?:partially|partly) offset|, which|\.$)"

# What to ask for, and how such a question opens. The most telling kinds come first.
_ANSWERS = [
    (re.compile(pattern), opening)
    for pattern, opening in (
        (rf"(?:{_CHANGED}|higher|lower)\b.*?\b(?:{_CAUSED_BY}) (?P<a>{_REST})", "Why"),
        (rf"\b(?:{_CHANGED})(?: by)? (?P<a>{_MONEY}|{_PERCENT})", "By how much did"),
        (rf"\bwithin (?P<a>{_TIME})", "Within how many"),
        (rf"\b(?P<a>every {_TIME})", "How often"),
        (rf"\b(?:for|takes?|lasts?|of|is) (?P<a>{_TIME})(?! ended| old)", "How long"),
        (rf"(?<![\w$(])(?P<a>{_MONEY})", "How much"),
        (rf"(?<![\w.,(])(?P<a>{_PERCENT}) (?:of|off) ", "What percentage"),
        (rf"\b(?:was|is|were|of|at) (?P<a>{_PERCENT})", "What"),
        (rf"{_STARTS_A_COUNT}(?P<a>{_COUNT}) (?P<noun>{_NOUN})\b(?! ended)", "How many {noun}"),
        (rf"\b(?:{_PLACED}) in (?P<a>[A-Z]\w+(?:,? [A-Z]\w+)*)", "Where"),
        (rf"\b\w+(?:ed|en|un|lt) (?:in|on) (?P<a>{_DATE})(?=[,.]| and| by)", "When"),
        (rf"^(?:In|On) (?P<a>{_DATE}),", "When"),
        (rf"\b\w+(?:ed|en) by (?P<a>{_NAME}+)", "Who"),
        (r"^Only (?P<a>(?:[\w-]+ ){0,3}?\w+s) (?:can|may)\b", "Who"),
        (rf"\bbecause (?:of )?(?P<a>{_REST})", "Why"),
        (rf"\b(?:{_LISTS}) (?P<a>[^;:]{{3,90}},? and [^;:,]{{3,50}})\.$", "What"),
        (r"\b(?:called|known as|named|referred to as) (?P<a>[^;:,.()]{3,50})[.,]", "What"),
        (rf"^(?P<a>{_NAME}+) (?:was|is|[a-z]+ed) ", ""),
        (rf"\b(?:{_LINKS}) (?P<a>(?:an? |the |(?=[A-Z]))(?:[\w-]+ ){{0,5}}?[\w-]+)\.$", ""),
    )
]  # fmt: skip
_LEANS_ON_OTHERS = re.compile(
    r"(?i)^(?:it|its|they|their|he|she|his|her|that|those|there|both|each|other|another|see|refer|"
    r"but|and|or|if|then|also|excluding|amounts?|includes?|represents?|"
    r"the (?:\w+ )?(?:increase|decrease|change|decline|remain\w+|rest|amount|charge|balance)s?)\b"
    r"|\b(?:this|these|such|above|below|respectively|following|former|latter|herein|thereof|table|"
    r"could|might|I|my)\b|[☐☒_?]"
)
_CONNECTIVE = re.compile(
    r"^(?:In addition|Additionally|However|Further(?:more)?|Moreover|Finally|For example), (\w)"
)
_MONEY_OF_NO_SCALE = re.compile(rf"{_HEDGE}[$€£][\d,]+")
_ONE_OF_SEVERAL = re.compile(r"(?:,| and| or) \(?[$€£]?\d")
_ASIDE = re.compile(r" \((?:the |collectively,? )?[“\"][^()]{1,40}\)")


class Fact(NamedTuple):
    """`statement` is the passage made to stand alone. `opening` starts its question."""

    passage: Passage
    statement: str
    answer: str
    opening: str

    @property
    def is_plain(self) -> bool:
        """Whether the kind of its answer is known. The others make weaker questions."""
        return bool(self.opening)


def find_facts(corpus: Corpus, section: int) -> list[Fact]:
    """At most one for each sentence or cell, the most telling kinds first."""
    scope = corpus.scope(section)
    ranked = []
    for sentence in corpus.sentences(corpus.whole(section)):
        statement = _restated(corpus.text(sentence), scope.company)
        if _stands_alone(statement) and (found := _what_to_ask(statement)):
            rank, answer, opening = found
            if scope.report and _MONEY_OF_NO_SCALE.fullmatch(answer):
                continue  # a report says "dollars in millions" once, pages away
            ranked.append((rank // 4, Fact(sentence, statement, answer, opening)))
    ranked += [(1, fact) for fact in _cell_facts(corpus, section)]
    return [fact for _, fact in sorted(ranked, key=lambda item: item[0])]


def _restated(sentence: str, company: str) -> str:
    text = _ASIDE.sub("", plain(sentence))
    text = _CONNECTIVE.sub(lambda match: match[1].upper(), text)
    if not company:
        return text
    text = re.sub(r"\b(?:[Oo]ur|[Tt]he Company['’]s)\b", lambda _: possessive(company), text)
    text = re.sub(r"\b[Ww]e (?:(are)|(have))\b", lambda m: "we is" if m[1] else "we has", text)
    return re.sub(r"\b(?:[Ww]e|us|[Tt]he Company)\b", lambda _: company, text)


def _stands_alone(statement: str) -> bool:
    is_sentence = statement[:1].isupper() and statement.endswith(".")
    if not is_sentence or ends_in_figures(statement[:-1]) or not 5 <= len(statement.split()) <= 42:
        return False
    return not _LEANS_ON_OTHERS.search(statement)


def _what_to_ask(statement: str) -> tuple[int, str, str] | None:
    # A figure after "compared to" is the one that a question would not be taken to mean.
    comparison = re.search(r"\b(?:compared (?:to|with)|up from|down from|versus)\b", statement)
    for rank, (pattern, opening) in enumerate(_ANSWERS):
        if (match := pattern.search(statement)) and match["a"].lower() not in STOP_WORDS:
            if comparison and comparison.start() < match.start("a") and opening != "Why":
                continue
            if _ONE_OF_SEVERAL.match(statement, match.end("a")):
                return None
            return rank, match["a"], opening.format(**match.groupdict())
    return None


def _cell_facts(corpus: Corpus, section: int) -> Iterator[Fact]:
    """From a table with rules between its cells, as Markdown, HTML and Word have."""
    whole = corpus.whole(section)
    for row in read_tables(corpus.document(section).text, whole.start, whole.end):
        kind = row.header[0].lower() if row.header else ""
        for column, cell in zip(row.header[1:], row.cells[1:], strict=False):
            if (
                column[:1].isalpha()
                and row.cells[0]
                and 0 < len(cell) < 60
                and re.search(r"\d", cell)
            ):
                counted = cell.replace(",", "").isdecimal() and column.endswith("s")
                subject = f"the {row.cells[0]} {kind}".strip()
                statement, opening = (
                    (f"{subject} has {cell} {column.lower()}.", f"How many {column.lower()}")
                    if counted
                    else (f"the {column.lower()} of {subject} is {cell}.", "What is the")
                )
                yield Fact(Passage(section, row.start, row.end), f"T{statement[1:]}", cell, opening)
