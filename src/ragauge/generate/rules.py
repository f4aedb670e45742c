"""The checks that need no model. They hold whatever a writer says of its own work."""

import re
from collections.abc import Callable

from ragauge.documents.tables import YEAR
from ragauge.generate.corpus import Corpus
from ragauge.generate.drafts import Draft
from ragauge.generate.scenarios import Scenario
from ragauge.search.bm25 import terms
from ragauge.text.arithmetic import derivation, stated
from ragauge.text.language import ENGLISH, UNKNOWN, language_of
from ragauge.text.numbers import find_numbers

LEAST_SHARED_WORDS = 0.2
LEAST_ON_TOPIC = 0.25
_POINTS_AT_TEXT = re.compile(
    r"""(?ix) \b(?:
      (?:this|that|these|the|the\ (?:above|given|provided|following|first|second))
      \ (?:passages?|excerpts?|paragraphs?|snippets?|sentence|text|context)\b
      (?!\ (?:of|window|messag))
    | (?:this|the\ (?:above|given|provided|following))
      \ (?:document|section|table|article|page|report|list|chapter|filing)
    | (?:in|to|from|by)\ the\ (?:document|section|table|article|author)(?=\s*[?,.]|\ above|\ below)
    | (?:mentioned|described|listed|shown|discussed|stated)\ (?:above|below|here|earlier)
    | aforementioned
    | (?:im|laut|gemäß|diese[mnrs]?)\ (?:dem\ |obigen\ )?(?:text|abschnitt|absatz|auszug)\b
    | (?:ce|le)\ (?:passage|texte)\b | (?:este|el)\ (?:pasaje|texto)\b
    ) | 根据(?:上文|文本|这段|本文|该段|文章) | 本文中 | 这段(?:话|文字)"""
)


def broken_rule(draft: Draft, corpus: Corpus) -> str | None:
    return next((reason for reason, holds in _RULES if not holds(draft, corpus)), None)


def _is_complete(draft: Draft, corpus: Corpus) -> bool:
    needed = {Scenario.OUT_OF_CONTEXT: 0, Scenario.MULTI_HOP: 2, Scenario.AMBIGUOUS: 2}
    hops = sum(map(bool, draft.evidence))
    has_text = bool(terms(draft.question) and draft.reference.strip())
    return has_text and hops == len(draft.evidence) == needed.get(draft.scenario, 1)


def _points_at_no_text(draft: Draft, corpus: Corpus) -> bool:
    return not _POINTS_AT_TEXT.search(draft.question)


def _names_company(draft: Draft, corpus: Corpus) -> bool:
    if len(corpus.companies) < 2 or draft.scenario == Scenario.AMBIGUOUS:
        return True
    sections = {draft.section, *(passage.section for passage in draft.passages)}
    return all(corpus.is_named(section, draft.question) for section in sections)


def _names_period(draft: Draft, corpus: Corpus) -> bool:
    if not corpus.periods_differ or draft.scenario == Scenario.AMBIGUOUS:
        return True
    return not corpus.scope(draft.section).year or YEAR.search(draft.question) is not None


def _is_in_their_language(draft: Draft, corpus: Corpus) -> bool:
    theirs = corpus.language(draft.section)
    own = language_of(draft.question)
    if own == theirs or UNKNOWN in (own, theirs):
        return True
    if own != ENGLISH:
        return theirs != ENGLISH  # one sentence cannot tell Spanish from Portuguese
    return not re.match(r"(?i)(wh(at|ich|o|en|ere|y)|how|does|did|according)\b", draft.question)


def _has_topic(draft: Draft, corpus: Corpus) -> bool:
    if draft.scenario != Scenario.OUT_OF_CONTEXT:
        return True
    section = corpus.searchable(corpus.whole(draft.section))
    return corpus.coverage(draft.question, section) >= LEAST_ON_TOPIC


def _keeps_answer_out(draft: Draft, corpus: Corpus) -> bool:
    answer = set(terms(draft.reference))
    return not answer or not answer <= set(terms(draft.question))


def _has_two_readings(draft: Draft, corpus: Corpus) -> bool:
    if draft.scenario != Scenario.AMBIGUOUS:
        return not draft.readings
    questions = {frozenset(terms(reading.question)) for reading in draft.readings}
    answers = {frozenset(terms(reading.answer)) for reading in draft.readings}
    return len(draft.readings) == len(questions) == len(answers) == 2


def _setting_of(draft: Draft, corpus: Corpus) -> str:
    """What a reference may repeat without quoting it: the question, the company, the headings."""
    places = dict.fromkeys(corpus.place(passage.section) for passage in draft.passages)
    return "\n".join([*places, draft.question, *(item.question for item in draft.readings)])


def _figures_are_in_passages(draft: Draft, corpus: Corpus) -> bool:
    """Or follow from them, as a difference or a share does."""
    if draft.answer is None:
        return True
    given = [
        figure
        for hop in draft.evidence
        for figure in find_numbers("\n".join(corpus.quotes(hop)))  # each has its own scale
    ]
    given += find_numbers(_setting_of(draft, corpus))
    return all(
        figure.incidental or stated(figure, given) or derivation(figure, given)
        for figure in find_numbers(draft.answer)
    )


def _words_are_in_passages(draft: Draft, corpus: Corpus) -> bool:
    """A fair paraphrase keeps some of its source's words; an invention need not."""
    if draft.answer is None:
        return True
    added = set(terms(draft.answer)) - set(terms(_setting_of(draft, corpus)))
    held = added & set(terms("\n".join(corpus.quotes(draft.passages))))
    return len(added) < 5 or len(held) >= LEAST_SHARED_WORDS * len(added)


_RULES: tuple[tuple[str, Callable[[Draft, Corpus], bool]], ...] = (
    ("lacks a question, a reference or a passage", _is_complete),
    ("does not stand alone", _points_at_no_text),
    ("does not name the company", _names_company),
    ("does not name the period", _names_period),
    ("is not in the documents' language", _is_in_their_language),
    ("is off the documents' topics", _has_topic),
    ("gives its answer away", _keeps_answer_out),
    ("has only one reading", _has_two_readings),
    ("its reference has a figure that its passages lack", _figures_are_in_passages),
    ("its passages do not support the reference", _words_are_in_passages),
)
