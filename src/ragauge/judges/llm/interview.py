"""Getting a request answered, in parts if it is too long for the model."""

import asyncio
from collections.abc import Awaitable
from dataclasses import replace
from itertools import pairwise
from typing import Any

from ragauge.core.findings import JudgeRecord, Usage
from ragauge.judges.llm.claims import Claims
from ragauge.judges.llm.plan import sift_for
from ragauge.judges.llm.request import Request
from ragauge.judges.llm.task import Task
from ragauge.judges.prompts import prompt
from ragauge.models.chat import Answered, ChatClient, ReplyFailed, TooLong
from ragauge.models.chat.failures import CutOff

Replies = dict[str, Any]

MAX_CHARACTERS = 240_000
MAX_SENTENCES = 900  # strict schemas allow 1,000 labels
MAX_REPLY_TOKENS = 5_000
SMALLEST_WINDOW = 400
"""Characters. If chunks this short are too long, the fault lies elsewhere."""


async def together(*work: Awaitable[Any]) -> list[Any]:
    """Like `gather`, but what is being paid for is let finish before a failure is raised."""
    outcomes = await asyncio.gather(*work, return_exceptions=True)
    errors = [outcome for outcome in outcomes if isinstance(outcome, BaseException)]
    if errors:
        raise min(errors, key=lambda error: isinstance(error, ReplyFailed))
    return outcomes


class Interview:
    """All that is asked about one row."""

    def __init__(self, client: ChatClient) -> None:
        self._client = client
        self._answers: list[tuple[str, Answered[Replies]]] = []

    @property
    def record(self) -> JudgeRecord:
        """In an order that does not depend on which reply came first."""
        answers = [answer for _, answer in sorted(self._answers, key=lambda pair: pair[0])]
        usage = sum((answer.usage for answer in answers), Usage())
        return JudgeRecord(tuple(answer.raw for answer in answers), usage)

    async def ask(self, request: Request) -> Replies:
        """Each task's checked reply, by its name."""
        if not request.sheet.chunks and any(task.by_chunk for task in request.tasks):
            rest = [task for task in request.tasks if not task.by_chunk]
            empty: Replies = {task.name: {} for task in request.tasks if task.by_chunk}
            return empty | (await self.ask(Request(request.sheet, rest)) if rest else {})
        try:
            _check_size(request)
            return await self._send(request)
        except TooLong as error:
            return await self._in_parts(request, error)

    async def _send(self, request: Request) -> Replies:
        parsed: Replies = {}
        answered = await self._client.ask(
            prompt("system"),
            request.text,
            dict,
            check=lambda reply: parsed.update(request.parse(reply)),
            schema=request.schema,
            reply_tokens=request.reply_tokens,
            divisible=_has_divisible_chunks(request) or bool(_halves(request.tasks)),
        )
        self._answers.append((request.text, answered))
        return parsed

    async def _in_parts(self, request: Request, error: TooLong) -> Replies:
        halves = _halves(request.tasks)
        chunks_dominate = 3 * _chunk_characters(request) > len(request.text)
        fewer_tasks_help = halves and (isinstance(error, CutOff) or not chunks_dominate)
        windows_help = _has_divisible_chunks(request) and not fewer_tasks_help
        if windows_help and (replies := await self._in_windows(request)) is not None:
            return replies
        if not halves:
            raise error
        parts = await together(*(self.ask(Request(request.sheet, half)) for half in halves))
        return _joined(request.tasks, parts)

    async def _in_windows(self, request: Request) -> Replies | None:
        """Sift each half of the chunks, then judge on what is left. `None` if too much is.

        Verdicts from separate halves could not be merged: a claim may rest on both.
        """
        sheet, ids = request.sheet, list(request.sheet.chunks)
        by_chunk = [task for task in request.tasks if task.by_chunk]
        whole = [task for task in request.tasks if not task.by_chunk]
        readers = [task for task in whole if "chunks" in task.reads]
        first_pass = by_chunk + ([sift_for(readers)] if readers else [])
        windows = (ids[: len(ids) // 2], ids[len(ids) // 2 :])
        parts = await together(*(self.ask(Request(sheet.showing(w), first_pass)) for w in windows))
        replies = _joined(first_pass, parts)
        if not whole:
            return replies
        picked = replies.pop("sift", set())
        lead_ins = {before for before, key in pairwise(ids) if key in picked}
        for kept in (picked | lead_ins, picked):
            if 4 * len(kept) <= 3 * len(ids):
                return replies | await self.ask(Request(sheet.showing(kept), whole))
        return None


def _check_size(request: Request) -> None:
    if request.reply_tokens > MAX_REPLY_TOKENS:
        raise CutOff(f"the reply would be over {MAX_REPLY_TOKENS:,} tokens")
    if request.reads_chunks and len(request.sheet.chunks) > MAX_SENTENCES:
        raise TooLong(f"over {MAX_SENTENCES} sentences of the chunks bear on one claim")
    if len(request.text) > MAX_CHARACTERS:
        raise TooLong(f"the row cannot be split into prompts of {MAX_CHARACTERS:,} characters")


def _chunk_characters(request: Request) -> int:
    lines = request.sheet.chunks.values() if request.reads_chunks else ()
    return sum(len(line.shown) + 5 for line in lines)


def _has_divisible_chunks(request: Request) -> bool:
    return _chunk_characters(request) > SMALLEST_WINDOW and len(request.sheet.chunks) > 1


def _halves(tasks: list[Task]) -> list[list[Task]]:
    if len(tasks) > 1:
        return [tasks[: len(tasks) // 2], tasks[len(tasks) // 2 :]]
    if isinstance(task := tasks[0], Claims) and (middle := len(task.keys) // 2):
        return [[replace(task, keys=task.keys[:middle])], [replace(task, keys=task.keys[middle:])]]
    return []


def _joined(tasks: list[Task], parts: list[Replies]) -> Replies:
    first, second = parts
    shared = [task for task in tasks if task.name in first and task.name in second]
    return first | second | {t.name: t.join(first[t.name], second[t.name]) for t in shared}
