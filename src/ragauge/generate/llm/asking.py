"""Several numbered items in one request, which is what keeps a question under two requests."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from importlib.resources import files
from typing import Any, Protocol, TypeVar

import msgspec

from ragauge.models.chat import ChatClient, Pending, ReplyFailed, TooLong


class Numbered(Protocol):
    @property
    def id(self) -> int: ...


T = TypeVar("T", bound=Numbered, covariant=True)


class Listing(Protocol[T]):
    @property
    def items(self) -> Sequence[T]: ...


def prompt(name: str) -> str:
    return (files(__package__) / "prompts" / f"{name}.txt").read_text(encoding="utf-8").strip()


def as_message(material: Any) -> str:
    """JSON keeps a document's text from passing for a part of the prompt."""
    return msgspec.json.encode(material).decode()


class Asker:
    """`asked` counts cached requests too, so that a rerun stops where the first run did."""

    def __init__(self, client: ChatClient) -> None:
        self.client = client
        self.asked = 0
        self.pending = False
        self.failures: Counter[str] = Counter()

    async def ask_each(
        self,
        prompt_name: str,
        items: Sequence[dict[str, Any]],
        reply_type: type[Listing[T]],
        *,
        together: int,
        tokens_each: int,
    ) -> list[T | None]:
        """A reply for each item, in order; `None` where its request failed or is pending."""

        async def ask(group: Sequence[dict[str, Any]]) -> list[T | None]:
            numbers = list(range(1, len(group) + 1))

            def check(reply: Listing[T]) -> None:
                if sorted(item.id for item in reply.items) != numbers:
                    raise ValueError(f"it needs exactly one item for each of the ids {numbers}")

            self.asked += 1
            try:
                answered = await self.client.ask(
                    prompt(prompt_name),
                    as_message([{"id": n, **item} for n, item in zip(numbers, group, strict=True)]),
                    reply_type,
                    check=check,
                    reply_tokens=tokens_each * len(group),
                    divisible=len(group) > 1,
                )
            except ReplyFailed as error:
                if isinstance(error, TooLong) and len(group) > 1:
                    half = len(group) // 2
                    return await ask(group[:half]) + await ask(group[half:])
                self.note(error)
                return [None] * len(group)
            return [*sorted(answered.value.items, key=lambda item: item.id)]

        groups = [items[start : start + together] for start in range(0, len(items), together)]
        tasks = [asyncio.create_task(ask(group)) for group in groups]
        try:
            return [reply for replies in await asyncio.gather(*tasks) for reply in replies]
        finally:
            for task in tasks:
                task.cancel()

    def note(self, error: ReplyFailed) -> None:
        if isinstance(error, Pending):
            self.pending = True
        else:
            self.failures[str(error)] += 1
