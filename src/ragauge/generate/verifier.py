"""No row is kept unchecked: rules first, then a reader who also sees what a search turns up."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, NamedTuple, Protocol

from ragauge.generate.corpus import Corpus, Passage
from ragauge.generate.drafts import Draft, Rejection
from ragauge.generate.duplicates import Asked
from ragauge.generate.rules import broken_rule
from ragauge.generate.scenarios import SINGLE_HOP, Scenario

RIVALS = 4
RIVALS_OUT_OF_CONTEXT = 8

Answers = Literal["same", "different", "no"]
"""What one passage, read alone, makes of a question: the reference's answer, another, or none."""


class Excerpt(NamedTuple):
    """`place` is its document and headings."""

    place: str
    text: str


class Case(NamedTuple):
    """`reference` is `None` for a question that is meant to have no answer."""

    question: str
    reference: str | None
    gold: tuple[Excerpt, ...]
    rivals: tuple[Excerpt, ...]


class Examined(NamedTuple):
    """`gold` and `rivals` have an entry for each excerpt of the case."""

    sensible: bool
    supported: bool
    gold: tuple[Answers, ...]
    rivals: tuple[Answers, ...]


class Examiner(Protocol):
    async def examine(self, cases: Sequence[Case]) -> list[Examined | None]:
        """`None` where no verdict came."""


class Verifier:
    def __init__(self, corpus: Corpus, examiner: Examiner, asked: Asked) -> None:
        self._corpus = corpus
        self._examiner = examiner
        self._asked = asked

    async def verify(self, drafts: Sequence[Draft]) -> list[Draft | Rejection]:
        """Each draft, with the other passages that state its fact; or why it is not kept."""
        outcomes: list[Draft | Rejection] = []
        for draft in drafts:
            reason = broken_rule(draft, self._corpus) or self._repeats(draft)
            outcomes.append(Rejection(draft.scenario, reason) if reason else draft)

        unread = {
            position: draft
            for position, draft in enumerate(outcomes)
            if isinstance(draft, Draft) and not draft.computed
        }
        for position, verdict in zip(unread, await self.verdicts([*unread.values()]), strict=True):
            outcomes[position] = self._conclude(unread[position], verdict)

        for position, outcome in enumerate(outcomes):
            if isinstance(outcome, Draft):
                if reason := self._repeats(outcome):
                    outcomes[position] = Rejection(outcome.scenario, reason)
                else:
                    self._asked.add(outcome.question, outcome.answer)
        return outcomes

    async def verdicts(self, drafts: Sequence[Draft]) -> list[Examined | None]:
        """The reader's part alone."""
        return await self._examiner.examine([*map(self._case, drafts)])

    def _repeats(self, draft: Draft) -> str | None:
        return "repeats another question" if self._asked.has(draft.question, draft.answer) else None

    def _rivals(self, draft: Draft) -> list[Passage]:
        if draft.scenario == Scenario.OUT_OF_CONTEXT:
            return self._corpus.search(draft.question, RIVALS_OUT_OF_CONTEXT)
        if draft.scenario == Scenario.AMBIGUOUS:
            return []
        hits = self._corpus.search(draft.question, RIVALS + 2)
        return [hit for hit in hits if not any(map(hit.overlaps, draft.passages))][:RIVALS]

    def _case(self, draft: Draft) -> Case:
        corpus, rivals = self._corpus, self._rivals(draft)
        return Case(
            draft.question,
            draft.answer,
            tuple(
                Excerpt(corpus.place(hop[0].section), "\n".join(corpus.quotes(hop)))
                for hop in draft.evidence
            ),
            tuple(Excerpt(corpus.place(hit.section), corpus.headed_text(hit)) for hit in rivals),
        )

    def _conclude(self, draft: Draft, verdict: Examined | None) -> Draft | Rejection:
        if verdict is None:
            return Rejection(draft.scenario, "the model gave no verdict")
        if reason := fault(draft.scenario, verdict):
            return Rejection(draft.scenario, reason)
        rivals = zip(self._rivals(draft), verdict.rivals, strict=True)
        same = [hit for hit, said in rivals if said == "same"]
        return replace(draft, equivalents=tuple(self._narrowed(hit, draft) for hit in same))

    def _narrowed(self, passage: Passage, draft: Draft) -> Passage:
        """The sentence or row that states the fact."""
        corpus = self._corpus

        def fit(sentence: Passage) -> float:
            text = corpus.text(sentence)
            return 2 * corpus.coverage(draft.reference, text) + corpus.coverage(
                draft.question, text
            )

        return max(corpus.sentences(passage), key=fit, default=passage)


def fault(scenario: Scenario, verdict: Examined) -> str | None:
    """Why a verdict rules a question out of its scenario."""
    if not verdict.sensible:
        return "does not stand alone"
    if scenario == Scenario.OUT_OF_CONTEXT:
        return "the documents answer it" if set(verdict.rivals) - {"no"} else None
    if not verdict.supported:
        return "its passages do not support the reference"
    if scenario == Scenario.AMBIGUOUS:
        return "has only one reading" if "no" in verdict.gold else None
    if scenario not in SINGLE_HOP and "same" in (*verdict.gold, *verdict.rivals):
        return "one passage is enough to answer it"
    return "another passage gives another answer" if "different" in verdict.rivals else None
