"""The keyless verifier: the small model answers from each excerpt alone, without the reference.

A small reader answers too readily, so an excerpt counts only if it also holds most of what the
question names, and the entailment model agrees that it makes question and answer true together.
"""

import asyncio
import re
from collections.abc import Sequence

from ragauge.core.cache import Cache, digest
from ragauge.core.loops import in_thread
from ragauge.generate.verifier import Answers, Case, Examined, Excerpt
from ragauge.models.entailment import ENTAIL, Entailment
from ragauge.models.hf_writer import HfWriter
from ragauge.text.entities import find_names
from ragauge.text.grammar import complete
from ragauge.text.numbers import find_numbers
from ragauge.text.words import content_words

LEAST_COVERAGE = 0.6
LEAST_ENTAILMENT = 0.5
PROMPT = (
    'Read this and answer the question. If the question is unanswerable, say "unanswerable".\n\n'
    "{text}\n\n{question}"
)
_SCOPE_IN_FRONT = re.compile(
    r"^(?:According to .+? (?:report|results|documents)(?: for .+?\d{4})?|At [^,]+), "
)


class KeylessExaminer:
    def __init__(self, model: HfWriter, cache: Cache) -> None:
        self._model = model
        self._cache = cache
        self._entailment = Entailment()
        self._one_at_a_time = asyncio.Lock()

    async def examine(self, cases: Sequence[Case]) -> list[Examined | None]:
        return list(await asyncio.gather(*map(self._examine, cases)))

    async def _examine(self, case: Case) -> Examined:
        said = await asyncio.gather(*(self._alone(case, one) for one in (*case.gold, *case.rivals)))
        gold, rivals = tuple(said[: len(case.gold)]), tuple(said[len(case.gold) :])
        return Examined(True, "same" in gold, gold, rivals)

    async def _alone(self, case: Case, excerpt: Excerpt) -> Answers:
        if not holds_the_question(case.question, f"{excerpt.place}\n{excerpt.text}"):
            return "no"
        question = _SCOPE_IN_FRONT.sub("", case.question)
        prompt = PROMPT.format(text=f"{excerpt.place}\n{excerpt.text}", question=question)
        answer = (await self._model.write("", prompt, max_tokens=40)).value
        if "unanswerable" in answer.lower() or not answer:
            return "no"
        agrees = case.reference is None or _agree(answer, case.reference)
        claim = complete(question, case.reference if agrees and case.reference else answer)
        if not await self._entails(excerpt, claim):
            return "no"
        return "same" if agrees else "different"

    async def _entails(self, excerpt: Excerpt, claim: str) -> bool:
        pair = (f"{excerpt.place}: {excerpt.text}", claim)
        key = digest("entails", self._entailment.name, pair)
        if (chance := self._cache.get(key)) is None:
            async with self._one_at_a_time:
                chances = await in_thread(lambda: self._entailment.probabilities([pair]))
            self._cache.put(key, chance := str(chances[0, ENTAIL]))
        return float(chance) >= LEAST_ENTAILMENT


def holds_the_question(question: str, text: str) -> bool:
    """Whether a text has the question's names and figures, and most of its other words."""
    held = set(content_words(text))
    asked = set(content_words(question))
    names = [set(content_words(name.text)) for name in find_names(question)]
    figures = {word for word in asked if word[0].isdigit()}
    if any(name and not name & held for name in names) or not figures <= held:
        return False
    return len(asked & held) >= LEAST_COVERAGE * len(asked)


def _agree(answer: str, reference: str) -> bool:
    wanted = [figure for figure in find_numbers(reference) if not figure.incidental]
    given = find_numbers(answer)
    if wanted and len(reference.split()) < 7:
        return any(wanted[0].value == figure.value for figure in given)
    own, theirs = set(content_words(answer)), set(content_words(reference))
    return len(own & theirs) > 0.6 * min(len(own), len(theirs))
