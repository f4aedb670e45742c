"""The units that texts are matched by: word stems, and figures however they are written."""

import re

from ragauge.text.numbers import Number, find_numbers
from ragauge.text.words import content_words

# "Wi-Fi" is "WiFi", and "take-out" is "takeout".
_OPTIONAL_HYPHEN = re.compile(
    r"(?<=[a-z])-(?=(?:fi|in|up|out|off)\b)|(?:(?<=\b[a-z])|(?<=\b(?:co|re)))-(?=[a-z])", re.I
)


def terms_of(text: str, numbers: list[Number] | None = None) -> list[str]:
    """In order. Pass the text's `numbers` where they are already known."""
    terms: list[str] = []
    end = 0
    for number in find_numbers(text) if numbers is None else numbers:
        if not number.incidental:
            terms += [*stems_of(text[end : number.start]), *figure_terms(number)]
            end = number.end
    return terms + stems_of(text[end:])


def stems_of(text: str) -> list[str]:
    return content_words(_OPTIONAL_HYPHEN.sub("", text))


def figure_terms(number: Number) -> list[str]:
    """Three digits are kept, so that a figure meets most roundings of itself."""
    if not number.dates:
        return [f"#{abs(number.value):.3g}"]
    parts = zip(("#year", "#month", "#"), number.dates[0], strict=True)
    return [f"{kind}{part}" for kind, part in parts if part is not None]


def is_figure(term: str) -> bool:
    return term[0] == "#"
