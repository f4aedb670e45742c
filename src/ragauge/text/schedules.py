"""Weekdays and clock times: "Mon-Fri 9 to 5 pm" against `{"Monday": "9:00-17:00", …}`."""

import re
from collections.abc import Iterator

DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
Hours = tuple[int, int]
"""From and until, in minutes after midnight."""

_DAY = r"(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:days?)?\b"
_TIME = r"(?:\d{1,2}(?::\d{1,2})?(?: ?[ap]\.?m\b\.?)?|noon|midnight)"
_UNTIL = r"(?: ?[-–—] ?| (?:to|through|thru|until|till) )"
_RANGE = re.compile(rf"(?<![\w:.$])({_TIME})(?:{_UNTIL}| and )({_TIME})(?![\d:])", re.IGNORECASE)
_DAYS = re.compile(
    rf"\b(?:(?P<first>{_DAY})(?:{_UNTIL}(?P<last>{_DAY}))?|(?P<part>week(?:day|end))s?"
    r"|(?:seven|7) days a week|every ?day|daily|all week)",
    re.IGNORECASE,
)
_CLOCK = re.compile(r"(\d+)(?::(\d+))? ?([ap])?")


def weekday(name: str) -> int | None:
    """0 for "Monday" or "mon"."""
    if not re.fullmatch(_DAY, name, re.IGNORECASE):
        return None
    return [day[:3] for day in DAYS].index(name[:3].title())


def find_days(text: str) -> Iterator[tuple[list[int], int, int]]:
    """Each mention of days: the days that it covers, its start and its end."""
    for mention in _DAYS.finditer(text):
        name = mention["first"] or ""
        if name.islower() and "day" not in name:  # "sat" and "sun" are words too.
            continue
        first = weekday(name)
        if first is not None:
            last = weekday(mention["last"] or mention["first"]) or 0
            days = [(first + step) % 7 for step in range((last - first) % 7 + 1)]
        else:
            part = (mention["part"] or "").lower()
            days = {"weekday": [0, 1, 2, 3, 4], "weekend": [5, 6]}.get(part, list(range(7)))
        yield days, *mention.span()


def find_hours(text: str) -> Iterator[tuple[Hours, int, int]]:
    """Each range of clock times, with its start and end in the text."""
    for found in _RANGE.finditer(text):
        opens, closes = found[1].lower(), found[2].lower()
        if closes.isdigit():
            continue
        start, end = _minutes(opens), _minutes(closes)
        shares_pm = opens[-1].isdigit() and "p" in closes and start + 720 < end
        if max(start, end) <= 1440:
            yield ((start + 720 * shares_pm) % 1440, end % 1440), *found.span()


def say_hours(hours: Hours) -> str:
    return " to ".join(
        f"{(time // 60 - 1) % 12 + 1}:{time % 60:02} {'AM' if time < 720 else 'PM'}"
        for time in hours
    )


def say_days(days: list[int]) -> str:
    """Consecutive days, as people write them."""
    joint = " and " if len(days) == 2 else " to "
    return joint.join(DAYS[day] for day in dict.fromkeys((days[0], days[-1])))


def _minutes(time: str) -> int:
    clock = _CLOCK.match(time)
    if not clock:
        return 720 if time == "noon" else 0
    hour = int(clock[1])
    if clock[3] and hour <= 12:
        hour = hour % 12 + 12 * (clock[3] == "p")
    return 60 * hour + int(clock[2] or 0)
