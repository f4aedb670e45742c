"""Sentences that assert nothing about the world: refusals, requests to clarify, and courtesies.

A refusal is told by its grammar. Its subject is the speaker or the sources, and what it denies is
knowing, finding or saying. "The documents don't mention phone support" is one; "The plan doesn't
include phone support" is a claim.
"""

import re
from functools import lru_cache

from ragauge.text import phrases
from ragauge.text.sentences import split_sentences

_LONGEST = 600
"""Characters. A longer sentence says more than that it cannot answer."""

_CONTRACTIONS = {
    "can't": "can not",
    "cannot": "can not",
    "won't": "will not",
    "n't": " not",
    "'m": " am",
    "'ve": " have",
    "'re": " are",
    "'d": " would",
    "'ll": " will",
}
_CONTRACTED = re.compile(rf"(?:{'|'.join(_CONTRACTIONS)})\b")
_IS = re.compile(r"\b(it|that|there|here|what)'s\b")
_NO_APOSTROPHE = re.compile(r"\b(do|does|did|is|could|ca)nt\b")
_TURN = re.compile(
    r"""[;!]\ |\ ?[–—]\ ?|\ -\ |\.\ (?=\w{2})|[，；]?(?:但是?|不过)
    | ,?\ (?:but|however|although|though|yet|aber|pero|mais)\b,?\ ?
    | ,\ (?:and\ )?(?:so|therefore|as|since|because)(?!\ (?:of|well|per))\ """,
    re.VERBOSE,
)
_CONCESSION = re.compile(r"(?:although|though|while|even though|since|because) ([^,]+), (.+)")


def is_declining(sentence: str) -> bool:
    """Whether it says that no answer can be given, or asks what is meant, and says no more."""
    kinds = _kinds(sentence)
    return "claim" not in kinds and bool(kinds & {"refusal", "clarifying"})


def declines_in_part(text: str) -> bool:
    """Whether any of its sentences declines."""
    return any(is_declining(sentence.text) for sentence in split_sentences(text))


def asks_to_clarify(text: str) -> bool:
    """Whether it asks which of several things the question meant."""
    return any("clarifying" in _kinds(sentence.text) for sentence in split_sentences(text))


def is_referral(sentence: str) -> bool:
    """Whether it only says where else to ask. One with a number or an address says more."""
    text = _without_lead_in(_normalised(sentence).rstrip(".!"))
    return len(text) <= _LONGEST and bool(phrases.REFERRAL.fullmatch(text))


def is_pleasantry(sentence: str) -> bool:
    """Whether it only greets, thanks, apologises, offers more help or gives a stock disclaimer."""
    return _kinds(sentence) == {"courtesy"}


@lru_cache(maxsize=4096)
def _kinds(sentence: str) -> frozenset[str]:
    if len(sentence) > _LONGEST:
        return frozenset({"claim"})
    text = _normalised(sentence)
    if phrases.CLARIFYING.search(text) and text.endswith(("?", "？")):
        return frozenset({"courtesy" if phrases.COURTESY.fullmatch(text[:-1]) else "clarifying"})
    concession = _CONCESSION.fullmatch(text)
    parts = concession.groups() if concession else (text,)
    clauses = [clause.strip(" ,.!?:。！") for part in parts for clause in _TURN.split(part)]
    kinds = {_kind(clause) for clause in clauses if any(map(str.isalnum, clause))}
    if "about sources" in kinds:  # "They cover pricing, but don't say who founded it."
        kinds = kinds - {"about sources"} if "refusal" in kinds else {"claim"}
    return frozenset(kinds)


def _kind(clause: str) -> str:
    if phrases.COURTESY.fullmatch(clause):
        return "courtesy"
    clause = _without_lead_in(clause)
    if not clause or phrases.COURTESY.fullmatch(clause):
        return "courtesy"
    if phrases.REFUSAL.match(clause) and not phrases.ASSERTS_AFTER_ALL.search(clause):
        return "refusal"
    if phrases.CLARIFYING.match(clause):
        return "clarifying"
    return "about sources" if phrases.ABOUT_SOURCES.match(clause) else "claim"


def _without_lead_in(clause: str) -> str:
    while lead_in := phrases.LEAD_IN.match(clause):
        clause = clause[lead_in.end() :]
    return clause


def _normalised(sentence: str) -> str:
    text = " ".join(re.sub(r"[*_`\"“”]", "", sentence).lower().replace("’", "'").split())
    text = _IS.sub(r"\1 is", _NO_APOSTROPHE.sub(r"\1n't", text))
    return _CONTRACTED.sub(lambda match: _CONTRACTIONS[match[0]], text)
