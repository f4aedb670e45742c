"""The keyless writer: a small model words each question, and is held to its sentence's words.

It has no personas. From prose it writes single-hop questions only; the other scenarios come from
tables of accounts, where they can be made for certain.
"""

import asyncio
import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice, product

from ragauge.documents.tables import YEAR
from ragauge.generate.audience import ANSWERING, Feature
from ragauge.generate.drafts import Draft, Rejection
from ragauge.generate.keyless.facts import Fact, find_facts
from ragauge.generate.keyless.table_questions import TableQuestions
from ragauge.generate.planning import Planner
from ragauge.generate.scenarios import SINGLE_HOP, Scenario
from ragauge.models.hf_writer import HfWriter
from ragauge.text.language import ENGLISH
from ragauge.text.words import NEGATIONS, content_words, words

TRIES_A_QUESTION = 2.0
TABLE_SHARE = 0.25
LEAST_DETAIL = 0.5
PROMPTS = (
    "Context: {statement}\nAnswer: {answer}\nGenerate a detailed question:",
    "Turn the sentence into a question, keeping all of its details.\n\n"
    "Sentence: In 2019, the city spent $5 million on new buses for rural routes.\n"
    "Answer: $5 million\n"
    "Question: How much did the city spend on new buses for rural routes in 2019?\n\n"
    "Sentence: {statement}\nAnswer: {answer}\nQuestion:",
)
_ASKING_WORDS = frozenset(content_words("percentage long often take get name called kind type"))
_DANGLING = re.compile(r"(?i)\b(it|they|them|he|she|his|her|we|our|this|these|those|same|other)\b")
_PASSIVE = re.compile(r"\b(?:was|were) (\w+ed)\b")
_PERIOD = re.compile(r"(?i)\b(?:fiscal|years? ended|(?:\w+ \d\d?, )?(?:19|20)\d\d)\b")
_PART_OF_YEAR = re.compile(r"(?i)\b(?:quarter|(?:three|six|nine) months)\b")
_ANSWERS_FROM_DOCUMENTS = re.compile(r"(?i)answer|question|retriev|look|\bq&?a\b|\brag\b")


class KeylessAuthor:
    def __init__(self, model: HfWriter, planner: Planner, features: Sequence[Feature]) -> None:
        self._model = model
        self._planner = planner
        self._corpus = planner.corpus
        self._feature = _answering_feature(features)
        tables = TableQuestions(planner)
        self._from_tables = {scenario: tables.drafts(scenario) for scenario in Scenario}
        self._facts = {scenario: self._facts_for(scenario) for scenario in SINGLE_HOP}
        self._taken: set[Fact] = set()

    async def draft(self, wanted: Mapping[Scenario, int]) -> list[Draft | Rejection]:
        drafts: list[Draft | Rejection] = []
        writing = []
        for scenario, count in wanted.items():
            facts = list(islice(self._facts.get(scenario, ()), math.ceil(count * TRIES_A_QUESTION)))
            share = TABLE_SHARE if facts else 1
            drafts += islice(self._from_tables[scenario], math.ceil(count * share))
            writing += [self._write(scenario, *item) for item in facts]
        drafts += await asyncio.gather(*writing)
        return [replace(d, feature=self._feature) if isinstance(d, Draft) else d for d in drafts]

    def why_spent(self, scenario: Scenario) -> str:
        sections = range(min(len(self._corpus.graph.sections), 50))
        language = Counter(map(self._corpus.language, sections)).most_common(1)[0][0]
        if language != ENGLISH:
            return f"an hf: model writes English only, and these are in {language}; name an LLM"
        if scenario in SINGLE_HOP:
            return "no more sentences state a plain fact by themselves; an LLM can ask about others"
        return "an hf: model writes these only from tables of accounts; name an LLM for more"

    def _facts_for(self, scenario: Scenario) -> Iterator[tuple[Fact, list[str]]]:
        """A fact from each section in turn, with the topics that its question could be about."""
        corpus = self._corpus
        topics = self._planner.topics(scenario)
        # The expert's topics are used up before any other, and plain facts before the rest.
        for steered, plain in product((True, False), repeat=2):
            tier = [topic for topic in topics if bool(topic.keyword) == steered]
            while tier:
                fruitful = []
                for topic in tier:
                    is_english = corpus.language(topic.section) == ENGLISH
                    if is_english and (found := self._next_fact(scenario, *topic, plain)):
                        self._taken.add(found[0])
                        fruitful.append(topic)
                        yield found
                tier = fruitful

    def _next_fact(
        self, scenario: Scenario, section: int, keyword: str, plain: bool
    ) -> tuple[Fact, list[str]] | None:
        graph = self._corpus.graph
        headline = graph.sections[section].headline
        for fact in find_facts(self._corpus, section):
            said = set(content_words(fact.statement.replace(fact.answer, " ")))
            has_keyword = set(content_words(keyword)) <= {*said, *content_words(headline)}
            if fact in self._taken or fact.is_plain != plain or not has_keyword:
                continue
            phrases = (keyword, *graph.terms[section].keyphrases, *graph.terms[section].entities)
            candidates = [headline] if scenario == Scenario.HEADLINE else phrases
            if topics := [topic for topic in candidates if self._is_about(topic, said, section)]:
                return fact, topics
        return None

    def _is_about(self, topic: str, said: set[str], section: int) -> bool:
        company = set(content_words(self._corpus.scope(section).company))
        named = {word for word in content_words(topic) if word.isalpha()} - company
        return bool(named) and len(named & said) >= min(len(named) / 2, 2)

    async def _write(self, scenario: Scenario, fact: Fact, topics: list[str]) -> Draft | Rejection:
        section = fact.passage.section
        for template in PROMPTS:
            written = await self._model.write(
                "",
                template.format(statement=fact.statement, answer=fact.answer),
                max_tokens=48,
                opening=fact.opening,
                favoured=fact.statement.replace(fact.answer, " "),
            )
            question = written.value.partition("\n")[0].strip()
            asked = set(content_words(question))
            about = [topic for topic in topics if self._is_about(topic, asked, section)]
            if not (reason := self._flaw(question, fact) or ("" if about else "misses its topic")):
                return Draft(
                    scenario=scenario,
                    section=section,
                    question=self._in_scope(question, section),
                    reference=fact.answer[0].upper() + fact.answer[1:],
                    evidence=((fact.passage,),),
                    topic=about[0],
                )
        return Rejection(scenario, reason)

    def _flaw(self, question: str, fact: Fact) -> str:
        scope = self._corpus.scope(fact.passage.section)
        company = set(content_words(scope.company))
        asked = [word for word in content_words(question) if word not in _ASKING_WORDS]
        before, _, after = fact.statement.partition(fact.answer)
        said = set(content_words(f"{before} {after}"))
        if not question.endswith("?") or len(asked) > len(set(asked)) + 1:
            return "is garbled"
        if not set(asked) <= said or _negates(question) != _negates(f"{before} {after}"):
            return "says what its sentence does not"
        passive = _PASSIVE.search(fact.statement)
        if passive and " did " in question and set(content_words(passive[1])) <= set(asked):
            return "says what its sentence does not"  # "was awarded" has become "did award"
        if _DANGLING.search(question):
            return "does not stand alone"

        # What is said close to the answer is what tells this fact from others.
        ahead, behind = (content_words(_PERIOD.sub(" ", part)) for part in (before, after))
        near = {*ahead[-6:], *behind[:4]} - company
        detail = set(asked) - company
        if len(detail) < 2 or len(near & detail) < LEAST_DETAIL * len(near):
            return "is too vague"
        years = set(YEAR.findall(f"{before} {after}"))
        lost_year = years - {scope.year} and not YEAR.search(question)
        if lost_year or (
            _PART_OF_YEAR.search(fact.statement) and not _PART_OF_YEAR.search(question)
        ):
            return "does not name the period"
        return ""

    def _in_scope(self, question: str, section: int) -> str:
        """With the company and the period in front, where the model has left them out."""
        corpus, scope = self._corpus, self._corpus.scope(section)
        question = question[0].upper() + question[1:]
        follows = question[0].lower() + question[1:]
        if scope.year and not YEAR.search(question):
            owner = scope.owner if scope.company else "the"
            return f"According to {owner} {scope.report}, {follows}"
        if len(corpus.companies) > 1 and not corpus.is_named(section, question):
            return f"At {scope.company}, {follows}"
        return question


def _negates(text: str) -> bool:
    return not NEGATIONS.isdisjoint(words(text))


def _answering_feature(features: Sequence[Feature]) -> Feature:
    """The team's own name for plain answering, which is all that these questions exercise."""
    plain = (
        feature
        for feature in features
        if not feature.looks_outside and _ANSWERS_FROM_DOCUMENTS.search(feature.name)
    )
    return next(plain, ANSWERING)
