"""Choosing among several acceptable references."""

import re

from ragauge.core.sample import Sample


def closest_reference(sample: Sample) -> str:
    """The reference whose claims are counted: any is right, so the one most nearly given."""
    references = sample.references
    if len(references) < 2:
        return references[0] if references else ""
    given = _words(sample.answer or " ".join(sample.contexts or ()))
    return max(references, key=lambda text: len(_words(text) & given) / (len(_words(text)) or 1))


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))
