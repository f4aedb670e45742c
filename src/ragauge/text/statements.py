"""A passage as plain sentences, be it prose, a table or a record, each tied to its place."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from ragauge.text import schedules
from ragauge.text.markup import plain
from ragauge.text.records import Field, key_words, read_records, unescape
from ragauge.text.sentences import split_sentences
from ragauge.text.tables import read_tables, state_value, truth_of

_SETTING = re.compile(r"([\w -]{1,40}): ?(true|false|yes|no|null|none)", re.IGNORECASE)
_ESCAPED_BREAK = re.compile(r"(?<!\\)\\[nr]")
_GROUPING_KEYS = frozenset(
    "attributes properties features fields data details metadata info options settings specs "
    "amenities results items".split()
)
_TEXT_KEYS = frozenset("text body content page value".split())
_PROSE_WORDS = 8


class Flag(NamedTuple):
    """A yes-or-no field. `truth` is `None` where the record leaves it empty."""

    owner: str
    group: str
    name: str
    truth: bool | None


class Opening(NamedTuple):
    """The hours that a record gives for some days of the week."""

    owner: str
    days: list[int]
    hours: schedules.Hours


class Statement(NamedTuple):
    """What `passage[start:end]` says. An empty field says nothing, so its `text` is blank.

    `lead` introduces a sentence from a record's long field: "The review says:".
    """

    text: str
    start: int
    end: int
    is_prose: bool = True
    fact: Flag | Opening | None = None
    lead: str = ""


def read_statements(passage: str) -> list[Statement]:
    statements: list[Statement] = []
    end = 0
    for record in read_records(passage):
        statements += _outside_records(passage, end, record.start)
        for is_opening, fields in groupby(
            _without_prefixes(record.fields), lambda item: bool(_opening(item))
        ):
            if is_opening:
                statements += _openings(list(fields))
            else:
                statements += [each for item in fields for each in _of_field(item, passage)]
        end = record.end
    return [*statements, *_outside_records(passage, end, len(passage))]


def _without_prefixes(fields: list[Field]) -> Iterator[Field]:
    """A word that opens three keys, as in "hotel_pool", "hotel_gym", "hotel_spa", says nothing."""
    keys = {key for field in fields for key in field.keys if " " in key}
    counts = Counter(key.split()[0] for key in keys)
    short = {key: key.partition(" ")[2] for key in keys if counts[key.split()[0]] >= 3}
    for field in fields:
        is_flag = not field.value or truth_of(field.value) is not None
        yield field._replace(keys=tuple(short.get(k, k) for k in field.keys)) if is_flag else field


def _outside_records(passage: str, start: int, end: int) -> Iterator[Statement]:
    for row in read_tables(passage, start, end):
        yield from _of_prose(passage[start : row.start], start)
        for said in row.statements() if row.header else [", ".join(row.cells)]:
            yield Statement(said, row.start, row.end, is_prose=False)
        start = row.end
    yield from _of_prose(passage[start:end], start)


def _of_prose(text: str, offset: int) -> Iterator[Statement]:
    for sentence in split_sentences(text):
        said, start, end = plain(sentence.text), offset + sentence.start, offset + sentence.end
        if setting := _SETTING.fullmatch(said):
            value = setting[2] if truth_of(setting[2]) is not None else None
            yield from _of_field(Field((key_words(setting[1]),), value, "", start, start, end), "")
        else:
            yield Statement(said, start, end)


def _of_field(field: Field, passage: str) -> Iterator[Statement]:
    keys = [key for key in field.keys if key.lower() not in _GROUPING_KEYS] or field.keys[-1:]
    group, name = " ".join(keys[-2:-1]), " ".join(keys[-1:])
    value, place = field.value, (field.key_start, field.end)
    truth = truth_of(value or "")
    if not value or truth is not None:
        name = re.sub(r"^(?:has|is) ", "", name)
        said = state_value(field.owner, f"{name} {group}".strip(), value) if value else ""
        yield Statement(said, *place, False, Flag(field.owner, group, name, truth))
    elif len(value.split()) > _PROSE_WORDS:
        written = _ESCAPED_BREAK.sub(" \n", passage[field.start : field.end])
        kinds = [word for word in f"{name} {group}".split() if word.lower() not in _TEXT_KEYS]
        lead = f"The {kinds[0].removesuffix('s')} says:" if kinds else ""
        for sentence in _of_prose(written, field.start):
            yield sentence._replace(text=unescape(sentence.text), lead=lead)
    else:
        if group and group.split()[0].rstrip("s") not in name:
            name = f"{group.removesuffix('s')} {name}"
        owner = "" if field.owner.endswith(value) else field.owner
        yield Statement(state_value(owner, name, plain(value)), *place, False)


def _opening(field: Field) -> Opening | None:
    day = schedules.weekday(field.keys[-1]) if field.keys else None
    if day is None or not field.value:
        return None
    hours = [hours for hours, _, _ in schedules.find_hours(field.value)]
    return Opening(field.owner, [day], hours[0]) if len(hours) == 1 else None


def _openings(fields: list[Field]) -> Iterator[Statement]:
    """One statement for each run of days with the same hours."""
    runs: list[tuple[Opening, int, int]] = []
    for field, opening in zip(fields, filter(None, map(_opening, fields)), strict=True):
        start = field.key_start
        last = runs[-1][0] if runs else None
        if last and last._replace(days=[last.days[-1] + 1]) == opening:
            opening, start = last._replace(days=last.days + opening.days), runs.pop()[1]
        runs.append((opening, start, field.end))
    for opening, start, end in runs:
        days, hours = schedules.say_days(opening.days), schedules.say_hours(opening.hours)
        said = f"{opening.owner or 'It'} is open {days}, with hours from {hours}."
        yield Statement(said, start, end, False, opening)
