"""The claims that a text makes, each worded to stand alone and tied to its place."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from ragauge.text import grammar
from ragauge.text.declining import declines_in_part, is_declining, is_pleasantry, is_referral
from ragauge.text.markup import blank_citations, plain
from ragauge.text.sentences import Span, split_sentences, trimmed
from ragauge.text.tables import read_tables
from ragauge.text.words import content_words

_SOURCE = (
    r"(?:(?:the|these|this|your|our|all|both|provided|given|above|available|retrieved|first|second"
    r"|third|three|two|news|structured) )*"
    r"(?:passages?|documents?|documentation|contexts?|articles?|texts?|sources?|information|data"
    r"|excerpts?|search results?)(?: \d(?:(?:,| and|, and| &) \d)*)?"
    r"(?: (?:provided|given|above|available|I have|you provided))?"
)
_SAYS = r"(?:also )?(?:state|mention|say|note|explain|indicate|suggest|report|show)s?"
_FRAMING = re.compile(
    rf"""^(?:
        (?:based\ (?:solely\ )?on|according\ to|from|in|per|as\ (?:per|\w+ed\ in))
            \ (?:{_SOURCE.replace(" ", "[ ]")})(?:\ (?:in|from)\ {_SOURCE.replace(" ", "[ ]")})?[,:]
      | {_SOURCE.replace(" ", "[ ]")}(?:\ {_SAYS.replace(" ", "[ ]")}(?:\ that|:)|(?<=\d):)
      | (?:additionally|also|however|therefore|furthermore|moreover|overall|finally|so|thus|sure
          |certainly|of\ course|unfortunately|in\ (?:addition|summary|conclusion|short)|well
          |for\ (?:example|instance)|to\ summari[sz]e|on\ the\ other\ hand|lastly|actually),
      | (?:please\ note|note|keep\ in\ mind|it(?:'s|\ is)\ (?:important\ to\ note|worth\ noting))
            (?:\ that|:)
      | (?:step\ \d+|answer|summary|tl;dr)[:.]
      | the\ answer\ is:? | it\ (?:appears|seems)\ that | but
    )\ """,
    re.IGNORECASE | re.VERBOSE,
)
_TRAILING_SOURCE = re.compile(
    rf",? \(?(?:according to|as (?:\w+ed in|per)|based on) {_SOURCE}\)?(?=[.,;]|$)", re.IGNORECASE
)
_ANNOUNCES = re.compile(
    r"\b(?:here(?:'s|’s| is| are)|the following|as follows|(?:these|the) steps|below)\b", re.I
)
_SOURCE_LIST = re.compile(r"(?:sources?|references?|citations?)(?::|$)", re.IGNORECASE)
_YES_OR_NO = re.compile(
    r"(?:(?P<yes>yes|yep|yeah)|no|nope)(?:[.!]*$|(?:[,!:;]| ?[–—]| -) ?(?P<rest>.*))", re.I
)
_ECHO = re.compile(r"(?:it|they|he|she|you|we|there) [\w'’]+(?: not)?[.!]?", re.IGNORECASE)
_CONDITION = re.compile(r"(?:as long as|provided|only if|if|unless)\b[^,]*$")
_JOINT = re.compile(r";\s+(?:(?:and|but|however,)\s)?|,?\s(?:and|but)\s|,\s(?:while|whereas)\s")
_PRONOUN = re.compile(r"(it|they|he|she)\b(?!['’])|(its|their|his|her)\b", re.IGNORECASE)
_EMPTY_IT = re.compile(
    r"it (?:(?:\w+ )?(?:is|was|be|seems|appears|takes?|took|depends)\b.{0,40}\b(?:to|that|if"
    r"|whether|how|on)\b)",
    re.IGNORECASE,
)
_BARE_WORDS = 10
_MIN_CLAUSE = 3


class Assertion(NamedTuple):
    """A claim made at `start:end`. `text` stands alone; `stated` is the part written there."""

    text: str
    start: int
    end: int
    stated: str


def split_claims(
    text: str, question: str | None = None, chunks: Sequence[str] = ()
) -> list[Assertion]:
    """What the text asserts. Pleasantries, refusals, questions and headings assert nothing.

    A bare answer is read with the `question`. `chunks` tells citations by id from other brackets.
    """
    return list(_Reader(text, question or "", tuple(chunks)).claims())


class _Reader:
    """Reads from the top, and remembers what later fragments and pronouns lean on."""

    def __init__(self, text: str, question: str, chunks: tuple[str, ...]) -> None:
        self.text, self.question = text, question
        self.uncited = blank_citations(text, chunks)
        self.heading = ""
        self.subject = grammar.subject_of_question(question)

    def claims(self) -> Iterator[Assertion]:
        sentences = split_sentences(self.text)
        rows = {row.start: row for row in read_tables(self.uncited, 0, len(self.text))}
        for position, sentence in enumerate(sentences):
            if row := rows.get(sentence.start):
                if said := " ".join(row.statements()):
                    yield Assertion(said, sentence.start, sentence.end, " ".join(row.cells))
                continue
            said = self._said(sentence)
            if self._is_heading(sentence, said) and position + 1 < len(sentences):
                self.heading = "" if _FRAMING.match(f"{said} ") else said
            elif not self._cites_only(said):
                yield from self._claims_of(sentence, opens=position == 0)

    @cached_property
    def _declines(self) -> bool:
        return declines_in_part(self.text)

    def _said(self, span: Span) -> str:
        said = _TRAILING_SOURCE.sub("", plain(self.uncited[span.start : span.end]))
        while framing := _FRAMING.match(said):
            said = said[framing.end() :]
        return said

    def _marker(self, sentence: Span) -> str | None:
        """The bullet, number or hashes before a sentence; `None` in the middle of a line."""
        before = self.text[max(sentence.start - 16, 0) : sentence.start]
        if "\n" not in before and sentence.start > 16:
            return None
        marker = before.rpartition("\n")[2].strip()
        return marker if len(marker) <= 3 or "#" in marker else None

    def _is_heading(self, sentence: Span, said: str) -> bool:
        marker = self._marker(sentence)
        if said.endswith(":"):
            news = set(content_words(said)) - set(content_words(self.question))
            return len(news) <= 5 or (bool(_ANNOUNCES.search(said)) and len(news) <= 8)
        if marker is None or grammar.has_verb(said) or ": " in said or _YES_OR_NO.match(said):
            return False
        is_bold = sentence.text.startswith("**") and sentence.text.endswith("**")
        return "#" in marker or (is_bold and not any(map(str.isdigit, said)))

    def _cites_only(self, said: str) -> bool:
        in_source_list = _SOURCE_LIST.match(self.heading) and not grammar.has_verb(said)
        return bool(_SOURCE_LIST.match(said) or in_source_list)

    def _claims_of(self, sentence: Span, opens: bool) -> Iterator[Assertion]:
        for clause, lacks_subject in self._clauses(sentence):
            stated = self._said(clause)
            written = plain(self.uncited[clause.start : clause.end])
            if reply := _YES_OR_NO.match(stated):
                stated = reply["rest"] or ""
                if not stated or _ECHO.fullmatch(stated):
                    if said := grammar.affirm(self.question, yes=bool(reply["yes"])):
                        yield Assertion(said, clause.start, clause.end, said)
                        continue
                    stated = written if clause.text == self.text.strip() else ""
                elif _CONDITION.match(stated):
                    said = grammar.affirm(self.question, yes=bool(reply["yes"]))
                    stated = f"{said[:-1]} {stated}" if said else stated
            if not any(map(str.isalnum, stated)) or stated.endswith(("?", "？")):
                continue
            if is_pleasantry(written) or is_pleasantry(stated) or is_declining(written):
                continue
            # After a refusal, "Try asking the crew" is part of it. Alone, it is an answer.
            if is_referral(stated) and self._declines:
                continue
            if lacks_subject:
                said = f"{self.subject} {stated}"
            else:
                said = self._standing_alone(stated, self._marker(clause), opens)
            if clause.end < sentence.end:
                said += "."
            self.subject = grammar.subject_of(said)
            yield Assertion(said[0].upper() + said[1:], clause.start, clause.end, stated)

    def _clauses(self, sentence: Span) -> Iterator[tuple[Span, bool]]:
        """Each clause that could be true or false by itself, and whether it lacks its subject."""
        start, lacks_subject = sentence.start, False
        for joint in _JOINT.finditer(self.uncited, sentence.start, sentence.end):
            left = self._said(trimmed(self.text, start, joint.start()))
            right = plain(self.uncited[joint.end() : sentence.end])
            if min(len(left.split()), len(right.split())) < _MIN_CLAUSE or _is_open(left):
                continue
            is_marked = joint[0][0] in ",;"
            shares_subject = grammar.is_second_predicate(right, left) and _is_simple(
                left, lacks_subject
            )
            stands_alone = (
                is_marked
                and grammar.subject_of(right)
                and (grammar.has_verb(left) or lacks_subject)
                and (";" in joint[0] or "and" not in joint[0] or "," not in left[-40:])
            )
            turns = "and" not in joint[0] and (is_declining(left) or is_declining(right))
            if shares_subject or stands_alone or turns:
                yield trimmed(self.text, start, joint.start()), lacks_subject
                start, lacks_subject = joint.end(), shares_subject and not turns
        yield trimmed(self.text, start, sentence.end), lacks_subject and bool(self.subject)

    def _standing_alone(self, stated: str, marker: str | None, opens: bool) -> str:
        is_fragment = len(stated.split()) <= _BARE_WORDS and not grammar.has_verb(stated)
        pronoun = _PRONOUN.match(stated)
        is_item = is_fragment and marker and not pronoun
        if is_item and self.heading and not _ANNOUNCES.search(self.heading):
            lead = self.heading.rstrip(":")
            runs_on = grammar.has_verb(lead) or lead.endswith("include")
            return f"{lead}{' ' if runs_on else ', ' if ':' in stated else ': '}{stated}"
        if (
            opens
            and self.question
            and grammar.is_bare(stated)
            and ": " not in stated
            and not marker
        ):
            return grammar.complete(self.question, stated)
        if pronoun and self.subject and _may_stand_for(pronoun[0].lower(), self.subject, stated):
            return self.subject + ("'s" if pronoun[2] else "") + stated[pronoun.end() :]
        return stated


def _is_open(text: str) -> bool:
    """Whether a bracket or a quotation is still open at its end."""
    return text.count("(") > text.count(")") or text.count('"') % 2 == 1 or "“" in text


def _is_simple(clause: str, lacks_subject: bool) -> bool:
    """Whether a verb that follows "and" can only belong to this clause's subject."""
    is_nested = re.search(
        r"\b(?:that|which|who|when|if|because|after|whe\w+|while|said|says)\b|, and ", clause
    )
    return not is_nested and (lacks_subject or grammar.subject_of(clause) is not None)


def _may_stand_for(pronoun: str, subject: str, clause: str) -> bool:
    *first, last = subject.split()
    if _PRONOUN.match(subject) or subject.lower() in ("i", "you", "we", "there", "this", "these"):
        return False
    if pronoun in ("he", "she", "his", "her"):
        return bool(first) and all(word.istitle() and word != "The" for word in (*first, last))
    if pronoun in ("they", "their"):
        return last.endswith("s") and len(first) < 4 and "of" not in first
    is_named = any(not word.islower() for word in subject.split()[1:]) or not first
    is_plain = len(first) < 4 and "of" not in first and "'s" not in subject
    is_plural = last.endswith("s") and (last.islower() or not first)
    return is_named and is_plain and not is_plural and not _EMPTY_IT.match(clause)
