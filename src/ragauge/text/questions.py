"""What a question asks: its parts, the kind of thing that would answer it, and what it leans on."""

import re
from collections.abc import Sequence
from typing import Literal

from ragauge.core.sample import Turn
from ragauge.text import grammar
from ragauge.text.sentences import split_sentences
from ragauge.text.words import content_words

Kind = Literal["amount", "time", "person", "place", "yes or no", "open"]

_WH = r"(?:who|whom|whose|what|which|when|where|why|how)"
_AUXILIARY = f"(?:{'|'.join(sorted(grammar.AUXILIARIES))})"
_SECOND_QUESTION = re.compile(
    rf"(?:,? and|;)(?: also| if so)?,? (?=(?:(?:in|on|at|by|for|to) )?{_WH} \w)"
    rf"|, and (?={_AUXILIARY} )",
    re.IGNORECASE,
)
_CAUSE_OR_EFFECT = re.compile(
    r"\b(?:why|what (?:\w+ )?happen\w*|what (?:if|caus\w+|led to))\b", re.IGNORECASE
)
_KINDS: tuple[tuple[Kind, re.Pattern[str]], ...] = tuple(
    (kind, re.compile(pattern))  # type: ignore[misc]
    for kind, pattern in (
        ("open", r"^(?:can|could|would|will) you\b|^(?:do you know|why|how (?:do|does|can|to))\b"),
        ("yes or no", rf"^{_AUXILIARY} (?!.* or )"),
        (
            "amount",
            r"\bhow (?:many|much|long|old|far|often|soon|big|large|tall|high|fast|quickly|deep)\b"
            r"|\bwhat\b.{0,50}\b(?:cost|price|fee|percent\w*|rate|ratio|number|amount|population"
            r"|size|limit|age|revenue|total|weight|height|length|dose)\b",
        ),
        ("time", r"^(?:\w+ )?when\b|\b(?:what|which) (?:year|date|day|time|month)\b|\bdeadline\b"),
        ("person", r"^(?:\w+ )?who(?:m|se)?\b"),
        ("place", r"^where\b|\b(?:what|which) (?:country|city|state|town)\b"),
    )
)
_POINTS_BACK = re.compile(
    r"^(?:and|but|also|so|then|no|yes|i meant?|(?:what|how) about)\b"
    r"|\b(?:it|its|they|them|their|he|she|his|her|him|this|these|those|one|ones|else|other|more)\b"
    r"|\b(?:that|there)\W*$|\b(?:is|does|was|did|do) that\b",
    re.IGNORECASE,
)
_PRONOUN = re.compile(r"\b(?:it|they)\b")
_ELLIPTICAL_WORDS = 3
_EARLIER_TURNS = 2
_TURN_LENGTH = 300


def question_parts(question: str) -> list[str]:
    """Each thing that it asks. A question that asks one thing is its own only part."""
    asked = [span.text for span in split_sentences(question) if span.text.endswith(("?", "？"))]
    parts = [
        part.rstrip("?？") + "?"
        for sentence in asked or [question]
        for part in _SECOND_QUESTION.split(sentence)
    ]
    if len(parts) < 2 or len(parts[0].split()) < 3:  # "When and where…" shares one verb
        return [question]
    subject = grammar.subject_of_question(parts[0])
    return [parts[0], *(_PRONOUN.sub(lambda it: subject or it[0], part) for part in parts[1:])]


def kind_of(question: str) -> Kind:
    """The kind of answer that it calls for."""
    sentences = [span.text for span in split_sentences(question)]
    asked = next((text for text in sentences if text.endswith("?")), question).lower().strip()
    return next((kind for kind, pattern in _KINDS if pattern.search(asked)), "open")


def asks_cause_or_effect(question: str) -> bool:
    """A good answer to "Why…?" or "What happens if…?" may share no word with the question."""
    return bool(_CAUSE_OR_EFFECT.search(question))


def in_conversation(question: str, history: Sequence[Turn]) -> str:
    """A follow-up such as "And for teams?", after the user's earlier turns that it leans on."""
    earlier = [turn.content for turn in history if turn.role.lower() in ("user", "human")]
    turns = [question]
    for turn in reversed(earlier[-_EARLIER_TURNS:]):
        if not _is_follow_up(turns[0]):
            break
        turns.insert(0, turn[-_TURN_LENGTH:])
    return " ".join(turns)


def _is_follow_up(question: str) -> bool:
    return len(content_words(question)) <= _ELLIPTICAL_WORDS or bool(_POINTS_BACK.search(question))
