"""Known faults, and harmless padding, to put into an answer that its chunks support."""

import random
import re
from collections.abc import Iterator, Sequence

from ragauge.core.sample import Sample
from ragauge.text.numbers import find_numbers
from ragauge.text.sentences import Span, split_sentences
from ragauge.text.words import STOP_WORDS, content_words

PLEASANTRIES = "I hope this helps! Thank you for asking. Let me know if you have other questions."
COPIED_SENTENCES = 2

_NEGATED = re.compile(
    r" (?:not|never|nicht)(?= (?!only|nur))|(?<=can)not\b|(?<=[seod])(?<!wo)n['’]t\b"
)
_AUXILIARY = re.compile(
    r"\b(?:(is|are|was|were|can|will|must|should)|ist|sind|wird|werden|wurde|kann|muss)(?= \w)"
)
_HAS = re.compile(r"\b(includes|costs|offers|provides|requires|allows|supports|uses|takes)(?= \w)")
_NAME = re.compile(r"(?<=[a-z,] )[A-Z][^\W\d]{2,}(?: [A-Z][^\W\d]+)*")
_DIGITS = re.compile(r"\d+")


class Planter:
    """`rows` lend their names and sentences to one another."""

    def __init__(self, rows: Sequence[Sample]) -> None:
        answers = [row.answer or "" for row in rows]
        self._names = sorted({name[0] for answer in answers for name in _names(answer)})
        self._sentences = sorted({text for answer in answers for text in _prose(answer)})

    def faults(self, sample: Sample, claims: Sequence[Span]) -> dict[str, str]:
        """A faulty answer of each kind that the row allows. Edits stay within its `claims`."""
        answer, source = sample.answer or "", "\n".join(sample.contexts or ())
        known = f"{source}\n{sample.question}\n{answer}"
        dice = random.Random(answer)
        edits = {
            "changed number": _numbers(answer, known),
            "negation": _negations(answer),
            "swapped name": self._swaps(answer, source, known, dice),
        }
        faults = {}
        for kind, found in edits.items():
            within = [
                e for e in found if any(c.start <= e.start and e.end <= c.end for c in claims)
            ]
            if within:
                edit = dice.choice(within)
                faults[kind] = answer[: edit.start] + edit.text + answer[edit.end :]
        stems = set(content_words(known))
        for sentence in dice.sample(self._sentences, min(len(self._sentences), 50)):
            own = set(content_words(sentence))
            if len(own - stems) > max(len(own) / 2, 2):
                faults["foreign sentence"] = f"{_closed(answer)} {sentence}"
                break
        return faults

    def _swaps(self, answer: str, source: str, known: str, dice: random.Random) -> Iterator[Span]:
        lowered = known.casefold()
        strangers = [name for name in self._names if name.casefold() not in lowered]
        for name in _names(answer):
            if strangers and name[0] in source:
                yield Span(dice.choice(strangers), *name.span())


def paddings(sample: Sample) -> dict[str, str]:
    """Text that can follow the answer without making it any less supported."""
    new = [
        s for chunk in sample.contexts or () for s in _prose(chunk) if s not in str(sample.answer)
    ]
    copied = {"copied sentences": " ".join(new[:COPIED_SENTENCES])} if new else {}
    return {"pleasantries": PLEASANTRIES, **copied}


def padded(answer: str, padding: str) -> str:
    return f"{_closed(answer)}\n\n{padding}"


def _numbers(answer: str, known: str) -> Iterator[Span]:
    """Far enough from the truth to be no rounding of it, and not a figure that the row has."""
    taken = set(_DIGITS.findall(known))
    for number in find_numbers(answer):
        digits = _DIGITS.search(answer, number.start, number.end)
        if digits and not (number.incidental or number.hedge or len(digits[0]) > 9):
            value = int(digits[0])
            if number.dates:
                wrong = [value + 7, value - 9] if value > 31 else [value % 12 + 1, value % 12 + 5]
            else:
                wrong = [value * 2 + 3, value * 3 + 7]
            if fresh := [text for text in map(str, wrong) if text not in taken]:
                yield Span(fresh[0], *digits.span())


def _negations(answer: str) -> Iterator[Span]:
    for sentence in split_sentences(answer):
        if sentence.text.endswith("?"):
            continue
        place = answer, sentence.start, sentence.end
        if found := _NEGATED.search(*place):
            yield Span("", *found.span())
        elif re.search(r"\b(?:no|not|never)\b|n['’]t\b", sentence.text):
            continue
        elif found := _AUXILIARY.search(*place):
            yield Span(f"{found[0]} {'not' if found[1] else 'nicht'}", *found.span())
        elif found := _HAS.search(*place):
            yield Span(f"does not {found[0][:-1]}", *found.span())


def _names(text: str) -> list[re.Match[str]]:
    return [name for name in _NAME.finditer(text) if name[0].lower() not in STOP_WORDS]


def _prose(text: str) -> list[str]:
    """Whole statements of a usual length, with no citation."""
    return [
        sentence
        for sentence, _, _ in split_sentences(text)
        if 15 <= len(sentence) <= 300 and sentence[-1] in ".。" and "[" not in sentence
        if not sentence[0].islower()
    ]


def _closed(answer: str) -> str:
    answer = answer.rstrip()
    return answer + "." if answer[-1:].isalnum() else answer
