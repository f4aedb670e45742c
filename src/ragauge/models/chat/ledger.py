"""The budget. A request sets aside the most that it could cost before it is sent."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from ragauge.core.errors import RunStopped


class OverBudget(RunStopped):
    """Nothing is in flight, and the next request could pass the cap."""


@dataclass
class Hold:
    """Money set aside. All of it counts as spent unless the true cost becomes known."""

    cost: float


class Ledger:
    def __init__(self) -> None:
        self.spent = 0.0
        self._held: list[float] = []
        self._settled = asyncio.Event()
        # How far bills exceed our worst case, as behind a gateway that adds a prompt of its own.
        # Until the first bill shows that, requests go one at a time.
        self._overrun: float | None = None
        self._largest_surprise = 0.0

    @asynccontextmanager
    async def hold(self, worst: float, cap: float | None) -> AsyncIterator[Hold]:
        """Wait until a request that costs at most `worst` is sure to fit under `cap`."""
        if cap is None or not worst:
            yield Hold(worst)
            return
        while not self._fits(worst, cap):
            if not self._held:
                raise OverBudget(
                    f"${self.spent:.4f} of the budget of ${cap:g} is spent, and the next "
                    "request could pass it. Every reply is kept: run the command again to go on, "
                    "with a larger --budget if need be."
                )
            await self._settled.wait()
        hold = Hold(held := self._allowance(worst))
        self._held.append(held)
        try:
            yield hold
        finally:
            self._held.remove(held)
            self.spent += hold.cost
            if hold.cost:
                self._overrun = max(self._overrun or 1.0, hold.cost / worst)
            if hold.cost > held:
                self._largest_surprise = max(self._largest_surprise, hold.cost)
            self._settled.set()
            self._settled = asyncio.Event()

    def _fits(self, worst: float, cap: float) -> bool:
        if self._held and self._overrun is None:
            return False
        return self.spent + sum(self._held) + self._allowance(worst) <= cap

    def _allowance(self, worst: float) -> float:
        """An overrun may be a fixed fee, which a smaller request would not escape."""
        return max(worst * (self._overrun or 1.0), self._largest_surprise)
