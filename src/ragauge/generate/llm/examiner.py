"""The LLM as verifier: a fresh request that sees the question and excerpts, not the brief."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from ragauge.generate.llm.asking import Asker
from ragauge.generate.verifier import Answers, Case, Examined

CASES_A_REQUEST = 4


class _Excerpt(Struct):
    name: str
    answers: Answers


class _Checked(Struct):
    id: int
    note: str
    sensible: bool
    supported: bool
    excerpts: list[_Excerpt]


class _Reply(Struct):
    items: list[_Checked]


class LlmExaminer:
    def __init__(self, asker: Asker) -> None:
        self._asker = asker

    async def examine(self, cases: Sequence[Case]) -> list[Examined | None]:
        replies = await self._asker.ask_each(
            "check", [*map(_brief, cases)], _Reply, together=CASES_A_REQUEST, tokens_each=150
        )
        return [*map(_read, cases, replies)]


def _names(case: Case) -> list[str]:
    gold = [f"gold {number}" for number in range(1, len(case.gold) + 1)]
    return gold + [f"other {number}" for number in range(1, len(case.rivals) + 1)]


def _brief(case: Case) -> dict[str, Any]:
    named = zip(_names(case), (*case.gold, *case.rivals), strict=True)
    excerpts = [{"name": name, **excerpt._asdict()} for name, excerpt in named]
    return {"question": case.question, "reference": case.reference, "excerpts": excerpts}


def _read(case: Case, checked: _Checked | None) -> Examined | None:
    """An excerpt that the reply leaves out is not taken to be harmless: there is no verdict."""
    if checked is None:
        return None
    said = {excerpt.name.lower(): excerpt.answers for excerpt in checked.excerpts}
    if not said.keys() >= set(_names(case)):
        return None
    answers = tuple(said[name] for name in _names(case))
    split = len(case.gold)
    return Examined(checked.sensible, checked.supported, answers[:split], answers[split:])
