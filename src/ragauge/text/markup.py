"""Text as it reads aloud: without Markdown, citation marks or a page's line breaks."""

import re

from ragauge.text.citations import find_citations

_LINK = re.compile(r"!?\[([^\[\]\n]{1,200})\]\([^()\s]{1,500}\)")
_EMPHASIS = re.compile(r"\*{2,3}|(?<!\w)__|__(?!\w)|`+|(?<![\w*])\*(?=\w)|(?<=[\w.])\*(?![\w*])")
_TAG = re.compile(r"</?(?:br|p|b|i|em|strong|li|ul|ol|div|span|sup|td|tr|th)\b[^<>]{0,200}>")
_BROKEN_WORD = re.compile(r"(?<=[a-z]{2})[-\u00ad]\r?\n ?(?=[a-z])|[\u00ad\ufffe\x02]")
_LOOSE_PUNCTUATION = re.compile(r" (?=[.,;:!?](?: |$)|n't\b|'s\b)")
_LIGATURES = str.maketrans({"ﬁ": "fi", "ﬂ": "fl", "ﬀ": "ff", "ﬃ": "ffi", "ﬄ": "ffl"})


def plain(text: str) -> str:
    """One line of running text."""
    text = _BROKEN_WORD.sub("", text if text.isascii() else text.translate(_LIGATURES))
    text = _EMPHASIS.sub("", _TAG.sub(" ", _LINK.sub(r"\1", text)))
    return _LOOSE_PUNCTUATION.sub("", " ".join(text.split()))


def blank_citations(text: str, chunks: tuple[str, ...] = ()) -> str:
    """The text with spaces in place of its citation marks, so that offsets still hold."""
    pieces, end = [], 0
    for citation in find_citations(text, chunks):
        pieces += [text[end : citation.start], " " * (citation.end - citation.start)]
        end = citation.end
    return "".join([*pieces, text[end:]])
