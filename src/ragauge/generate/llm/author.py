"""The LLM writer. It cites sentences by number, so its passages are verbatim by construction."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

from msgspec import Struct

from ragauge.documents.tables import header_of
from ragauge.generate.audience import ANSWERING, Feature, Persona
from ragauge.generate.corpus import Passage
from ragauge.generate.drafts import Draft, Reading, Rejection
from ragauge.generate.llm.asking import Asker
from ragauge.generate.planning import Planner
from ragauge.generate.scenarios import Scenario

TASKS_A_REQUEST = 4
TRIES_A_QUESTION = {
    Scenario.KEYPHRASE: 1.3,
    Scenario.HEADLINE: 1.3,
    Scenario.MULTI_HOP: 2.0,
    Scenario.OUT_OF_CONTEXT: 1.5,
    Scenario.AMBIGUOUS: 2.5,
}
"""More are written than are wanted, so that one round usually fills the quota."""


class Task(NamedTuple):
    scenario: Scenario
    sections: tuple[int, ...]
    topic: str
    persona: Persona
    feature: Feature


class _Reading(Struct):
    question: str
    answer: str


class _Written(Struct):
    id: int
    question: str
    reference: str
    readings: list[_Reading]
    evidence: list[int]


class _Reply(Struct):
    items: list[_Written]


class LlmAuthor:
    def __init__(
        self,
        asker: Asker,
        planner: Planner,
        personas: Sequence[Persona],
        features: Sequence[Feature],
    ) -> None:
        self._asker = asker
        self._planner = planner
        self._corpus = planner.corpus
        self._personas = personas
        self._features = features
        self._material = {scenario: self._material_for(scenario) for scenario in Scenario}
        self.unanswered = 0
        self._uses: Counter[tuple[object, ...]] = Counter()

    async def draft(self, wanted: Mapping[Scenario, int]) -> list[Draft | Rejection]:
        tasks = [
            Task(scenario, sections, topic, *self._least_used_cell(scenario))
            for scenario, count in wanted.items()
            for sections, topic in islice(
                self._material[scenario], math.ceil(count * TRIES_A_QUESTION[scenario])
            )
        ]
        replies = await self._asker.ask_each(
            "write", [*map(self._brief, tasks)], _Reply, together=TASKS_A_REQUEST, tokens_each=150
        )
        self.unanswered += replies.count(None)
        return [self._read(task, reply) for task, reply in zip(tasks, replies, strict=True)]

    def why_spent(self, scenario: Scenario) -> str:
        if scenario in (Scenario.MULTI_HOP, Scenario.AMBIGUOUS):
            return "the documents have no more pairs of sections that share a rare term"
        if scenario == Scenario.HEADLINE:
            return "the documents have no more headings"
        return "the documents have no more topics"

    def _material_for(self, scenario: Scenario) -> Iterator[tuple[tuple[int, ...], str]]:
        graph = self._corpus.graph
        if scenario in (Scenario.MULTI_HOP, Scenario.AMBIGUOUS):
            for pair in self._planner.pairs(scenario, apart=scenario == Scenario.AMBIGUOUS):
                yield (pair.first.section, pair.second), pair.first.keyword or pair.term
            return
        topics = self._planner.topics(scenario)
        if scenario == Scenario.HEADLINE:
            headed = ((section, graph.sections[section].headline) for section, _ in topics)
            yield from (((section,), headline) for section, headline in headed if headline)
            return
        for turn in range(4):  # a small corpus comes round again, with each section's next phrase
            for section, keyword in topics:
                phrases = [*filter(None, [keyword]), *graph.terms[section].keyphrases]
                yield from (((section,), phrase) for phrase in phrases[turn : turn + 1])

    def _least_used_cell(self, scenario: Scenario) -> tuple[Persona, Feature]:
        """Fills the matrix evenly. A feature that looks outside the documents needs them silent."""
        outside = [feature for feature in self._features if feature.looks_outside]
        inside = [feature for feature in self._features if not feature.looks_outside]
        features = (outside if scenario == Scenario.OUT_OF_CONTEXT else []) or inside or [ANSWERING]

        def counters(persona: Persona, feature: Feature) -> list[tuple[object, ...]]:
            return [
                (scenario, persona, feature),
                (scenario, persona),
                (scenario, feature),
                (persona,),
            ]

        cells = [(persona, feature) for persona in self._personas for feature in features]
        cell = min(cells, key=lambda cell: [self._uses[key] for key in counters(*cell)])
        self._uses.update(counters(*cell))
        return cell

    def _numbered(self, task: Task) -> dict[int, Passage]:
        corpus = self._corpus
        sentences = (
            s for section in task.sections for s in corpus.sentences(corpus.whole(section))
        )
        return dict(enumerate(sentences, 1))

    def _brief(self, task: Task) -> dict[str, Any]:
        corpus = self._corpus
        numbered = self._numbered(task)
        passages = []
        for section in task.sections:
            passage: dict[str, Any] = {"place": corpus.place(section)}
            if header := header_of(corpus.document(section).text, corpus.whole(section).start):
                passage["table_header"] = header.text
            passage["sentences"] = {
                number: corpus.text(sentence)
                for number, sentence in numbered.items()
                if sentence.section == section
            }
            passages.append(passage)
        scopes = [corpus.scope(section) for section in task.sections]
        names = [scope.company for scope in scopes if scope.company and len(corpus.companies) > 1]
        if corpus.periods_differ and scopes[0].year:
            names.append("the year that it is about, in digits")
        return {
            "scenario": task.scenario,
            "topic": task.topic,
            "persona": f"{task.persona.name}. {task.persona.description}".strip(),
            "feature": f"{task.feature.name}. {task.feature.description}".strip(),
            "must_name": [] if task.scenario == Scenario.AMBIGUOUS else [*dict.fromkeys(names)],
            "passages": passages,
        }

    def _read(self, task: Task, written: _Written | None) -> Draft | Rejection:
        if written is None:
            return Rejection(task.scenario, "the model gave no usable reply")
        if not written.question.strip():
            return Rejection(task.scenario, "the writer found no good question in the passages")
        numbered = self._numbered(task)
        if not numbered.keys() >= set(written.evidence):
            return Rejection(task.scenario, "cites a sentence that does not exist")
        cited = [numbered[number] for number in sorted(set(written.evidence))]
        hops = () if task.scenario == Scenario.OUT_OF_CONTEXT else task.sections
        readings = [Reading(item.question, item.answer) for item in written.readings]
        readings = readings if task.scenario == Scenario.AMBIGUOUS else []
        both = " ".join(f"If it means “{meant}”: {answer}" for meant, answer in readings)
        return Draft(
            scenario=task.scenario,
            section=task.sections[0],
            question=" ".join(written.question.split()),
            reference=both or written.reference.strip(),
            evidence=tuple(tuple(s for s in cited if s.section == section) for section in hops),
            readings=tuple(readings),
            topic=task.topic,
            persona=task.persona,
            feature=task.feature,
        )
