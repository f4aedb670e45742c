"""The names, dates and figures in a text."""

import regex

from ragauge.text.numbers import find_numbers
from ragauge.text.sentences import Span, split_sentences
from ragauge.text.words import STOP_WORDS

_NAME_WORD = r"(?:(?:\p{Lu}\.)+(?!\w)|\p{Ll}{0,2}\p{Lu}[\w&]*(?:[-'’](?!s\b)\w+)*)"
_LINK = r"(?:of(?: the)?|de|del|da|di|la|van(?: der)?|von|bin|al|&)"
_NAME = regex.compile(rf"(?<![\w'’-]){_NAME_WORD}(?: (?:{_LINK} )?{_NAME_WORD})*")
_ADDRESS = regex.compile(r"(?<![\w.+-])(?:[\w.+-]{1,64}@[\w-]+\.[\w.-]*\w|https?://\S*[\w/])")
_OPENING = regex.compile(r"[\W_]*")
_COMMON_ENDING = regex.compile(r"(?:[^aeiou]s|[^aeiou]es|ees|ing|ly|ed|tion|ment|al|ive|ous)$")
_INTERJECTIONS = frozenset("yes please note sorry unfortunately according based".split())
_BEFORE_VERB = regex.compile(r"(?:['’]s|,| (?:is|was|has|had|and|\w+ed|won|wrote|lies))\b|\W*$")


def find_entities(text: str) -> list[Span]:
    """Each name, address, date and figure once, in order."""
    found = [Span(match[0], *match.span()) for match in _ADDRESS.finditer(text)]
    found += [Span(n.text, n.start, n.end) for n in find_numbers(text) if not n.incidental]
    distinct: dict[str, Span] = {}
    reached = 0
    for span in sorted([*found, *find_names(text)], key=lambda span: (span.start, -span.end)):
        if span.start >= reached:
            distinct.setdefault(span.text.casefold(), span)
            reached = span.end
    return list(distinct.values())


def find_names(text: str) -> list[Span]:
    """Runs of capitalised words. A lone one that opens a sentence counts if it acts as a name."""
    names = []
    for sentence in split_sentences(text):
        opening = _OPENING.match(text, sentence.start, sentence.end)
        for match in _NAME.finditer(text, sentence.start, sentence.end):
            name = match[0]
            first, _, rest = name.partition(" ")
            opens = first == "I" or (opening and match.start() == opening.end())
            if opens and (not first.isupper() or len(first) == 1):
                name = _without_opener(first, rest, text[match.end() : sentence.end])
            if name:
                names.append(Span(name, match.end() - len(name), match.end()))
    return names


def _without_opener(first: str, rest: str, following: str) -> str:
    """A sentence's first capital says nothing, so its first word must earn its place."""
    word = regex.split(r"['’]", first.lower())[0]
    if word in STOP_WORDS or word in _INTERJECTIONS:
        return rest[next((at for at, letter in enumerate(rest) if letter.isupper()), 0) :]
    if rest:
        return f"{first} {rest}"
    is_marked = not first[1:].islower() or not following.strip(" .")
    acts_as_name = _BEFORE_VERB.match(following) and not _COMMON_ENDING.search(word)
    return first if is_marked or acts_as_name else ""
