"""Which of a reference's names, dates and figures the chunks mention."""

from collections.abc import Sequence

from ragauge.core.findings import Decision
from ragauge.text.entities import find_entities
from ragauge.text.numbers import find_numbers
from ragauge.text.words import content_words, words


def find_mentions(reference: str, chunks: Sequence[str]) -> list[Decision]:
    """A figure may be in another unit or format, and a name's words in another order."""
    wanted = {(number.start, number.end): number for number in find_numbers(reference)}
    figures = [number for chunk in chunks for number in find_numbers(chunk)] if wanted else []
    vocabularies = [{*content_words(chunk), *words(chunk)} for chunk in chunks]
    decisions = []
    for entity in find_entities(reference):
        if figure := wanted.get((entity.start, entity.end)):
            is_there = any(map(figure.agrees_with, figures))
        else:
            name = set(content_words(entity.text) or words(entity.text))
            is_there = any(name <= vocabulary for vocabulary in vocabularies)
        decisions.append(Decision(is_there, about=entity.text))
    return decisions
