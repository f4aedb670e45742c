"""Posting to a model's server: throttled, retried and paid for."""

import asyncio
import random
from collections.abc import Awaitable, Callable
from functools import cached_property, partial
from typing import Any, TypeVar

import httpx2
import msgspec

from ragauge.core.errors import InputError, ModelError, RagaugeError, RunStopped
from ragauge.core.findings import Usage
from ragauge.models.chat.connections import Connections
from ragauge.models.chat.failures import ReplyFailed
from ragauge.models.chat.options import LlmOptions
from ragauge.models.chat.providers import Endpoint
from ragauge.models.chat.statuses import (
    Lost,
    RateLimited,
    Transient,
    Unreachable,
    error_in,
    explain,
)
from ragauge.models.chat.throttle import Throttle
from ragauge.models.prices import Tariff, tariff_of

T = TypeVar("T")

ATTEMPTS = 4
RATE_LIMIT_ATTEMPTS = 10
FAILURES_IN_A_ROW = 50
FIRST_WAIT = 0.5
LONGEST_WAIT = 120.0
_RESUME = "Every reply so far is kept: run the command again to go on."


class Server:
    def __init__(self, endpoint: Endpoint, options: LlmOptions) -> None:
        is_ollama = endpoint.provider == "ollama"
        self.endpoint = endpoint
        self.usage = Usage()
        self.throttle = Throttle(options.concurrency or (2 if is_ollama else 16))
        self._options = options
        self._timeout = options.timeout or (600.0 if is_ollama else 120.0)
        self._connections = Connections(endpoint)
        self._posting = 0
        self._successes = 0
        self._failures_in_a_row = 0
        self._fatal: RagaugeError | None = None
        if options.budget is not None and not options.dry_run and self.tariff is None:
            raise InputError(
                f"--budget cannot be kept, since the price of {endpoint.name} is unknown. Give it "
                "in ragauge.toml, in dollars for a million tokens:\n"
                f'[prices]\n"{endpoint.model}" = {{ input = 0.5, output = 2.0 }}'
            )

    @cached_property
    def tariff(self) -> Tariff | None:
        return tariff_of(self.endpoint.model, self.endpoint.provider)

    def priced(self, input_tokens: int, output_tokens: int, cached_tokens: int = 0) -> Usage:
        """One request's usage."""
        cached_tokens = min(cached_tokens, input_tokens)
        cost = self.tariff(input_tokens, output_tokens, cached_tokens) if self.tariff else None
        return Usage(1, input_tokens, output_tokens, cost)

    def worst_cost(self, payload: bytes, output_limit: int) -> float:
        """No tokenizer makes more tokens than there are bytes. Zero where there is no budget."""
        if self._options.budget is None:
            return 0.0
        return self.priced(len(payload), output_limit).cost or 0.0

    async def post(
        self,
        path: str,
        body: Callable[[], dict[str, Any]],
        read: Callable[[Any], tuple[T, Usage]],
        output_limit: int = 0,
    ) -> tuple[T, Usage]:
        """Send until `read` has a reply. `body` is made late, to profit from what others met."""
        self._posting += 1
        try:
            # A request keeps its slot while it waits, which is itself a way of slowing down.
            async with self.throttle:
                return await self._persist(partial(self._attempt, path, body, read, output_limit))
        finally:
            self._posting -= 1
            if not self._posting:  # all who waited have been told, and a later caller may try
                self._fatal = None

    async def aclose(self) -> None:
        await self._connections.aclose()

    async def _persist(self, attempt: Callable[[], Awaitable[T]]) -> T:
        faults = refusals = 0
        while True:
            epoch, successes = self.throttle.epoch, self._successes
            try:
                return await attempt()
            except RateLimited as error:
                self.throttle.slow_down(epoch)
                refusals += 1
                if refusals >= RATE_LIMIT_ATTEMPTS or (error.wait or 0) > LONGEST_WAIT:
                    raise self._stop(f"is holding its rate limit ({error})") from None
                await asyncio.sleep(_pause(refusals, error.wait))
                if self._successes > successes:  # others get through, so this one will
                    refusals = min(refusals, ATTEMPTS)
            except Transient as error:
                faults += 1
                if faults >= ATTEMPTS:
                    raise self._give_up(error) from None
                await asyncio.sleep(_pause(faults, error.wait))

    async def _attempt(
        self,
        path: str,
        body: Callable[[], dict[str, Any]],
        read: Callable[[Any], tuple[T, Usage]],
        output_limit: int,
    ) -> tuple[T, Usage]:
        payload = msgspec.json.encode(body())
        worst = self.worst_cost(payload, output_limit)
        async with self._options.ledger.hold(worst, self._options.budget) as hold:
            try:
                document = await self._exchange(path, payload)
            except (ReplyFailed, RagaugeError) as error:
                if not isinstance(error, Lost):
                    hold.cost = 0.0
                if isinstance(error, ModelError):
                    self._fatal = error
                raise
            value, usage = read(document)
            if usage.cost is not None:
                hold.cost = usage.cost
        self.usage += usage
        self._successes += 1
        self._failures_in_a_row = 0
        self.throttle.speed_up()
        return value, usage

    async def _exchange(self, path: str, payload: bytes) -> Any:
        endpoint = self.endpoint
        if self._fatal:
            raise self._fatal
        if endpoint.is_official and not endpoint.headers:
            raise ModelError(f"{endpoint.name} needs a key. {endpoint.key_advice}")
        try:
            async with asyncio.timeout(self._timeout):
                response, content = await self._connections.post(path, payload)
        except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError) as error:
            raise Unreachable(endpoint.quoted(str(error) or "no answer")) from None
        except TimeoutError:
            raise Lost(f"no reply came in {self._timeout:g} s (see --timeout)") from None
        except (httpx2.HTTPError, OSError) as error:
            cause = endpoint.quoted(str(error) or type(error).__name__)
            raise Lost(f"the connection broke ({cause})") from None
        text = endpoint.without_secrets(content.decode(errors="replace"), 12)
        try:
            document = msgspec.json.decode(text)
        except (msgspec.DecodeError, RecursionError):
            if response.status_code == 200:
                raise Lost(f"the server's reply is not JSON: {endpoint.quoted(text)}") from None
            document = text
        if response.status_code != 200 or error_in(document):
            raise explain(endpoint, response.status_code, document, response.headers)
        return document

    def _give_up(self, error: Transient) -> Exception:
        if isinstance(error, Unreachable) and not self._successes:
            self._fatal = ModelError(
                f"{self.endpoint.name} cannot be reached at {self.endpoint.address} ({error}). "
                "Check that the server is running, and the address."
            )
            return self._fatal
        self._failures_in_a_row += 1
        if isinstance(error, Unreachable) or self._failures_in_a_row >= FAILURES_IN_A_ROW:
            return self._stop(f"has stopped answering ({error})")
        return ReplyFailed(f"{error}, {ATTEMPTS} times")

    def _stop(self, cause: str) -> RagaugeError:
        self._fatal = RunStopped(f"{self.endpoint.name} {cause}. {_RESUME}")
        return self._fatal


def _pause(attempt: int, asked: float | None) -> float:
    """As long as the server asked, or else doubling; with jitter, so that retries spread out."""
    doubling = FIRST_WAIT * 2.0 ** (attempt - 1)
    seconds = min(doubling, 16.0) if asked is None else max(asked, doubling / 16)
    return min(seconds, LONGEST_WAIT) * random.uniform(1.0, 1.2)
