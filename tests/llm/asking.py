"""Short ways to put questions to a client or a judge."""

import asyncio
from contextlib import aclosing
from typing import Literal

from msgspec import Struct

from ragauge.core.cache import MemoryCache
from ragauge.core.findings import Inquiry
from ragauge.judges.llm.judge import LlmJudge
from ragauge.models.chat import ChatClient, LlmOptions

MODEL = "openai:gpt-4o-mini"


class Choice(Struct):
    winner: Literal["A", "B"]


def client_of(server, spec=MODEL, cache=None, **options):
    return ChatClient(spec, cache or MemoryCache(), LlmOptions(base_url=server.url, **options))


def ask_all(client, questions):
    """Each question's `Answered`, or its exception."""

    async def ask():
        async with aclosing(client):
            asked = (client.ask("Choose.", question, Choice) for question in questions)
            return await asyncio.gather(*asked, return_exceptions=True)

    return asyncio.run(ask())


def ask(client, question="Which?"):
    (outcome,) = ask_all(client, [question])
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def numbered(count):
    return [f"Question {number}" for number in range(count)]


def in_turn(*replies):
    """A script that gives these replies in order, and then the last for ever."""

    def script(call):
        reply = replies[min(call.number, len(replies) - 1)]
        return reply(call) if callable(reply) else reply

    return script


def judge_of(server, cache=None, **options):
    return LlmJudge(MODEL, cache or MemoryCache(), LlmOptions(base_url=server.url, **options))


def find(judge, sample, needs, rubrics=()):
    async def work():
        async with aclosing(judge):
            return await judge.find(sample, Inquiry(needs, rubrics))

    return asyncio.run(work())
