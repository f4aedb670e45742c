"""Finding the header that a table's row depends on: its columns, periods and units."""

import re

from ragauge.text.sentences import Span, trimmed

FIGURE = r"(?:[$€£]?\s?[(−-]?[$€£]?\d[\d.,]*(?<![.,])\s?%?\s?\)?\s?%?|[$€£]?\s?[—–-]\s?%?)"
YEAR = re.compile(r"(?<![\d$€£.,])(?:19|20)\d\d(?![\d%]|[.,]\d)")
FARTHEST_HEADER = 4000

_ENDS_IN_FIGURES = re.compile(rf"(?:^|\s){FIGURE}\s{FIGURE}$")
_ENDS_IN_DATE = re.compile(r"\d, \d{4}$")
_DAY = re.compile(r"\b\d{1,2},(?!\d)|(?<=ber|ary|rch|une) [23]\d\b")
_HEADER_WORDS = re.compile(
    r"(?i)million|thousand|billion|ended|\bas of\b|unaudited|^\W*(?:\w+ )?\d{1,2},|^\w+$"
)


def ends_in_figures(line: str) -> bool:
    """Whether it reads as a row of a table that has lost its rules, as one from a PDF has."""
    tail = line[-60:]
    return _ENDS_IN_FIGURES.search(tail) is not None and not _ENDS_IN_DATE.search(tail)


def names_periods(line: str) -> bool:
    """Whether it heads columns with years or dates, and holds no figures of its own."""
    rest = re.sub(r"\(\d\)|\d+ [Ww]eeks", "", _DAY.sub("", YEAR.sub("", line)))
    is_caption = line.endswith((".", ":")) or len(line) > 160
    return len(YEAR.findall(line)) > 1 and not is_caption and not re.search(r"\d", rest)


def header_of(text: str, offset: int) -> Span | None:
    """The header of the table whose row is at `offset`; `None` in prose, or in a header."""
    start = text.rfind("\n", 0, offset) + 1
    end = found if (found := text.find("\n", offset)) >= 0 else len(text)
    row = text[start:end].strip()
    if row.startswith("|"):
        return _pipe_header(text, start)
    if not ends_in_figures(row) or names_periods(row):
        return None
    above = _lines_above(text, start)
    for position, line in enumerate(above):
        if names_periods(line.text):
            top = line
            for upper in above[position + 1 : position + 16]:
                if upper.text.endswith(".") or ends_in_figures(upper.text):
                    break
                if len(upper.text) > 160 or not _HEADER_WORDS.search(upper.text):
                    break
                top = upper
            units = above[position - 1] if position else line
            return trimmed(text, top.start, (units if units.text[0] == "(" else line).end)
        if line.text.endswith(".") or len(line.text) > 200:
            break
    # No line of periods: the block's opening lines, down to its first row, are all there is.
    block = gap + 2 if (gap := text.rfind("\n\n", 0, start)) >= 0 else 0
    inside = [line for line in reversed(above) if line.start >= block]
    first_row = next((line.start for line in inside if ends_in_figures(line.text)), start)
    return trimmed(text, block, first_row) if inside and first_row > block else None


def _pipe_header(text: str, row_start: int) -> Span | None:
    top = row_start
    while top and text.startswith("|", above := text.rfind("\n", 0, top - 1) + 1):
        top = above
    return trimmed(text, top, text.find("\n", top)) if top < row_start else None


def _lines_above(text: str, start: int) -> list[Span]:
    """Those that are not blank, the nearest first."""
    window = max(start - FARTHEST_HEADER, 0)
    lines = re.compile(r"[^\n]*\S").finditer(text, window, start)
    return [trimmed(text, *line.span()) for line in lines][::-1]
