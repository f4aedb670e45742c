"""Every figure in a text, with its unit, scale and sign."""

import re
from collections.abc import Iterable
from itertools import pairwise

from ragauge.text.dates import find_dates
from ragauge.text.number import Hedge, Number
from ragauge.text.numerals import DIGITS, INCIDENTAL, SPELLED, read_digits, read_words
from ragauge.text.units import CURRENCY_MARKS, MONEY_SCALES, PERCENT, SCALES, UNITS, Unit

__all__ = ["Number", "find_numbers", "stated_scale"]


def _any_of(names: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(names, key=len, reverse=True)))


_NUMERAL = re.compile(
    rf"(?=[\d.¼½¾⅓⅔⅛])(?<!\d)(?<!\d\.)(?P<digits>{DIGITS})|\b(?=[adefhnostvz]){SPELLED}",
    re.IGNORECASE | re.VERBOSE,
)
_BEFORE = re.compile(
    rf"""(?P<outer>\()?
    (?P<minus>(?<![\w%)\]])(?<![\d%]\ )[-−–]|\b(?:minus|negative)\ )?
    (?:(?P<currency>(?<![a-z])(?:{_any_of(CURRENCY_MARKS)})|[$€£])\s{{0,2}})?
    (?P<inner>\()?(?P<late_minus>(?<=[$€£])[-−])?$""",
    re.IGNORECASE | re.VERBOSE,
)
_AFTER = re.compile(
    rf"""(?P<suffix>(?:st|nd|rd|th|'?s)\b)?(?P<early_close>\))?
    (?:[\s-]?(?P<scale>{_any_of(SCALES)})(?![a-z])|(?P<letter>mm|[kmbt])\b)?
    (?:[\s-]?(?P<unit>{_any_of(UNITS)})(?![a-z\d]))?(?P<close>\))?""",
    re.IGNORECASE | re.VERBOSE,
)
_HEDGE = re.compile(
    r"""(?: \b(?P<flat>not?\ (?:more|less|fewer)\ than|at\ (?:least|most)|up\ to)
    | (?P<over>\b(?:over|above|(?:more|greater|higher)\ than|exceed\w*|über|mehr\ als)|>)
    | (?P<under>\b(?:under|below|(?:less|fewer|lower)\ than|weniger\ als)|<)
    | (?P<about>\b(?:about|around|approx\w*\.?|roughly|nearly|almost|some|close\ to|circa|ca\.
        |estimated|etwa|rund|ungefähr|knapp)|[~≈约])
    )\ ?$""",
    re.IGNORECASE | re.VERBOSE,
)
_DIRECTION = re.compile(
    r"""\b(?: (?P<down>loss|lost|deficit|outflow|decreas|declin|fell|fall|drop|down|reduc|shr[ai]nk
        |used|spent|contract)
      | profit|gain|surplus|inflow|increas|rose|rise|grew|grow|positive)""",
    re.IGNORECASE | re.VERBOSE,
)
_STATED_SCALE = re.compile(
    r"(?:\bin\s+(?:(?:usd|us\$|eur|gbp|[$€£])\s*)?|[($€£]\s?)(thousand|million|billion)s?\b", re.I
)
_PART_OF_NAME = re.compile(r"(?<!\bFY)(?<!\bCY)(?<=[A-Za-z_])|(?<=[A-Z]{2}-)|(?<=\[\^)")
_CITATION = re.compile(r"\[\d{1,3}(?: ?[,–-] ?\d{1,3}){0,20}\]")
_RANGE = re.compile(r" ?[-–—] ?| (?:to|and|or|bis) ")
_GERMAN = re.compile(r"\b(?:und|der|das|ist|nicht|von|mit|für|beträgt|kostet|wurde|hat)\b")
_LOOK_BACK = 40


def find_numbers(text: str, scale: float | None = None) -> list[Number]:
    """Amounts, counts, years, dates and times, in order. Not citation marks, nor names like B2B.

    `scale` is the `stated_scale` of the whole passage, where `text` is only a piece of it.
    """
    taken = bytearray(len(text))

    def take(start: int, end: int) -> bool:
        if any(taken[start:end]):
            return False
        taken[start:end] = b"\1" * (end - start)
        return True

    for citation in _CITATION.finditer(text):
        take(*citation.span())
    found = [date for date in find_dates(text) if take(date.start, date.end)]
    scale = scale or stated_scale(text)
    decimal_comma = len(set(_GERMAN.findall(text))) > 1
    for numeral in _NUMERAL.finditer(text):
        if not taken[numeral.start()] and (number := _read(numeral, scale, decimal_comma)):
            take(numeral.start(), number.end)
            found.append(number)
    found.sort(key=lambda number: number.start)
    for index, (first, second) in enumerate(pairwise(list(found))):
        if _RANGE.fullmatch(text, first.end, max(first.end, second.start)):
            found[index : index + 2] = _as_range(found[index], second)
    return found


def stated_scale(text: str) -> float:
    """1e6 for a text that says "in millions", as tables of accounts do; otherwise 1."""
    stated = _STATED_SCALE.search(text)
    return SCALES.get(stated[1].lower(), 1.0) if stated else 1.0


def _read(numeral: re.Match[str], table_scale: float, decimal_comma: bool) -> Number | None:
    text, digits = numeral.string, numeral["digits"]
    before = _BEFORE.search(text, max(0, numeral.start() - 14), numeral.start())
    after = _AFTER.match(text, numeral.end())
    assert before is not None and after is not None
    if digits and not before["currency"] and _PART_OF_NAME.match(text, numeral.start()):
        return None

    value, step = read_digits(digits, decimal_comma) if digits else read_words(numeral[0])
    scale, unit = _scale_and_unit(before, after)
    if not digits and value > scale > 1:  # "two million five hundred" goes on: "thousand"
        value = read_words(f"{numeral[0]} {after['scale']}")[0] / scale
    bracketed = bool((before["outer"] or before["inner"]) and ")" in after[0])
    # Accounts write $(1,577), (1,577) and (12.5)%. Prose writes (3), (2031) and (12%).
    in_accounts = before["inner"] or (not before["currency"] and not (digits or "0").isdigit())
    negative = before["minus"] or before["late_minus"]
    negative = negative or (bracketed and in_accounts and after["early_close"])
    if before["minus"] and not digits and len(before["minus"]) == 1:
        negative = None  # a dash before a word is punctuation

    start, end = before.start(), after.end()
    if not (bracketed and negative):
        start += bool(before["outer"])
        end = after.start("early_close") if after["early_close"] else end - bool(after["close"])
    lead = text[max(0, start - _LOOK_BACK) : start]
    number = Number(
        text[start:end],
        start,
        end,
        (-value if negative else value) * scale,
        0.0 if after["suffix"] else step * scale,
        unit,
        _hedge(lead),
        table_scale=table_scale if scale == 1 and unit != PERCENT else 1.0,
        bracketed=bracketed,
        direction=_direction(lead),
        incidental=numeral[0].lower() in INCIDENTAL and not unit and scale == 1,
    )
    if digits and not (unit or negative or after["suffix"]) and scale == 1:
        return _as_year(number, digits, lead)
    return number


def _scale_and_unit(before: re.Match[str], after: re.Match[str]) -> tuple[float, Unit | None]:
    scale = SCALES.get((after["scale"] or "").lower(), 1.0)
    unit = UNITS.get((before["currency"] or after["unit"] or "").lower())
    if letter := after["letter"]:
        if unit or letter in "kKMB":
            return MONEY_SCALES.get(letter.lower(), 1.0), unit
        return 1.0, UNITS.get(letter)
    return scale, unit


def _as_year(number: Number, digits: str, lead: str) -> Number:
    year = int(digits) if digits.isdecimal() else 0
    if len(digits) == 2 and lead.endswith(("FY", "FY ", "FY'")):
        year += 2000
    if not 1000 <= year <= 2199:
        return number
    return number._replace(value=float(year), step=0.0, dates=((year, None, None),))


def _hedge(lead: str) -> Hedge | None:
    match = _HEDGE.search(lead[-16:])
    return match.lastgroup if match and not match["flat"] else None  # type: ignore[return-value]


def _direction(lead: str) -> int:
    cues = list(_DIRECTION.finditer(lead))
    return 0 if not cues else -1 if cues[-1]["down"] else 1


def _as_range(first: Number, second: Number) -> tuple[Number, Number]:
    """The ends of "10 to 20%" and "$5-10 million" share a unit and a scale; "2019-20" a century."""
    if first.dates or second.dates:
        is_short_year = first.text.isdecimal() and len(second.text) == 2 and second.text.isdecimal()
        if is_short_year and second.start - first.end == 1 and second.value > first.value % 100:
            year = int(first.value // 100 * 100 + second.value)
            second = second._replace(value=float(year), step=0.0, dates=((year, None, None),))
        return first, second
    scale = next((SCALES[w] for w in second.text.lower().split() if w in SCALES), 1.0)
    if first.step <= 1 and first.value * scale < second.value:
        first = first._replace(value=first.value * scale, step=first.step * scale)
    return first._replace(unit=first.unit or second.unit), second._replace(
        unit=second.unit or first.unit
    )
