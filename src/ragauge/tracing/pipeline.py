"""The queue between the app and an exporter, and the thread that empties it."""

import os
import threading
import time
import weakref
from collections import deque
from collections.abc import Callable, Sequence
from typing import Protocol

from ragauge.core.errors import describe_exception
from ragauge.store.trace_records import Span
from ragauge.tracing.context import call_under
from ragauge.tracing.live import log

MAX_QUEUED = 200_000
BATCH = 1000
TICK_SECONDS = 0.1
IDLE_TICKS = 20
LONGEST_PAUSE = 30.0
GIVE_UP_AFTER = 600.0
EXIT_GRACE = 3.0


class TryLater(Exception):
    """The destination is down or busy, and the same spans may be sent again."""

    def __init__(self, message: str, wait: float | None = None) -> None:
        super().__init__(message)
        self.wait = wait


class Exporter(Protocol):
    """A destination for spans. Its methods are called from one background thread."""

    def export(self, spans: Sequence[Span]) -> int:
        """Deliver them, and return how many were refused. May raise `TryLater`."""

    def close(self) -> None:
        """Release connections while there is nothing to send. `export` may be called again."""


class Pipeline:
    """`put` never waits. The thread is no daemon, so what is queued is sent before any exit."""

    def __init__(self, exporter: Exporter, prepare: Callable[[Span], Span]) -> None:
        self._exporter, self._prepare = exporter, prepare
        self._reset()
        _PIPELINES.add(self)

    def put(self, span: Span) -> None:
        if len(self._queue) >= MAX_QUEUED:
            self._drop(1, f"more than {MAX_QUEUED:,} were waiting")
            return
        self._queue.append(span)
        if not self._running:
            self._start()

    def flush(self, timeout: float) -> bool:
        """Wait for what is queued now. True if all of it was delivered."""
        with self._progress:
            goal, dropped = self._taken + len(self._queue), self.dropped
            self._hurry.set()
            done = self._progress.wait_for(lambda: self._done >= goal, timeout)
            return done and self.dropped == dropped

    def _reset(self) -> None:
        self.dropped = self._taken = self._done = 0
        self._queue: deque[Span] = deque()
        self._progress = threading.Condition()
        self._hurry = threading.Event()
        self._running = False
        self._warned_at = self._exit_deadline = float("-inf")

    def _start(self) -> None:
        with self._progress:
            if self._running:
                return
            self._running = True
        thread = threading.Thread(target=self._work, name="ragauge-tracing", daemon=False)
        try:
            if threading.main_thread().is_alive():
                call_under(None, thread.start)
                return
        except RuntimeError:  # the interpreter is going down
            pass
        self._work()  # no thread would be waited for any more

    def _work(self) -> None:
        idle = 0
        while idle < IDLE_TICKS and not _exiting():
            self._hurry.wait(TICK_SECONDS)
            self._hurry.clear()
            idle = 0 if self._queue else idle + 1
            self._drain()
        self._drain()
        try:
            self._exporter.close()
        finally:
            self._running = False
        if self._queue:
            self._start()

    def _drain(self) -> None:
        while self._queue:
            with self._progress:
                batch = [self._queue.popleft() for _ in range(min(BATCH, len(self._queue)))]
                self._taken += len(batch)
            try:
                refused = self._deliver([self._prepare(span) for span in batch])
                self._drop(refused, "the destination refused them")
            except Exception as error:
                self._drop(len(batch), describe_exception(error))
            with self._progress:
                self._done += len(batch)
                self._progress.notify_all()

    def _deliver(self, batch: list[Span]) -> int:
        give_up, pause = time.monotonic() + GIVE_UP_AFTER, TICK_SECONDS
        while True:
            if self._out_of_time():
                raise TryLater("the process ended before they could be delivered")
            try:
                refused = self._exporter.export(batch)
            except TryLater as error:
                if time.monotonic() > give_up:
                    raise
                self._pause(min(error.wait or pause, LONGEST_PAUSE))
                pause *= 2
            else:
                self._exit_deadline = float("-inf")
                return refused

    def _pause(self, seconds: float) -> None:
        until = time.monotonic() + seconds
        while time.monotonic() < until and not self._out_of_time():
            if _exiting() and self._exit_deadline < 0:
                self._exit_deadline = time.monotonic() + EXIT_GRACE
            time.sleep(TICK_SECONDS)

    def _out_of_time(self) -> bool:
        return 0 < self._exit_deadline < time.monotonic()

    def _drop(self, count: int, cause: str) -> None:
        if not count:
            return
        with self._progress:
            self.dropped += count
        if time.monotonic() - self._warned_at > 60 or (_exiting() and not self._queue):
            self._warned_at = time.monotonic()
            log.warning("ragauge has dropped %d spans so far: %s", self.dropped, cause)


def _exiting() -> bool:
    return not threading.main_thread().is_alive()


def _start_afresh() -> None:
    for pipeline in _PIPELINES:
        pipeline._reset()  # the parent sends what was queued, and its thread is not copied


_PIPELINES: weakref.WeakSet[Pipeline] = weakref.WeakSet()
os.register_at_fork(after_in_child=_start_afresh)
