"""A question on its way from a writer, through the verifier, to a row."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from ragauge.core.cache import digest
from ragauge.core.sample import Sample
from ragauge.generate.audience import Feature, Persona
from ragauge.generate.corpus import Corpus, Passage
from ragauge.generate.scenarios import SINGLE_HOP, Scenario


class Reading(NamedTuple):
    """One meaning of an ambiguous question."""

    question: str
    answer: str


@dataclass(frozen=True, kw_only=True)
class Draft:
    """`evidence` has an entry for each hop or reading: the sentences or rows that it rests on.

    `section` is where the topic came from, which an out-of-context question has too. `computed`
    marks one made from parsed table cells, whose answer and scenario hold by construction.
    """

    scenario: Scenario
    section: int
    question: str
    reference: str
    evidence: tuple[tuple[Passage, ...], ...] = ()
    readings: tuple[Reading, ...] = ()
    topic: str = ""
    persona: Persona | None = None
    feature: Feature | None = None
    equivalents: tuple[Passage, ...] = ()
    computed: bool = False

    @property
    def passages(self) -> list[Passage]:
        return [passage for hop in self.evidence for passage in hop]

    @property
    def answer(self) -> str | None:
        """The reference, unless that only says that there is no answer."""
        return None if self.scenario == Scenario.OUT_OF_CONTEXT else self.reference


class Rejection(NamedTuple):
    """`reason` is one of a few fixed phrases, so that rejections can be counted."""

    scenario: Scenario
    reason: str


class Author(Protocol):
    """Writes questions. Each call goes on to material that earlier calls have not used."""

    async def draft(self, wanted: Mapping[Scenario, int]) -> list[Draft | Rejection]:
        """Try for this many kept questions of each scenario. None of one means that it is spent."""

    def why_spent(self, scenario: Scenario) -> str: ...


def row_id(question: str) -> str:
    """Written into the row once, so it stays when an expert edits the question."""
    return f"q-{digest(question)[:10]}"


def to_sample(draft: Draft, corpus: Corpus) -> Sample:
    quotes = corpus.quotes(draft.passages)
    tool = draft.feature.tool if draft.feature else None
    metadata: dict[str, object] = {
        "source": quotes[0].source if quotes else None,
        "page": quotes[0].page if quotes else None,
        "persona": draft.persona.name if draft.persona else None,
        "feature": draft.feature.name if draft.feature else None,
        "scenario": draft.scenario.value,
        "difficulty": _difficulty(draft, corpus),
        "topic": draft.topic or None,
    }
    if draft.readings:
        metadata["readings"] = [reading._asdict() for reading in draft.readings]
    facts = [corpus.text(passage) for passage in draft.passages]
    if headers := [quote.text for quote in quotes if not any(fact in quote for fact in facts)]:
        metadata["table_headers"] = headers  # many tables share one, so to find it is no hit
    if draft.equivalents:
        # A fact that one sentence restates stands in for every quote that the fact needed.
        metadata["equivalent_contexts"] = [
            {"text": found.text, "source": found.source, "page": found.page, "same_as": position}
            for passage in draft.equivalents
            for found in corpus.quotes([passage])[-1:]
            for position, quote in enumerate(quotes)
            if quote not in headers
        ]
    return Sample(
        id=row_id(draft.question),
        review="unreviewed",
        question=draft.question,
        reference=tuple(item.answer for item in draft.readings) or draft.reference,
        reference_contexts=tuple(quotes) or None,
        answerable=draft.scenario != Scenario.OUT_OF_CONTEXT,
        expected_tools=(tool,) if tool else None,
        metadata=metadata,
    )


def _difficulty(draft: Draft, corpus: Corpus) -> str:
    """A single-hop question is as hard as its passage is for a keyword search to find."""
    if draft.scenario not in SINGLE_HOP:
        return "hard"
    gold = [*draft.passages, *draft.equivalents]
    found = [any(map(hit.overlaps, gold)) for hit in corpus.search(draft.question, 10)]
    return "easy" if any(found[:1]) else "medium" if any(found) else "hard"
