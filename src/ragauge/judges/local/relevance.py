"""Whether a passage helps with a question, and whether an answer addresses it."""

import math
import re
from collections.abc import Sequence

from ragauge.core.findings import Decision
from ragauge.judges.local.heads import Features
from ragauge.judges.local.kit import Kit, decide
from ragauge.judges.local.statements import is_bare, polarity, statements
from ragauge.text import grammar
from ragauge.text.entities import find_names
from ragauge.text.numbers import find_numbers
from ragauge.text.questions import Kind, kind_of, question_parts
from ragauge.text.sentences import split_sentences
from ragauge.text.words import content_words, words

_TIME_WORD = re.compile(
    r"\b(?:\w+days?|day|week\w*|month\w*|year\w*|daily|annual\w*|hour\w*|morning|evening|night\w*"
    r"|after|before|during|until|once|when\w*|never|always|immediately|spring|summer|autumn|winter"
    r"|century|jan\w*|feb\w*|march|april|may|june|july|aug\w*|sep\w*|oct\w*|nov\w*|dec\w*)\b",
    re.IGNORECASE,
)
_AMOUNT_WORD = re.compile(
    r"\b(?:free|none|nothing|unlimited|no (?:limit|charge|cost|fee)|several|few|half|twice|once"
    r"|daily|hourly|weekly|monthly|yearly|annually|forever|indefinitely|immediately|instantly"
    r"|an? (?:minute|hour|day|week|month|year)|hundreds|thousands|millions)\b",
    re.IGNORECASE,
)
_ANYTHING: dict[Kind, str] = {
    "amount": "a certain amount",
    "time": "at a certain time",
    "person": "someone",
    "place": "in a certain place",
}
_SENTENCES_READ = 3


def judge_passages(
    kit: Kit, question: str, passages: Sequence[str], follow_up: str
) -> list[Decision]:
    """A passage helps if it helps with the question, a part of it, or it as a `follow_up`."""
    asked = dict.fromkeys([question, follow_up, *question_parts(question)])
    by_part = [passage_features(kit, part, passages) for part in asked]
    return [
        decide(max(kit.probability("passage", each) for each in features) if text.strip() else 0.0)
        for text, *features in zip(passages, *by_part, strict=True)
    ]


def judge_answerability(kit: Kit, question: str, chunks: Sequence[str]) -> Decision:
    """The chunks are enough if they answer every part of the question."""
    if not any(map(split_sentences, chunks)):
        return decide(0.0)
    parts = question_parts(question)
    chances = [kit.probability("answerable", evidence_features(kit, p, chunks)) for p in parts]
    chance, weakest = min(zip(chances, parts, strict=True))
    is_partial = chance < 0.5 <= max(chances)
    return decide(chance, reason=f'the chunks do not answer "{weakest}"' if is_partial else None)


def judge_answer(kit: Kit, question: str, answer: str, head: str = "answer") -> Decision:
    """Whether it addresses the question, rightly or wrongly. `head` can ask something narrower."""
    said = statements(answer)
    features = answer_features(kit, question, said)
    if head == "answer" and features["bare"]:
        head = "bare answer"
    return decide(kit.probability(head, features))


def judge_parts(kit: Kit, parts: Sequence[str], answer: str) -> list[Decision]:
    """Whether each part of a question is dealt with. Parts share words, so the test is strict."""
    said = statements(answer)
    return [decide(kit.probability("part", answer_features(kit, p, said)), p) for p in parts]


def passage_features(kit: Kit, question: str, passages: Sequence[str]) -> list[Features]:
    scores = kit.reranker.scores(question, passages)
    return [
        {"reranker": float(score), **_word_features(question, passage)}
        for score, passage in zip(scores, passages, strict=True)
    ]


def evidence_features(kit: Kit, question: str, chunks: Sequence[str]) -> Features:
    """The best chunk, and whether its best sentences bear out what the question presumes."""
    by_chunk = passage_features(kit, question, chunks)
    ranked = sorted(range(len(chunks)), key=lambda index: -by_chunk[index]["reranker"])
    sentences = [span.text for index in ranked[:2] for span in split_sentences(chunks[index])]
    evidence = " ".join(_best_sentences(kit, question, sentences or [chunks[ranked[0]]]))
    presumed = grammar.affirm(question, yes=True)
    entail, neutral, contradict = kit.entailment.logits(
        [(evidence, presumed or grammar.complete(question, _anything_for(question)))]
    )[0]
    settled = max(entail, contradict) if presumed else entail
    return {
        **passage_features(kit, question, [evidence])[0],
        "best chunk": by_chunk[ranked[0]]["reranker"],
        "presumption holds": float(settled - neutral),
    }


def answer_features(kit: Kit, question: str, said: list[str]) -> Features:
    whole = " ".join(said)
    readings = list(dict.fromkeys([whole, said[0]]))
    kind = kind_of(question)
    replies = bool(polarity(whole))
    return {
        **_word_features(question, whole),
        "reranker": float(kit.reranker.scores(question, readings).max()),
        "cosine": max(kit.cosines(question, readings)),
        "bare": is_bare(whole),
        "replies yes or no": replies and kind == "yes or no",
        "replies out of turn": replies and kind not in ("yes or no", "open"),
        "leans on question": next(iter(words(whole)), "") in ("it", "they", "that", "he", "she"),
    }


def _word_features(question: str, text: str) -> Features:
    asked, given = set(content_words(question)), set(content_words(text))
    names = {word for name in find_names(question) for word in content_words(name.text)}
    names = set() if question.isupper() or question.istitle() else names
    fits = _has_kind(kind_of(question), question, text)
    return {
        "coverage": len(asked & given) / (len(asked) or 1),
        "names missing": len(names - given) / (len(names) or 1),
        "adds nothing": not given - asked,
        "has the kind": fits is True,
        "lacks the kind": fits is False,
        "length": math.log1p(min(len(given), 60)),
    }


def _has_kind(kind: Kind, question: str, text: str) -> bool | None:
    """Whether it has the kind of thing asked for. `None` where that cannot be told."""
    if kind in ("amount", "time"):
        known = {number.value for number in find_numbers(question)}
        figures = [number for number in find_numbers(text) if number.value not in known]
        if kind == "amount":
            is_amount = (n.kind != "date" and (not n.incidental or is_bare(text)) for n in figures)
            return any(is_amount) or bool(_AMOUNT_WORD.search(text))
        is_time = (number.kind in ("date", "clock", "duration") for number in figures)
        return any(is_time) or bool(_TIME_WORD.search(text))
    if kind in ("person", "place"):
        if any(name.text.lower() not in question.lower() for name in find_names(text)):
            return True
        return False if is_bare(text) and find_numbers(text) else None
    return None


def _best_sentences(kit: Kit, question: str, sentences: list[str]) -> list[str]:
    scores = kit.reranker.scores(question, sentences)
    best = sorted(range(len(sentences)), key=lambda index: -scores[index])[:_SENTENCES_READ]
    return [sentences[index] for index in sorted(best)]


def _anything_for(question: str) -> str:
    return _ANYTHING.get(kind_of(question), "something")
