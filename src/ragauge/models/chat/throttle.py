"""Concurrency that falls under rate limits, and climbs back."""

import asyncio
from collections import deque
from types import TracebackType

BACK_OFF = 0.7


class Throttle:
    """A semaphore whose size follows TCP's rule: add on success, multiply down on refusal."""

    def __init__(self, ceiling: int) -> None:
        self.ceiling = ceiling
        self.limit = float(ceiling)
        self.epoch = 0
        self._active = 0
        self._waiting: deque[asyncio.Future[None]] = deque()

    def speed_up(self) -> None:
        self.limit = min(self.ceiling, self.limit + 1 / self.limit)
        self._admit()

    def slow_down(self, epoch: int) -> None:
        """`epoch` is from when the request was sent, so that one burst of refusals counts once."""
        if epoch == self.epoch:
            self.epoch += 1
            self.limit = max(1.0, self.limit * BACK_OFF)

    async def __aenter__(self) -> None:
        turn = asyncio.get_running_loop().create_future()
        self._waiting.append(turn)
        self._admit()
        try:
            await turn
        except asyncio.CancelledError:
            if not turn.cancelled():
                self._release()
            raise

    async def __aexit__(
        self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None
    ) -> None:
        self._release()

    def _release(self) -> None:
        self._active -= 1
        self._admit()

    def _admit(self) -> None:
        while self._waiting and self._active < int(self.limit):
            if not (turn := self._waiting.popleft()).cancelled():
                self._active += 1
                turn.set_result(None)
