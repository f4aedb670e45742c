"""A chat model as the judge."""

import asyncio
from typing import Any

from ragauge.core.cache import Cache, digest
from ragauge.core.findings import Findings, Inquiry, Need, Usage
from ragauge.core.results import JudgeInfo
from ragauge.core.sample import Sample
from ragauge.judges.base import Judge
from ragauge.judges.llm.interview import Interview, together
from ragauge.judges.llm.plan import plan_requests
from ragauge.judges.llm.request import Request
from ragauge.judges.llm.sheet import Sheet
from ragauge.judges.prompts import prompt
from ragauge.judges.similarity import local_similarity
from ragauge.models.chat import ChatClient, LlmOptions, ReplyFailed

PROMPTS = """system claim_rules claims claims_unchecked claim_evidence claim_relevance
    chunk_relevance sentence_relevance sift answerability answer_relevance declining
    self_containment correctness ambiguous question_coverage reference_entities rubric"""


class LlmJudge(Judge):
    """Two requests a row at most, and one more for rubrics, unless the row is too long."""

    def __init__(self, spec: str, cache: Cache, options: LlmOptions | None = None) -> None:
        self._client = ChatClient(spec, cache, options)
        self._cache = cache
        # Twice as many rows as slots, so that one slow reply leaves no slot idle.
        self.concurrency = 2 * self._client.concurrency

    @property
    def info(self) -> JudgeInfo:
        client = self._client
        parameters: dict[str, Any] = {
            "address": client.endpoint.address,
            "temperature": None if "temperature" in client.refused else 0,
        }
        if client.refused:
            parameters["refused"] = sorted(client.refused)
        version = digest(client.name, [prompt(name) for name in PROMPTS.split()])[:8]
        return JudgeInfo(client.name, version, parameters)

    @property
    def usage(self) -> Usage:
        return self._client.usage

    def check(self, inquiry: Inquiry) -> None:
        """It can answer any inquiry."""

    async def find(self, sample: Sample, inquiry: Inquiry) -> Findings:
        sheet, interview = Sheet(sample), Interview(self._client)
        found: dict[str, Any] = {"ratings": {}, "failures": {}}

        async def settle(request: Request) -> None:
            try:
                replies = await interview.ask(request)
            except ReplyFailed as error:
                needs = (need for task in request.tasks for need in task.needs)
                found["failures"].update({need.field: str(error) for need in needs})
                return
            for task in request.tasks:
                fields = task.findings(replies[task.name], sheet)
                found["ratings"].update(fields.pop("ratings", {}))
                found.update(fields)

        await together(*(settle(Request(sheet, tasks)) for tasks in plan_requests(sheet, inquiry)))
        if Need.SIMILARITY in inquiry.needs and not self._client.options.dry_run:
            found["similarity"] = await asyncio.to_thread(local_similarity, sample, self._cache)
        return Findings(**found, record=interview.record)

    def notes(self) -> list[str]:
        client = self._client
        if "temperature" not in client.refused:
            return []
        return [f"{client.name} refuses temperature 0, so fresh verdicts may vary more."]

    async def finish(self) -> None:
        await self._client.finish()

    async def aclose(self) -> None:
        await self._client.aclose()
