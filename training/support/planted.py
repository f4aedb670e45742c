"""Errors planted in answers that people found faithful: one sentence is known to be false."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from random import Random

from ragauge.text.sentences import split_sentences
from training.support.rows import Row

_FIGURE = re.compile(r"(?<![\w.,\[:-])\d{2,4}(?![\w,:\]-]|\.\d)")
_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]{3,}(?: [A-Z][a-z]+)*")
_AUXILIARY = re.compile(r"\b(is|are|was|were|can|will|should)( not)? (?!also|a\b)")
_TAIL = re.compile(
    r"(?:, (?:which|including|such as|making)|,? (?:and|with|because|after)) .{15,70}$"
)
_OPPOSITES = (
    "increase decrease, increased decreased, more less, higher lower, before after, first last, "
    "won lost, most least, largest smallest, high low, always never, north south, early late"
)
_OPPOSITE = {a: b for pair in _OPPOSITES.split(", ") for a, b in (pair.split(), pair.split()[::-1])}

Planter = Callable[[str, Row, Random], str | None]


def plant_errors(rows: Sequence[Row], random: Random) -> Iterator[Row]:
    """A copy of each faithful row with one fault, where a sentence allows it."""
    faithful = [row for row in rows if row.faithful]
    tails = [
        tail[0]
        for row in faithful
        for s in split_sentences(row.answer)
        if (tail := _TAIL.search(s.text))
    ]

    def invention(sentence: str, _: Row, random: Random) -> str:
        return sentence.rstrip(".") + random.choice(tails)

    planters: list[Planter] = [_figure, _name, _negation, _opposite, invention]
    for row in faithful:
        sentences = [s for s in split_sentences(row.answer) if _is_plain_statement(s.text)]
        options = [
            (plant, sentence, changed)
            for plant in random.sample(planters, len(planters))
            for sentence in random.sample(sentences, len(sentences))
            if (changed := plant(sentence.text, row, random))
        ]
        if options:
            plant, sentence, changed = options[0]
            yield replace(
                row,
                source="planted",
                answer=row.answer[: sentence.start] + changed + row.answer[sentence.end :],
                faithful=False,
                faults=((sentence.start, sentence.start + len(changed)),),
                kind=plant.__name__.strip("_"),
            )


def _is_plain_statement(sentence: str) -> bool:
    is_about_the_source = re.search(r"\b(?:I|[Pp]assages?|document|question)\b", sentence)
    return sentence.endswith(".") and 6 <= len(sentence.split()) <= 35 and not is_about_the_source


def _figure(sentence: str, row: Row, random: Random) -> str | None:
    figure = _FIGURE.search(sentence)
    if not figure:
        return None
    others = sorted({n for n in _FIGURE.findall(" ".join(row.contexts)) if n not in sentence})
    alike = [other for other in others if len(other) == len(figure[0])]
    wrong = random.choice([*alike[:2], str(int(figure[0]) + random.randint(3, 9) * len(figure[0]))])
    return sentence[: figure.start()] + wrong + sentence[figure.end() :]


def _name(sentence: str, row: Row, random: Random) -> str | None:
    name = _NAME.search(sentence)
    names = sorted(set(_NAME.findall(" ".join(row.contexts))))
    others = [other for other in names if not any(part in sentence for part in other.split())]
    if not name or not others:
        return None
    return sentence[: name.start()] + random.choice(others) + sentence[name.end() :]


def _negation(sentence: str, *_: object) -> str | None:
    changed = _AUXILIARY.sub(lambda verb: f"{verb[1]} {'' if verb[2] else 'not '}", sentence, 1)
    return changed if changed != sentence else None


def _opposite(sentence: str, *_: object) -> str | None:
    word = next((word for word in sentence.split() if word in _OPPOSITE), None)
    return re.sub(rf"\b{word}\b", _OPPOSITE[word], sentence, count=1) if word else None
