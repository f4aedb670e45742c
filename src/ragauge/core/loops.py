"""Calling async code from sync code, and users' sync code from async code."""

import asyncio
import contextvars
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, TypeVar

T = TypeVar("T")


def run_sync(work: Coroutine[Any, Any, T]) -> T:
    """Run to the end, also inside a notebook or a server whose own loop is running."""
    if asyncio._get_running_loop() is None:
        with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
            return runner.run(work)

    started: Future[asyncio.Task[Any] | None] = Future()

    async def main() -> T:
        started.set_result(asyncio.current_task())
        return await work

    finished = _start_thread(lambda: asyncio.run(main()))
    try:
        return finished.result()
    except KeyboardInterrupt:
        if task := started.result():
            with suppress(RuntimeError):  # its loop has closed meanwhile
                task.get_loop().call_soon_threadsafe(task.cancel)
        raise


async def in_thread(call: Callable[[], T]) -> T:
    """Like `asyncio.to_thread`, but a call that hangs holds up no pool, and no exit."""
    return await asyncio.wrap_future(_start_thread(call))


def _start_thread(call: Callable[[], T]) -> Future[T]:
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def work() -> None:
        try:
            future.set_result(call())
        except StopIteration as error:  # asyncio's futures refuse this one
            future.set_exception(RuntimeError(f"StopIteration: {error}"))
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=(work,), daemon=True).start()
    return future
