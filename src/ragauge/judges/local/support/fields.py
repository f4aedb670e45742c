"""Claims against a record's yes-or-no fields and opening hours, which are checked exactly."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from ragauge.core.findings import Verdict
from ragauge.judges.local.support.source import Source
from ragauge.judges.local.support.terms import stems_of
from ragauge.text import schedules
from ragauge.text.statements import Flag, Opening

_TURN = re.compile(
    r";|\b(?:but|however|although|though|while|despite|except)\b"
    r"|\band (?=(?:it|they|the|there|is|are|has|have|does|do|no|offers?|provides?|also)\b)"
    r"|, (?=(?:it|they|there|the|with|making|so|\w+ (?:can|may|will))\b)",
    re.IGNORECASE,
)
_DENIAL = re.compile(r"\b(?:no|not(?! only)|never|neither|nor|without|lack\w*|cannot)\b|n['’]t\b")
_DENIED_AFTER = re.compile(r"\b(?:is|are|was|were)(?: not|n['’]t| un(?=available))|: (?:no|false)")
_ADMITS_GAP = re.compile(
    r"\b(?:information|unknown|unclear|specif\w+|mention\w*|listed|known|details?|data)\b"
)
_CLOSED = re.compile(r"(?:closed|except|not open)(?: \w+){0,2} $|^ ?(?:\w+ ){0,3}closed", re.I)
_OPENS = re.compile(r"\b(?:open|opens|closed|operat\w+)\b", re.IGNORECASE)
_LIGHT_STEMS = frozenset(stems_of("good available allowed included enabled accepts offers"))
_TELLING_RARITY = 0.5
_ALIKE = 0.4


class Ruling(NamedTuple):
    """What the field on the source's `line` makes of a claim."""

    verdict: Verdict
    line: int
    reason: str = ""


class Fields:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._flags: dict[tuple[str, str], list[tuple[int, Flag]]] = defaultdict(list)
        self._weeks: dict[str, dict[int, tuple[int, schedules.Hours]]] = defaultdict(dict)
        for position, line in enumerate(source.lines):
            fact = line.statement.fact
            if isinstance(fact, Flag):
                self._flags[fact.group, fact.name].append((position, fact))
            elif isinstance(fact, Opening):
                self._weeks[fact.owner] |= dict.fromkeys(fact.days, (position, fact.hours))

    def rule_on(self, claim: str) -> list[Ruling]:
        parts = _TURN.split(claim) if self._flags else []
        rulings = [ruling for part in parts for ruling in self._on_flags(part, claim.lower())]
        weeks = [week for owner, week in self._weeks.items() if owner.lower() in claim.lower()]
        if len(weeks := weeks or list(self._weeks.values())) == 1:
            rulings += _on_hours(claim, weeks[0])
        return rulings

    def _on_flags(self, part: str, claim: str) -> Iterator[Ruling]:
        stems = stems_of(part)
        for (group, name), flags in self._flags.items():
            wanted = [stem for stem in stems_of(name) if stem not in _LIGHT_STEMS]
            if not wanted or not set(wanted) <= set(stems) or not self._fits(group, wanted, part):
                continue
            flags = [item for item in flags if item[1].owner.lower() in claim] or flags
            truths = {flag.truth for _, flag in flags}
            if len(truths) > 1:
                continue
            (truth,), line, label = truths, flags[0][0], f"{name} {group}".strip()
            affirms = not _is_denied(part.lower(), wanted[-1])
            if (truth is None and not affirms and _ADMITS_GAP.search(part)) or truth == affirms:
                yield Ruling("supported", line)
            elif affirms and self._prose_mentions(wanted):
                continue
            elif truth is None:
                yield Ruling("unsupported", line, f'the record leaves "{label}" empty')
            else:
                yield Ruling("contradicted", line, f'the record gives "{label}" as {truth}'.lower())

    def _fits(self, group: str, wanted: list[str], part: str) -> bool:
        """Whether "street" is said of parking, say, and is not part of an address."""
        heads, lexicon = stems_of(group)[-1:], self._source.lexicon
        if not heads:
            return True
        if re.search(rf"\w {re.escape(wanted[0].title())}", part):
            return False
        likeness = lexicon.similarity(lexicon.vectors(heads), lexicon.vectors(stems_of(part)))
        is_telling = lexicon.rarity(wanted).max() >= _TELLING_RARITY
        return bool(is_telling or heads[0] in stems_of(part) or likeness.max() >= _ALIKE)

    def _prose_mentions(self, stems: list[str]) -> bool:
        lines = (self._source.lines[at] for at in self._source.postings.get(stems[0], ()))
        return any(line.statement.is_prose and set(stems) <= set(line.terms) for line in lines)


def _is_denied(part: str, stem: str) -> bool:
    words = re.finditer(r"[\w-]+", part)
    at = next((word.start() for word in words if stem in stems_of(word[0])), len(part))
    return bool(_DENIAL.search(part, 0, at) or _DENIED_AFTER.search(part, at))


def _on_hours(claim: str, week: dict[int, tuple[int, schedules.Hours]]) -> Iterator[Ruling]:
    hours = list(schedules.find_hours(claim))
    if not hours and not _OPENS.search(claim):
        return
    any_line = next(iter(week.values()))[0]
    mentions = list(schedules.find_days(claim))
    closed = [each for each in mentions if _says_closed(claim, each[1], each[2])]
    closed_days = {day for days, _, _ in closed for day in days}
    for day in sorted(closed_days & week.keys()):
        if len(set(week[day][1])) > 1:
            yield _wrong_hours(day, week)

    opened = [each for each in mentions if each not in closed]
    for day in sorted({day for days, _, _ in opened for day in days} - closed_days - week.keys()):
        yield Ruling("unsupported", any_line, f"the record has no hours for {schedules.DAYS[day]}")
    known = {times for _, times in week.values()}
    for times, start, end in hours:
        if times not in known:
            yield Ruling("contradicted", any_line, f"no day has the hours {claim[start:end]}")
    # "Open daily: 9 to 5 on weekdays, and…" gives the hours for the narrower mention.
    narrow = [each for each in opened if len(each[0]) < 7] if len(hours) > 1 else opened
    for day, said in _by_day(narrow, hours).items():
        if day in week and day not in closed_days and len(set(week[day][1])) > 1:
            yield (
                Ruling("supported", week[day][0])
                if week[day][1] in said
                else _wrong_hours(day, week)
            )
    if mentions and not hours:
        yield Ruling("supported", any_line)


def _says_closed(claim: str, start: int, end: int) -> bool:
    before = re.sub(r"(?:\w+days?,? (?:and |or )?)+$", "", claim[:start])
    return bool(_CLOSED.search(before[-40:]) or re.match(r":? (?:is |are )?closed", claim[end:]))


def _by_day(
    days: list[tuple[list[int], int, int]], hours: list[tuple[schedules.Hours, int, int]]
) -> dict[int, list[schedules.Hours]]:
    """Pair each run of days with the run of hours beside it, if they alternate."""
    ordered = sorted([*days, *hours], key=lambda mention: mention[1])
    runs = [list(run) for _, run in groupby(ordered, lambda mention: mention in days)]
    day_runs = [[day for each in days if each in run for day in each[0]] for run in runs]
    hour_runs = [[each[0] for each in hours if each in run] for run in runs]
    if len(runs) % 2:
        return {}
    pairs = zip(filter(None, day_runs), filter(None, hour_runs), strict=True)
    return {day: times for run, times in pairs for day in run}


def _wrong_hours(day: int, week: dict[int, tuple[int, schedules.Hours]]) -> Ruling:
    line, hours = week[day]
    reason = f"the record gives {schedules.DAYS[day]} as {schedules.say_hours(hours)}"
    return Ruling("contradicted", line, reason)
