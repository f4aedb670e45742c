"""Whether an answer gives a reference's answer, whatever the wording, unit or rounding.

The reference is cut down to its points: a sentence for each part of the question. A yes or a no,
and a point that is only a figure, are settled by rule. The rest go to a fitted head.
"""

import math
from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

import numpy as np

from ragauge.core.findings import Decision
from ragauge.judges.local.figures import figures_in, final_figures, is_same, swapped
from ragauge.judges.local.heads import Features
from ragauge.judges.local.kit import Kit, decide
from ragauge.judges.local.statements import is_bare, polarity, statements, without_polarity
from ragauge.text import grammar
from ragauge.text.entities import find_names
from ragauge.text.numbers import Number, find_numbers
from ragauge.text.questions import kind_of, question_parts
from ragauge.text.words import NEGATIONS, content_words, words

SURE = 0.98
_EVIDENCE_WORDS = 70
_QUESTION_WORDS = 30
_REFERENCES_EMBEDDED = 5
_SAME_SPELLING = 0.8
_WORDS_COMPARED = 200


class Point(NamedTuple):
    """Something that the reference says in reply to `question`, and the answer's sentences."""

    question: str
    wanted: str
    said: list[str]


def judge_correctness(kit: Kit, question: str, answer: str, references: Sequence[str]) -> Decision:
    decisions = [
        by_rule(kit, point) or decide(kit.probability("correct", point_features(kit, point)))
        for point in points_of(kit, question, answer, references)
    ]
    return min(decisions, key=lambda decision: decision.probability or 0)


def points_of(kit: Kit, question: str, answer: str, references: Sequence[str]) -> list[Point]:
    """What the nearest reference says to each part of the question."""
    said = statements(answer)
    sentences = _joined_leads(statements(_nearest(kit, question, " ".join(said), references)))
    parts = question_parts(question)
    if len(parts) == 1 or len(sentences) == 1:
        return [Point(question, sentences[0], said)]
    points = []
    for part in parts[: len(sentences)]:
        wanted = max(sentences, key=lambda sentence: _shared(part, sentence))
        sentences.remove(wanted)
        points.append(Point(part, wanted, said))
    return points


def by_rule(kit: Kit, point: Point) -> Decision | None:
    if words(point.wanted) == words(" ".join(point.said)) and not find_numbers(point.wanted):
        return decide(SURE)
    if pair := swapped(point.wanted, " ".join(point.said), point.question):
        return _differs(*pair)
    return _by_polarity(kit, point) or _by_figures(point)


def point_features(kit: Kit, point: Point) -> Features:
    question, wanted, answer = point.question, point.wanted, " ".join(point.said)
    evidence = _evidence(point)
    as_given, as_wanted = (_statement(question, text) for text in (evidence, wanted))
    forward, backward = kit.entailment.logits([(as_given, as_wanted), (as_wanted, as_given)])
    wanted_words, given_words = (_news(text, question) for text in (wanted, evidence))
    recall = _share_found(wanted_words, _news(answer, question))
    is_long = not is_bare(wanted)
    return {
        **_entailment_features("gives", forward),
        **_entailment_features("follows", backward),
        **_figure_features(point, answer),
        **_name_features(point, answer),
        "cosine": kit.cosines(wanted, [evidence])[0],
        "recall": recall,
        "all recalled": recall == 1,
        "none recalled": recall == 0,
        "precision": _share_found(given_words, wanted_words),
        "negation differs": _is_negated(wanted) != _is_negated(evidence),
        "reference length": math.log1p(min(len(wanted_words), 20)),
        "answer length": math.log1p(min(len(given_words), 20)),
        "long reference": is_long,
        "recall of long": recall * is_long,
    }


def _nearest(kit: Kit, question: str, answer: str, references: Sequence[str]) -> str:
    if len(references) == 1:
        return references[0]
    given = _news(answer, question)
    figures = figures_in(answer, question)

    def closeness(reference: str) -> tuple[bool, float, int]:
        wanted, own = _news(reference, question), figures_in(reference, question)
        agrees = bool(own) and all(any(is_same(g, w) for g in figures) for w in own)
        return agrees, _share_found(wanted, given), len(wanted)

    best = max(references, key=closeness)
    if any(closeness(best)[:2]):
        return best
    first = list(references[:_REFERENCES_EMBEDDED])
    return first[int(np.argmax(kit.cosines(answer, first)))]


def _joined_leads(sentences: list[str]) -> list[str]:
    """A lone "Yes." belongs to the next sentence, and a line that ends in a colon to its list."""
    if len(sentences) > 1 and not without_polarity(sentences[0]):
        sentences = [f"{sentences[0]} {sentences[1]}", *sentences[2:]]
    return [" ".join(sentences)] if sentences[0].endswith(":") else sentences


def _by_polarity(kit: Kit, point: Point) -> Decision | None:
    claim = grammar.affirm(point.question, yes=True)
    stated = polarity(point.wanted), next(filter(None, map(polarity, point.said)), 0)
    if not stated[0] and not (stated[1] and kind_of(point.question) == "yes or no"):
        return None
    wanted, given = (
        explicit or _implied_polarity(kit, text, claim)
        for explicit, text in zip(stated, (point.wanted, _evidence(point)), strict=True)
    )
    if not (wanted and given):
        return None
    sure = SURE if all(stated) else 0.9
    if wanted != given:
        says = {1: "yes", -1: "no"}
        reason = f"the answer says {says[given]}; the reference says {says[wanted]}"
        return decide(round(1 - sure, 4), reason=reason)
    is_disputed = _figure_features(point, " ".join(point.said))["figure differs"] == 1
    return None if is_disputed or len(question_parts(point.question)) > 1 else decide(sure)


def _implied_polarity(kit: Kit, text: str, claim: str | None) -> int:
    if claim is None:
        return 0
    entail, neutral, contradict = kit.entailment.logits([(text, claim)])[0]
    return 0 if neutral > max(entail, contradict) else 1 if entail > contradict else -1


def _by_figures(point: Point) -> Decision | None:
    wanted = figures_in(point.wanted, point.question)
    rest = point.wanted
    for figure in reversed(wanted):
        rest = f"{rest[: figure.start]} {rest[figure.end :]}"
    is_plain = not set(content_words(rest)) - set(content_words(point.question))
    if not wanted or not is_plain or any(figure.dates for figure in wanted):
        return None
    for figure in wanted:
        given = final_figures(point.said, point.question, figure)
        if not given:
            return None
        if not any(is_same(each, figure) for each in given):
            return _differs(given[0], figure)
    # Among several figures in a short answer, the right one may belong to something else.
    is_mixed = len(point.said) <= 2 and len(given) > len(wanted)
    return None if is_mixed else decide(SURE)


def _differs(given: Number, wanted: Number) -> Decision:
    reason = f"the answer says {given.text}; the reference says {wanted.text}"
    return decide(round(1 - SURE, 4), reason=reason)


def _evidence(point: Point) -> str:
    """The answer, or of a long one the sentences that bear most on the point."""
    said = point.said

    def weight(index: int) -> float:
        at_an_end = index in (0, len(said) - 1)
        shared = 2 * _shared(point.wanted, said[index]) + _shared(point.question, said[index])
        return -(shared + 2 * at_an_end)

    chosen: list[int] = []
    room = _EVIDENCE_WORDS
    for index in sorted(range(len(said)), key=weight):
        room -= len(said[index].split())
        if chosen and room < 0:
            break
        chosen.append(index)
    return " ".join(said[index] for index in sorted(chosen))


def _statement(question: str, text: str) -> str:
    """The text, made to stand alone."""
    if not question or _shared(question, text) > len(set(content_words(question))) / 2:
        return text
    asked = " ".join(question.split()[-_QUESTION_WORDS:]).rstrip("?")
    return f"{asked}? {text}"


def _entailment_features(name: str, logits: Sequence[float]) -> Features:
    entail, _, contradict = np.asarray(logits) - np.logaddexp.reduce(logits)
    return {
        name: math.exp(entail),
        f"{name}, in logs": max(float(entail), -8.0),
        f"{name} the opposite": math.exp(contradict),
    }


def _figure_features(point: Point, answer: str) -> Features:
    wanted, given = (figures_in(text, point.question) for text in (point.wanted, answer))
    missing = [w for w in wanted if not any(is_same(g, w) for g in given)]
    spare = [g for g in given if not any(is_same(g, w) for w in wanted)]
    vaguer = [w for w in missing if any(g.dates and g.agrees_with(w) for g in given)]
    rivals = {figure.kind for figure in spare}
    differing = [w for w in missing if w not in vaguer and w.kind in rivals]
    count = len(wanted) or 1
    return {
        "figure found": (len(wanted) - len(missing)) / count,
        "figure differs": len(differing) / count,
        "some figure differs": bool(differing),
        "figure missing": (len(missing) - len(differing) - len(vaguer)) / count,
        "date is vaguer": bool(vaguer),
    }


def _name_features(point: Point, answer: str) -> Features:
    asked = set(content_words(point.question))
    wanted, given = (
        [
            word
            for name in find_names(text)
            for word in content_words(name.text)
            if word not in asked
        ]
        for text in (point.wanted, answer)
    )
    found = _share_found(wanted, content_words(answer)) if wanted else 1.0
    has_other = bool(given) and _share_found(given, content_words(point.wanted)) < 1
    return {"name missing": 1 - found, "name differs": (1 - found) * has_other}


def _news(text: str, question: str) -> list[str]:
    """Its words that are not the question's, or else all of them. A figure is one word."""
    for number in reversed(find_numbers(text)):
        if not number.dates:
            text = f"{text[: number.start]} {abs(number.value):.0f} {text[number.end :]}"
    asked, own = set(content_words(question)), content_words(text) or words(text)
    return list(dict.fromkeys([word for word in own if word not in asked] or own))


def _share_found(wanted: list[str], among: list[str]) -> float:
    """The share of words that are there, allowing for another spelling."""
    present = set(among)

    def is_there(word: str) -> bool:
        alike = (other for other in among[:_WORDS_COMPARED] if other[0] == word[0])
        return word in present or (
            word.isalpha()
            and len(word) > 3
            and any(SequenceMatcher(None, word, other).ratio() >= _SAME_SPELLING for other in alike)
        )

    return sum(map(is_there, wanted)) / (len(wanted) or 1)


def _shared(text: str, other: str) -> int:
    return len(set(content_words(text)) & set(content_words(other)))


def _is_negated(text: str) -> bool:
    return not NEGATIONS.isdisjoint(words(text))
