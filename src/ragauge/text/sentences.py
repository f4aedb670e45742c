"""Sentences with exact offsets, from prose, Markdown, or PDF text with broken lines."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

MAX_SENTENCE = 1000
"""Characters. Text that runs on for longer with no full stop is cut at a comma or a space."""

_WRAPPED_LINE = 60  # A shorter line was ended by its writer, not by the edge of the page.

_MARKER = re.compile(
    r"[ \t]*(?:>[ \t]*)*(?:(?:#{1,6}|[-*+–]|\(?\d{1,2}[.)]|\(?[a-z]\))[ \t]+|[•·▪◦‣●][ \t]*)?"
)
_LINE = re.compile(r"[^\n\r\f\u2028\u2029]*(?:\r\n|[\n\r\f\u2028\u2029]|$)")
_ENDING = re.compile(
    r"""
    (?: (?P<stop>[.!?…؟।]) ["'”’»)\]*_]{0,6} (?:[ ]?\[\^?\d[\d,–\ -]{0,30}\]){0,12} (?=\s)
      | [。！？]+ [”’」』）]*
      | (?<=[a-z]{3})\.(?=[A-Z][a-z]*\ [a-z])    # Scraped pages lose the space.
    )
    """,
    re.VERBOSE,
)
_LAST_WORD = re.compile(r"[\w.]*$")
_NEXT_WORD = re.compile(r"\s*[\"'“‘(*_]*(\w*)")
_INITIALS = re.compile(r"(?:[^\W\d]{1,2}\.)*[^\W\d]")
_CONTINUES = re.compile(
    r"(?:[,(&/-]|\b(?:a|an|the|of|to|in|on|at|by|for|with|from|and|or|is|are|was|were|that))$"
)
_NEVER_LAST = frozenset(
    "mr mrs ms dr prof st mt gen sen rep gov lt col sgt capt rev hon pres vs v e.g i.e cf approx "
    "ca bzw vgl ggf inkl evtl sog".split()
)
_SELDOM_LAST = frozenset(
    "no nos nr fig figs eq vol pp sec art ch inc ltd co corp bros jr sr etc al dept est ave rd "
    "blvd jan feb mar apr jun jul aug sep sept oct nov dec oz lb lbs ft tsp tbsp min max hr hrs "
    "incl excl ext tel usw mio mrd".split()
)
_OPENERS = frozenset(
    "The It Its This That These Those They Their There He She His Her We Our You Your I In If "
    "However But And A An When While After As For What Yes No Please Der Die Das Er Sie Es".split()
)
_AFTER_GERMAN_ORDINAL = frozenset(
    "Januar Februar März Mai Juni Juli Oktober Dezember Jahrhundert Jahrhunderts".split()
)
_BEFORE_GERMAN_ORDINAL = re.compile(r"\b(?:[Aa]m|[Ii]m|vom|zum|de[mnrs]|bis) \d{1,2}$")


class Span(NamedTuple):
    """A stretch of a text: `text[start:end]`."""

    text: str
    start: int
    end: int


def split_sentences(text: str) -> list[Span]:
    """Each sentence, list item, heading and table row, without its bullet or number."""
    sentences = []
    for start, end in _blocks(text):
        cuts = [start, *_sentence_ends(text, start, end), end]
        for left, right in pairwise(cuts):
            sentences += [
                span for span in _bounded(text, left, right) if any(map(str.isalnum, span.text))
            ]
    return sentences


def trimmed(text: str, start: int, end: int, characters: str | None = None) -> Span:
    """`text[start:end]` without the white space, or the given characters, at its ends."""
    piece = text[start:end].lstrip(characters)
    start = end - len(piece)
    piece = piece.rstrip(characters)
    return Span(piece, start, start + len(piece))


def _blocks(text: str) -> Iterator[tuple[int, int]]:
    """Runs of lines that belong together, as a page's width broke them."""
    start = end = 0
    previous = ""
    for line in _LINE.finditer(text):
        content = line[0].strip()
        marker = _MARKER.match(text, line.start(), line.end())
        assert marker is not None
        if marker[0].strip(" \t>") or not _is_wrapped(previous, content):
            yield start, end
            start = marker.end()
        end, previous = line.end(), content
    yield start, end


def _is_wrapped(line: str, following: str) -> bool:
    if not line or not following or line[0] in "#|" or following[0] == "|":
        return False
    if line[-1] in ":{}[]" or ": " in following[:30] or "\t" in line:
        return False
    if _CONTINUES.search(line[-6:]):
        return True
    if following[0].islower():
        return " " in line or line[-1] == "."
    is_prose = sum(map(str.islower, line)) > 0.6 * len(line)
    return is_prose and _WRAPPED_LINE <= len(line) <= 3 * _WRAPPED_LINE and line[-1].isalpha()


def _sentence_ends(text: str, start: int, end: int) -> Iterator[int]:
    if text.startswith("|", start):
        return
    for ending in _ENDING.finditer(text, start, end):
        before = text[max(start, ending.start() - 16) : ending.start()]
        following = _NEXT_WORD.match(text, ending.end(), end)
        assert following is not None
        if _ends_sentence(before, ending["stop"], following[1], opens=ending.start() - start):
            yield ending.end()
            start = ending.end()


def _ends_sentence(before: str, stop: str | None, following: str, opens: int) -> bool:
    """Whether a stop, `opens` characters into a sentence, ends it."""
    if stop is None:
        return True
    if stop != ".":
        return not following.islower()
    last = _LAST_WORD.search(before)
    word = last[0] if last else ""
    if word.lower() in _NEVER_LAST:
        return False
    if word.lower() == "no":
        return not following[:1].isdigit()
    if word.lower() in _SELDOM_LAST or _INITIALS.fullmatch(word):
        return following in _OPENERS
    if word.isdigit() and len(word) <= 2:
        is_ordinal = following in _AFTER_GERMAN_ORDINAL or _BEFORE_GERMAN_ORDINAL.search(before)
        return not (is_ordinal or opens <= 3)
    return not (word.endswith(".") and following.islower())


def _bounded(text: str, start: int, end: int) -> Iterator[Span]:
    while end - start > MAX_SENTENCE:
        window = (start + MAX_SENTENCE // 2, start + MAX_SENTENCE)
        cut = next(
            (at + 1 for mark in ("; ", ", ", " ") if (at := text.rfind(mark, *window)) > 0),
            window[1],
        )
        yield trimmed(text, start, cut)
        start = cut
    yield trimmed(text, start, end)
