"""Taking requests in. One thread writes all that is waiting in one transaction."""

import logging
import queue
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future
from typing import NamedTuple

from ragauge.core.errors import StoreError
from ragauge.store.database import Store
from ragauge.tracing.otlp_reading import Batch
from ragauge.tracing.recording import record_spans

MAX_WAITING_BYTES = 128 * 2**20
MAX_WAITING_REQUESTS = 1000
GROUP_BYTES = 4 * 2**20
log = logging.getLogger("ragauge.serve")


class Overloaded(Exception):
    """More is waiting than the server may hold."""


class Receipt(NamedTuple):
    """Spans with no usable ids, and those that overfilled their trace. The rest are on disk."""

    invalid: int
    surplus: int


class _Request(NamedTuple):
    size: int
    decode: Callable[[], Batch]
    receipt: Future[Receipt]


class Intake:
    def __init__(self, store: Store) -> None:
        self.responses: Counter[int] = Counter()
        self.rejected_spans = 0
        self._store = store
        self._waiting: queue.SimpleQueue[_Request | None] = queue.SimpleQueue()
        self._held_bytes = 0
        self._load, self._load_at = 0.0, 0.0
        self._thread: threading.Thread | None = None

    def hold(self, size: int) -> None:
        """Account for a body's memory until `release`. Only the event loop calls the two."""
        self._held_bytes += size
        if self._held_bytes > MAX_WAITING_BYTES or self._waiting.qsize() >= MAX_WAITING_REQUESTS:
            raise Overloaded

    def release(self, size: int) -> None:
        self._held_bytes -= size

    def submit(self, size: int, decode: Callable[[], Batch]) -> Future[Receipt]:
        if self._thread is None:
            self._thread = threading.Thread(target=self._work, name="ragauge-intake", daemon=True)
            self._thread.start()
        receipt: Future[Receipt] = Future()
        receipt.set_running_or_notify_cancel()
        self._waiting.put(_Request(size, decode, receipt))
        return receipt

    @property
    def is_busy(self) -> bool:
        """Whether it has been at work for about half of the last second or two."""
        return self._faded_load() > 0.5

    def close(self) -> None:
        if thread := self._thread:
            self._waiting.put(None)
            thread.join()
            self._thread = None

    def _work(self) -> None:
        while request := self._waiting.get():
            began, group, size = time.monotonic(), [request], request.size
            while size < GROUP_BYTES and not self._waiting.empty():
                if (request := self._waiting.get()) is None:
                    self._waiting.put(None)
                    break
                group.append(request)
                size += request.size
            self._write([(each, batch) for each in group if (batch := _decoded(each))])
            now = time.monotonic()
            self._load, self._load_at = self._faded_load() + now - began, now

    def _write(self, group: list[tuple[_Request, Batch]]) -> None:
        spans = [span for _, batch in group for span in batch.spans]
        try:
            refused = {id(span) for span in record_spans(self._store, spans)} if spans else set()
        except Exception as error:
            if len(group) > 1 and not isinstance(error, StoreError):
                for one in group:  # one request's fault must not fail the others
                    self._write([one])
                return
            log.error(
                "Spans were not stored: %s", error, exc_info=not isinstance(error, StoreError)
            )
            for request, _ in group:
                request.receipt.set_exception(error)
            return
        for request, batch in group:
            surplus = sum(id(span) in refused for span in batch.spans) if refused else 0
            self.rejected_spans += batch.invalid + surplus
            request.receipt.set_result(Receipt(batch.invalid, surplus))

    def _faded_load(self) -> float:
        return float(self._load * 0.37 ** (time.monotonic() - self._load_at))


def _decoded(request: _Request) -> Batch | None:
    try:
        return request.decode()
    except Exception as error:
        request.receipt.set_exception(error)
        return None
