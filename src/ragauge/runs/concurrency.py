"""Working on several rows at once, in bounded memory."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterable
from contextlib import aclosing
from typing import TypeVar

Item = TypeVar("Item")
Done = TypeVar("Done")

LOOK_AHEAD = 2000  # rows that may finish while a slow one holds up the order
BATCH_SECONDS = 0.5


async def map_in_order(
    work: Callable[[Item], Awaitable[Done]], items: Iterable[Item], concurrency: int
) -> AsyncGenerator[Done, None]:
    """Yield `work(item)` for each item, in order.

    After an exception no new work starts, and work under way may finish: it has been paid for.
    """
    if concurrency == 1:
        for item in items:
            yield await work(item)
        return

    slots = asyncio.Semaphore(concurrency)
    under_way: deque[asyncio.Future[Done]] = deque()
    broken = False

    def release(task: asyncio.Future[Done]) -> None:
        nonlocal broken
        broken = broken or task.cancelled() or task.exception() is not None
        slots.release()

    try:
        for item in items:
            await slots.acquire()
            if broken:
                break
            under_way.append(asyncio.ensure_future(work(item)))
            under_way[-1].add_done_callback(release)
            while under_way and (under_way[0].done() or len(under_way) >= LOOK_AHEAD):
                yield await under_way.popleft()
        while under_way:
            yield await under_way.popleft()
    except Exception:
        await asyncio.gather(*under_way, return_exceptions=True)
        raise
    finally:
        for task in under_way:
            task.cancel()


async def in_batches(
    items: AsyncGenerator[Item, None], size: Callable[[], int]
) -> AsyncGenerator[list[Item], None]:
    """Lists of up to `size()` items; shorter ones when items come slowly."""
    batch: list[Item] = []
    due = time.monotonic() + BATCH_SECONDS
    async with aclosing(items):
        async for item in items:
            batch.append(item)
            if len(batch) >= size() or time.monotonic() > due:
                yield batch
                batch, due = [], time.monotonic() + BATCH_SECONDS
                await asyncio.sleep(0)  # lets an interrupt, and the caller's other tasks, in
    if batch:
        yield batch
