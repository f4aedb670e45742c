"""A figure in a text, and when two of them say the same."""

import math
from typing import Literal, NamedTuple

from ragauge.text.units import CLOCK, PERCENT, Unit

Hedge = Literal["about", "over", "under"]
Date = tuple[int | None, int | None, int | None]
"""Year, month and day, as far as they are given."""

_ROUNDING = 0.10  # No rounding moves a figure further than this share of itself.
_ABOUT = 0.05
_BEYOND = 1.5  # "Over 40" is a fair report of 43, and not of 400.
_CONVERSION = 0.025  # A month is 30 days, and a terabyte may be 1,024 gigabytes.
_EPSILON = 1e-9


class Number(NamedTuple):
    """`text` is `source[start:end]`. `value` has its scale applied: 1.5e6 for "1.5 million"."""

    text: str
    start: int
    end: int
    value: float
    step: float = 0.0
    """The place of its last digit: what it may have been rounded to. 0 for an exact figure."""
    unit: Unit | None = None
    hedge: Hedge | None = None
    dates: tuple[Date, ...] = ()
    """For a date or a year, its readings: "03/04/2031" has two."""
    table_scale: float = 1.0
    """What a heading such as "(in millions)" may multiply it by."""
    bracketed: bool = False
    direction: int = 0
    """-1 after a word such as "loss" or "fell", and 1 after "profit" or "rose"."""
    incidental: bool = False
    """Whether it is a word that often is no figure at all, such as "one" or "first"."""

    @property
    def kind(self) -> str:
        """What it measures: "date", a unit's dimension such as "dollars", or "count"."""
        return "date" if self.dates else self.unit.dimension if self.unit else "count"

    def agrees_with(self, source: "Number") -> bool:
        """Whether it fairly reports `source`: the same, or rounded, rescaled or converted."""
        if self.dates and source.dates:
            return any(_is_within(own, other) for own in self.dates for other in source.dates)
        if self.dates or source.dates:
            return self._is_part_of_date(source)
        if CLOCK in (self.unit, source.unit):
            return self._is_same_time(source)
        if {_kind_of_day(self), _kind_of_day(source)} == {"calendar", "working"}:
            return False
        values = self._in_own_unit(source)
        if values and values[0] * self.value < 0 and self._sign_is_open(source):
            values = [-value for value in values]
        converted = bool(self.unit and source.unit and self.unit != source.unit)
        return any(self.reports(value, converted) for value in values)

    def reports(self, value: float, converted: bool = False) -> bool:
        """Whether it is a fair way to write this value."""
        gap, size = abs(self.value - value), abs(value)
        step = self.step
        if step and self.value and (self.hedge or converted or self._is_round()):
            step = max(step, _last_place(self.value))
        allowed = min(step / 2, _ROUNDING * size * (2 if self.hedge else 1))
        if converted:
            allowed = max(min(allowed, _ABOUT * size), _CONVERSION * size)
        if self.hedge == "about":
            allowed = max(allowed, _ABOUT * size)
        elif self.hedge == "over":
            return self.value - self.step / 2 <= value <= self.value + abs(self.value) / 2
        elif self.hedge == "under" and self.value > 0:
            return self.value / _BEYOND <= value <= self.value + _EPSILON
        return gap <= allowed + _EPSILON * size

    def _is_round(self) -> bool:
        """45,000 is how people write 45,213. But 5,000 is not 5,050, nor 400 412."""
        return abs(self.value) >= 10_000 and _last_place(self.value) <= abs(self.value) / 10

    def _in_own_unit(self, source: "Number") -> list[float]:
        values = [source.value, source.value * source.table_scale]
        values += [value / self.table_scale for value in values]
        if self.unit and source.unit:
            if self.unit.dimension == source.unit.dimension:
                return [source.unit.convert(value, self.unit) for value in values]
            is_sterling = {self.kind, source.kind} == {"sterling", "mass"}
            return values if is_sterling and "pound" in (self.text + source.text).lower() else []
        if self.unit == PERCENT and 0 < source.step < 1:
            return [*values, source.value * 100]
        if source.unit == PERCENT and 0 < self.step < 1:
            return [*values, source.value / 100]
        return values

    def _sign_is_open(self, source: "Number") -> bool:
        """Whether "a loss of 5", or accounts' "(5)", makes a positive and a negative the same."""
        negative, positive = (self, source) if self.value < 0 else (source, self)
        if negative.value >= 0 or positive.direction < 0 or positive.bracketed:
            return True
        return negative.bracketed and positive.direction <= 0

    def _is_part_of_date(self, source: "Number") -> bool:
        if self.dates:
            return self.dates[0][1:] == (None, None) and self.value == source.value
        if source.dates[0][1:] == (None, None):
            return self.reports(source.value * source.table_scale) or self.value == source.value
        return not self.unit and any(self.value in (year, day) for year, _, day in source.dates)

    def _is_same_time(self, source: "Number") -> bool:
        if self.unit == source.unit:
            return self.value == source.value
        time, hour = (self, source) if self.unit == CLOCK else (source, self)
        return not hour.unit and hour.value <= 24 and time.value / 60 % 12 == hour.value % 12


def _kind_of_day(number: Number) -> str | None:
    if number.kind != "duration":
        return None
    text = number.text.lower()
    is_working = "business" in text or "working" in text
    return "calendar" if "calendar" in text else "working" if is_working else None


def _is_within(date: Date, source: Date) -> bool:
    """Whether `source` gives every part that `date` does."""
    return all(part is None or part == other for part, other in zip(date, source, strict=True))


def _last_place(value: float) -> float:
    """100 for 4,500: the place of the last digit that is not zero."""
    digits, _, power = f"{abs(value):.11e}".partition("e")
    return math.pow(10, int(power) - len(digits.rstrip("0")) + 2)
