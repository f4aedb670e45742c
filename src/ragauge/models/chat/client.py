"""Asking a chat model for one valid reply, and never paying for it twice."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, Generic, TypeVar
from weakref import WeakValueDictionary

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from ragauge.core.cache import Cache, digest
from ragauge.core.errors import RunStopped
from ragauge.core.findings import Usage
from ragauge.models.chat.batch import DISCOUNT, BatchReply
from ragauge.models.chat.dialects import Completion, OllamaDialect, OpenAiDialect, Prompt
from ragauge.models.chat.failures import CutOff, Pending, Rejected, ReplyFailed, TooLong
from ragauge.models.chat.ledger import OverBudget
from ragauge.models.chat.options import LlmOptions
from ragauge.models.chat.providers import find_endpoint
from ragauge.models.chat.replies import json_object_in, without_thoughts
from ragauge.models.chat.schemas import Schema, strict_schema
from ragauge.models.chat.server import Server
from ragauge.models.chat.statuses import explain
from ragauge.models.chat.tokens import estimate_tokens, was_truncated

T = TypeVar("T")

ASKS = 4
USUAL_LIMIT = 4096
ROOMY_LIMIT = 16384
USUAL_REPLY_TOKENS = 300


class Answered(Struct, Generic[T], frozen=True):
    """`usage` is what the reply cost when it was new."""

    value: T
    raw: str
    usage: Usage


class _Entry(Struct, omit_defaults=True):
    """What the cache holds: a valid reply, or the lesson that a request has to be divided."""

    raw: str = ""
    usage: Usage = Usage()
    refused: frozenset[str] = frozenset()
    too_long: str | None = None
    cut_off: bool = False


class _Request(Struct, Generic[T], frozen=True):
    id: str
    prompt: Prompt
    parse: Callable[[str], T]
    reply_tokens: int


class ChatClient:
    """Raises `ReplyFailed` for one request, and `ModelError` or `RunStopped` for the whole run."""

    def __init__(self, spec: str, cache: Cache, options: LlmOptions | None = None) -> None:
        self.options = options = options or LlmOptions()
        self.endpoint = find_endpoint(spec, options.base_url)
        self._cache = cache
        self._server = Server(self.endpoint, options)
        is_native = self.endpoint.provider == "ollama" and not options.offline
        self._dialect = (OllamaDialect if is_native else OpenAiDialect)(self.endpoint)
        self._limit = USUAL_LIMIT
        self._refused_earlier: frozenset[str] = frozenset()
        self._estimated: set[str] = set()
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        if options.batch_in:
            options.batch.read(Path(options.batch_in))

    @property
    def name(self) -> str:
        return self.endpoint.name

    @property
    def concurrency(self) -> int:
        return self._server.throttle.ceiling

    @property
    def usage(self) -> Usage:
        """What was spent, on bad replies too. In a dry run, an estimate of what would be."""
        return self._server.usage

    @property
    def refused(self) -> frozenset[str]:
        """Parameters that the server refused, and that the replies were therefore made without."""
        return self._dialect.refused | self._refused_earlier

    async def ask(
        self,
        system: str,
        user: str,
        reply_type: type[T],
        *,
        check: Callable[[T], object] | None = None,
        schema: Schema | None = None,
        reply_tokens: int = USUAL_REPLY_TOKENS,
        divisible: bool = False,
    ) -> Answered[T]:
        """Get a reply of `reply_type`, a Struct. `check` raises `ValueError` to ask again.

        The type's schema is sent, and added to the prompt; a caller that passes a `schema` of its
        own describes it itself. `reply_tokens` is the likely size of the reply. A caller that will
        split the work on `TooLong` says `divisible`, so that a rerun goes straight to the parts.
        """
        if schema is None:
            schema = strict_schema(reply_type)  # type: ignore[arg-type]
            shape = msgspec.json.encode(schema).decode()
            system += f"\n\nReply with one JSON object that fits this schema:\n{shape}"

        def parse(text: str) -> T:
            value = msgspec.convert(json_object_in(text), reply_type)
            if check:
                check(value)
            return value

        return await self._answer(Prompt(system, user, schema), parse, reply_tokens, divisible)

    async def write(self, system: str, user: str) -> Answered[str]:
        """Get plain text."""
        return await self._answer(Prompt(system, user), str, USUAL_REPLY_TOKENS, False)

    async def finish(self) -> None:
        """Write the batch file, and raise `RunStopped`, if any request is waiting for it."""
        batch, path = self.options.batch, self.options.batch_out
        if not path or not (batch.lines or batch.left_out):
            return
        batch.write(Path(path))
        count = len(batch.lines)
        rest = f" {len(batch.left_out):,} more would pass the budget or a batch's size limit."
        raise RunStopped(
            f"No verdict yet: {count:,} {'request is' if count == 1 else 'requests are'} in {path}."
            f"{rest if batch.left_out else ''} "
            "Run the command again with --batch-in REPLIES once they are answered."
        )

    async def aclose(self) -> None:
        await self._server.aclose()

    async def _answer(
        self, prompt: Prompt, parse: Callable[[str], T], reply_tokens: int, divisible: bool
    ) -> Answered[T]:
        request_id = digest(self.name, prompt, self.options.repeat)
        request = _Request(request_id, prompt, parse, reply_tokens)
        key = digest("chat", self.endpoint.address, request_id)
        # Twins take turns, so that the second finds the first one's reply in the cache.
        async with self._turns.setdefault(key, asyncio.Lock()):
            if recalled := self._recall(key, request, divisible):
                return recalled
            try:
                if self.options.offline:
                    answered = self._without_network(request, divisible)
                else:
                    answered = await self._converse(request)
            except TooLong as error:
                if divisible:
                    self._keep(key, _Entry(too_long=str(error), cut_off=isinstance(error, CutOff)))
                raise
            self._keep(key, _Entry(answered.raw, answered.usage, self._dialect.refused))
            return answered

    def _keep(self, key: str, entry: _Entry) -> None:
        self._cache.put(key, msgspec.json.encode(entry).decode())

    def _recall(self, key: str, request: _Request[T], divisible: bool) -> Answered[T] | None:
        if (stored := self._cache.get(key)) is None:
            return None
        with suppress(ValueError):  # a reply that today's checks refuse is asked for again
            entry = msgspec.json.decode(stored, type=_Entry)
            if entry.too_long and divisible:
                raise (CutOff if entry.cut_off else TooLong)(entry.too_long)
            if not entry.too_long:
                self._refused_earlier |= entry.refused
                return Answered(request.parse(without_thoughts(entry.raw)), entry.raw, entry.usage)
        return None

    async def _converse(self, request: _Request[T]) -> Answered[T]:
        prompt, spent, cut_offs = request.prompt, Usage(), 0
        for _ in range(ASKS):
            limit = max(ROOMY_LIMIT if cut_offs else self._limit, 3 * request.reply_tokens)
            completion, usage = await self._complete(prompt, limit, request.reply_tokens)
            spent += usage
            try:
                value = self._accept(request, completion)
            except CutOff:
                if (cut_offs := cut_offs + 1) == 3:
                    raise
                fault = "it was cut off, so be brief"
            except ValueError as error:
                fault = self.endpoint.quoted(str(error))
            else:
                if completion.output_tokens > USUAL_LIMIT:  # a model that thinks at length
                    self._limit = ROOMY_LIMIT
                return Answered(value, completion.text, spent)
            # At temperature 0 the same prompt would bring the same reply.
            again = f"{request.prompt.user}\n\nAn earlier reply was refused: {fault}. Reply afresh."
            prompt = replace(prompt, user=again)
        raise ReplyFailed(f"{self.name} gave no valid reply in {ASKS} tries: {fault}")

    async def _complete(
        self, prompt: Prompt, limit: int, reply_tokens: int
    ) -> tuple[Completion, Usage]:
        """One paid reply, after any refusals that a change of parameters can cure."""
        sent: dict[str, Any] = {}

        def body() -> dict[str, Any]:
            nonlocal sent
            return (sent := self._dialect.body(prompt, limit))

        def read(document: Any) -> tuple[Completion, Usage]:
            completion = self._dialect.read(document)
            return completion, self._usage_of(prompt, completion)

        while True:
            try:
                return await self._server.post(self._dialect.path, body, read, limit)
            except Rejected as error:
                if not self._dialect.adapt(sent, str(error)):
                    raise
            except (TooLong, OverBudget):
                # The output limit counts against both the context and the budget.
                smaller = USUAL_LIMIT if limit > USUAL_LIMIT else 2 * reply_tokens + 256
                if smaller >= limit:
                    raise
                limit = smaller

    def _usage_of(self, prompt: Prompt, completion: Completion) -> Usage:
        if not completion.input_tokens:  # the server does not count, so the cost is unknown
            sent = estimate_tokens(prompt.system + prompt.user)
            return Usage(1, sent, estimate_tokens(completion.text), completion.cost)
        usage = self._server.priced(
            completion.input_tokens, completion.output_tokens, completion.cached_tokens
        )
        return usage if completion.cost is None else replace(usage, cost=completion.cost)

    def _accept(self, request: _Request[T], completion: Completion) -> T:
        """The one validation for every new reply. Raises `ValueError` if asking again may help."""
        if was_truncated(request.prompt.system + request.prompt.user, completion.input_tokens):
            raise TooLong(
                f"the server read only {completion.input_tokens:,} tokens of the prompt, and "
                "dropped the rest: give it a larger context"
            )
        if completion.finish == "length":
            raise CutOff("the reply was cut off at the model's output limit")
        if completion.refusal or completion.finish == "content_filter":
            cause = self.endpoint.quoted(completion.refusal or "its content filter")
            raise ReplyFailed(f"{self.name} refused to reply: {cause}")
        if completion.finish == "error":
            raise ValueError("the provider failed part of the way through")
        if not (text := without_thoughts(completion.text)):
            raise ValueError("it is empty")
        return request.parse(text)

    def _without_network(self, request: _Request[T], divisible: bool) -> Answered[T]:
        options = self.options
        failure = ReplyFailed(
            f"{options.batch_in} has no reply to request {request.id}: use the data, metrics and "
            "judge that wrote the requests, and add --batch-out to write those still needed"
        )
        limit = USUAL_LIMIT
        if reply := options.batch.replies.get(request.id):
            try:
                return self._from_batch(request, reply)
            except (ReplyFailed, ValueError) as error:
                if isinstance(error, CutOff) and not divisible:
                    limit = ROOMY_LIMIT
                elif isinstance(error, TooLong):
                    raise
                failure = ReplyFailed(f"the batch's reply to {request.id} is unusable: {error}")
        if options.dry_run:
            self._estimate(request)
            raise Pending("not asked, since this is a dry run")
        if not options.batch_out:
            raise failure
        limit = max(limit, 3 * request.reply_tokens)
        body = self._dialect.body(request.prompt, limit)
        worst = DISCOUNT * self._server.worst_cost(msgspec.json.encode(body), limit)
        options.batch.add(request.id, body, worst, options.budget)
        raise Pending(f"waiting for the reply to {options.batch_out}")

    def _from_batch(self, request: _Request[T], reply: BatchReply) -> Answered[T]:
        response = reply.response
        if response is None or not reply.succeeded:
            status, body = (response.status_code, response.body) if response else (500, None)
            error = explain(self.endpoint, status, reply.error or body, {})
            raise error if isinstance(error, TooLong) else ReplyFailed(str(error))
        completion = self._dialect.read(response.body)
        usage = self._usage_of(request.prompt, completion)
        usage = replace(usage, cost=usage.cost and DISCOUNT * usage.cost)
        if not self.options.dry_run:
            self._server.usage += usage
        return Answered(self._accept(request, completion), completion.text, usage)

    def _estimate(self, request: _Request[T]) -> None:
        if request.id not in self._estimated:
            self._estimated.add(request.id)
            prompt = request.prompt
            schema = msgspec.json.encode(prompt.schema).decode() if prompt.schema else ""
            sent = estimate_tokens(prompt.system + prompt.user + schema)
            self._server.usage += self._server.priced(sent, request.reply_tokens)
