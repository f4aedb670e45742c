"""What every platform is sent in the same way: traces over OTLP, and JSON with retries."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any, TypeVar

import httpx2

from ragauge.core.errors import InputError, RunStopped
from ragauge.integrations.platforms.rows import TracedRow
from ragauge.runs.run import Run
from ragauge.store.trace_records import Span
from ragauge.tracing.exporters import raise_if_busy
from ragauge.tracing.pipeline import TryLater
from ragauge.tracing.platforms import Platform

T = TypeVar("T")

WAITS = (0.25, 0.5, 1, 2, 4, 8)
LONGEST_WAIT = 120.0
TIMEOUT = 60.0


class Destination(ABC):
    def __init__(self, platform: Platform, run: Run) -> None:
        self.platform, self.run = platform, run
        self._exporter = platform.exporter()
        self._client = httpx2.Client(headers=platform.headers, timeout=TIMEOUT)

    def spans_of(self, row: TracedRow) -> Iterable[Span]:
        return row.spans

    def send_traces(self, rows: Sequence[TracedRow]) -> None:
        spans = [span for row in rows for span in self.spans_of(row)]
        if refused := self._persist(lambda: self._exporter.export(spans)):
            raise RunStopped(f"{self.platform} refused {refused:,} of {len(spans):,} spans.")

    @abstractmethod
    def send_scores(self, rows: Sequence[TracedRow]) -> None:
        """Called once the rows' traces have been sent."""

    def finish(self) -> None:  # noqa: B027
        """Called after the last row."""

    def close(self) -> None:
        self._exporter.close()
        self._client.close()

    def request(
        self, method: str, path: str, body: Any, *, early: bool = False, also: Collection[int] = ()
    ) -> httpx2.Response:
        """With `early`, a 404 means that a trace is not stored yet. `also` are no failures."""

        def attempt() -> httpx2.Response:
            try:
                response = self._client.request(method, self.platform.address + path, json=body)
            except httpx2.TransportError as error:
                raise TryLater(f"it cannot be reached ({type(error).__name__})") from error
            raise_if_busy(response)
            status = response.status_code
            if early and status == 404:
                raise TryLater("it has not stored the traces that it was sent")
            if status == 207:
                raise RunStopped(f"{self.platform} refused some of the scores.")
            if not response.is_success and status not in also:
                raise InputError(f"{path} answered {status}; check its address and key")
            return response

        return self._persist(attempt)

    def _persist(self, attempt: Callable[[], T]) -> T:
        waits = iter(WAITS)
        while True:
            try:
                return attempt()
            except InputError as error:
                raise InputError(f"{self.platform}: {error}.") from error
            except TryLater as error:
                if (wait := next(waits, None)) is None:
                    raise RunStopped(
                        f"{self.platform}: {error}. Run the command again to send the rest."
                    ) from error
                time.sleep(min(wait if error.wait is None else error.wait, LONGEST_WAIT))
