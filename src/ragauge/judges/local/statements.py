"""An answer as the sentences that say something."""

import re

from ragauge.text.declining import is_declining, is_pleasantry
from ragauge.text.grammar import has_verb
from ragauge.text.markup import blank_citations, plain
from ragauge.text.sentences import split_sentences
from ragauge.text.words import words

_YES_OR_NO = re.compile(
    r"(?:based on [^,]{1,80}, |(?:the |short )?answer(?: is|:) ?)?"
    r"(?:(?P<yes>yes|yep|yeah|ja|true|correct|是的)|no|nope|nein|false|不是)"
    r"(?:[.,;:!，。]|$| ?[–—]| - | (?=(?:it|the|they|there|you|we|he|she)\b))",
    re.IGNORECASE,
)
_BARE_WORDS = 8


def statements(text: str) -> list[str]:
    """Its sentences in plain text, less citation marks, courtesies and refusals."""
    uncited = blank_citations(text)
    sentences = [plain(span.text) for span in split_sentences(uncited)]
    said = [text for text in sentences if not (is_pleasantry(text) or is_declining(text))]
    return said or sentences or [text.strip()]


def is_bare(text: str) -> bool:
    """Whether it is a fragment such as "Oslo" or "$40 a month", and no sentence."""
    return len(words(text)) <= _BARE_WORDS and not has_verb(text)


def polarity(text: str) -> int:
    """1 if it opens with a yes, -1 with a no, and otherwise 0."""
    reply = _YES_OR_NO.match(text)
    return 0 if not reply else 1 if reply["yes"] else -1


def without_polarity(text: str) -> str:
    reply = _YES_OR_NO.match(text)
    return text[reply.end() :].strip() if reply else text
