"""Dates and times of day, in the ways that people and programs write them."""

import re
from collections.abc import Iterator

from ragauge.text.number import Date, Number
from ragauge.text.units import CLOCK

MONTHS = {
    name: number
    for number, names in enumerate(
        """January Jan Januar, February Feb Februar, March Mar März, April Apr, May Mai,
        June Jun Juni, July Jul Juli, August Aug, September Sept Sep, October Oct Oktober,
        November Nov, December Dec Dezember""".lower().split(","),
        start=1,
    )
    for name in names.split()
}
_MONTH = rf"(?P<month>{'|'.join(sorted(MONTHS, key=len, reverse=True))})\b\.?"
_DAY = r"(?P<day>[12]\d|3[01]|0?[1-9])(?:st|nd|rd|th)?(?![\d:%]|[.,]\d{1,3}\b)\b"
_YEAR = r"(?P<year>[12]\d{3})(?!\d)"
_START = r"(?<![A-Za-z\d.,$€£])"
_DATES = [
    re.compile(_START + pattern, re.IGNORECASE)
    for pattern in (
        _YEAR + r"(?P<mark>[-/.])(?P<month>1[0-2]|0?[1-9])(?P=mark)(?P<day>[0-3]?\d)(?!\d)",
        _YEAR + r" ?年 ?(?P<month>1[0-2]|0?[1-9]) ?月(?: ?(?P<day>[0-3]?\d) ?[日号])?",
        r"(?P<day>[0-3]?\d)(?P<mark>[-/.])(?P<either>[0-3]?\d)(?P=mark)" + _YEAR,
        _DAY + r"\.?(?:\s+of)?[\s-]{1,3}" + _MONTH + r"(?: ?,?[\s-]{1,3}" + _YEAR + ")",
        _MONTH + r"\s{1,3}(?:the\s)?" + _DAY + r"(?: ?(?:,\s{0,3}|\s{1,3})" + _YEAR + ")?",
        _MONTH + r",?\s{1,3}(?:of\s)?" + _YEAR,
        _DAY + r"\.?(?:\s+of)?\s{1,3}" + _MONTH,
    )
]
_MAY_HOLD_DATE = re.compile(
    r"\d[-/.]\d+[-/.]\d|年|jan|feb|m[aä][ryi]|apr|ju[nl]|aug|sep|o[ck]t|nov|de[cz]"
)
_TIME = re.compile(
    r"""(?<![\d.,:$€£])(?P<hour>2[0-4]|[01]?\d)
    (?: (?:[:.](?P<minute>[0-5]\d))?(?::\d\d)?\ ?(?P<half>[ap])(?:\.\ ?m\b\.?|m\b)
      | :(?P<minute24>[0-5]\d|0)(?::\d\d)?(?!\d)
    ) | \b(?P<word>noon|midday|midnight)\b""",
    re.IGNORECASE | re.VERBOSE,
)


def find_dates(text: str) -> Iterator[Number]:
    """Dates with a month, and times. The fullest forms come first; later ones may overlap them."""
    for pattern in _DATES if _MAY_HOLD_DATE.search(text.lower()) else ():
        for match in pattern.finditer(text):
            if dates := _readings(match.groupdict()):
                written = match[0].rstrip(".")
                end = match.start() + len(written)
                yield Number(written, match.start(), end, dates[0][0] or 0, dates=dates)
    for match in _TIME.finditer(text):
        yield Number(match[0], match.start(), match.end(), _minutes(match), unit=CLOCK)


def _readings(parts: dict[str, str | None]) -> tuple[Date, ...]:
    year, day, either = (int(parts.get(key) or 0) or None for key in ("year", "day", "either"))
    if either and day:
        orders = [(either, day)] if parts["mark"] == "." else [(day, either), (either, day)]
        return tuple((year, month, day) for month, day in orders if month <= 12 and day <= 31)
    month = parts.get("month") or ""
    if not month or (month in ("may", "march", "mar") and not year):  # "5 may be enough"
        return ()
    number = int(month) if month.isdigit() else MONTHS.get(month.lower())
    return ((year, number, day),) if number else ()


def _minutes(match: re.Match[str]) -> int:
    if match["word"]:
        return 0 if match["word"].lower() == "midnight" else 720
    hour = int(match["hour"])
    if match["half"]:
        hour = hour % 12 + (12 if match["half"] in "pP" else 0)
    return hour % 24 * 60 + int(match["minute"] or match["minute24"] or 0)
