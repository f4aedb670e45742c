"""Whose document it is, and for which period: what a question must name to stand alone."""

import re
from collections import Counter
from pathlib import PurePosixPath
from typing import NamedTuple

from ragauge.documents.document import Document
from ragauge.documents.tables import YEAR

OPENING = 5000
_COMPANY = re.compile(
    r"((?:[A-Z0-9][\w&’'-]*(?: &)? ){0,3}[A-Z0-9][\w&’'-]*?),? "
    r"(?:(?i:inc|corp|corporation|company|co|plc|ltd|limited|llc|gmbh)|AG|SE|N\.V|S\.A)\b"
)
_DATE = r"(?:[A-Z][a-z]+ \d{1,2}, ?|\d{1,2}\.? [A-Z][a-zä]+ )\d{4}"
_PERIODS = [
    (re.compile(cue), wording)
    for cue, wording in (
        (rf"(?i:quarter(?:ly period)? ended:?)\s+({_DATE})", "report for the quarter ended {}"),
        (rf"(?i:for the (?:fiscal )?year ended:?)\s+({_DATE})", "{year} annual report"),
        (r"(?i)((?:fiscal|Q[1-4]|full.year) (?:year )?20\d\d) (?:\w+ )?results", "{} results"),
        (r"(?i)(?:annual report|geschäftsbericht|jahresbericht)\W+(20\d\d)", "{} annual report"),
        (r"(?i)(20\d\d) annual report", "{} annual report"),
    )
]
_NOT_OF_A_NAME = re.compile(
    r"(?i)^(?:(?:the|die|der|our|this|a|an|of|by|about|each|form|report|10-[KQ]|[\d-]+)(?: |$))+"
)


class Scope(NamedTuple):
    """`report` reads well after the company's name: "2022 annual report"."""

    company: str = ""
    year: str = ""
    report: str = ""
    short: str = ""
    """The company's first word, where the document uses that alone."""

    @property
    def owner(self) -> str:
        return possessive(self.company)

    def __str__(self) -> str:
        return " ".join(filter(None, (self.company and self.owner, self.report or "documents")))


def possessive(name: str) -> str:
    return f"{name}'" if re.search(r"[^s]s$", name) else f"{name}'s"


def find_scope(document: Document) -> Scope:
    """Read from the opening and the file's name, unless the metadata gives them."""
    name = PurePosixPath(document.source).stem
    year, report = _period(document, name)
    company = document.metadata.get("company") or _company(document.text, name, bool(report))
    first = company.partition(" ")[0]
    alone = re.findall(rf"\b{re.escape(first)}(?:['’]s\b| [a-z]+ed\b)", document.text)
    return Scope(company, year, report, first if first and len(alone) > 1 else "")


def _period(document: Document, name: str) -> tuple[str, str]:
    if given := document.metadata.get("period"):
        return "".join(YEAR.findall(given)[-1:]), f"{given} documents"
    if "feed" in document.metadata:  # news speaks of reports, and is not one
        return "", ""
    opening = document.text[:OPENING]
    found = [(match, wording) for cue, wording in _PERIODS if (match := cue.search(opening))]
    if found:
        match, wording = min(found, key=lambda item: item[0].start())
        year = match[1][-4:]
        return year, wording.format(match[1].replace("Fiscal", "fiscal"), year=year)
    years = [] if document.id else YEAR.findall(name)
    return (years[0], f"{years[0]} documents") if len(years) == 1 else ("", "")


def _company(text: str, file_name: str, is_report: bool) -> str:
    """A name with a legal form, from the opening, that the document keeps coming back to."""
    squashed = re.sub(r"[\W_]", "", file_name).lower()
    best, most = "", 0
    for match in _COMPANY.finditer(text[:OPENING]):
        name = _NOT_OF_A_NAME.sub("", match[1])
        in_file_name = len(name) > 1 and re.sub(r"\W", "", name).lower() in squashed
        if len(name) < 2 or not (in_file_name or is_report):
            continue
        spellings = Counter(re.findall(rf"(?i)\b{re.escape(name)}\b", text))
        weight = spellings.total() * (100 if in_file_name else 1)
        if weight > most:
            mixed = [form for form, _ in spellings.most_common() if form[:1].isupper()]
            mixed.sort(key=lambda form: form.isupper() and len(form) > 4)
            best, most = mixed[0] if mixed else name, weight
    return best
