"""The server's background work: scoring, upkeep, alerts and their delivery."""

import asyncio
import logging
import threading
import time
from collections.abc import Callable

from ragauge.core.errors import RagaugeError
from ragauge.monitor.alerts.engine import Alerts
from ragauge.monitor.intake import Intake
from ragauge.monitor.options import ServeOptions
from ragauge.monitor.scoring import OnlineScoring
from ragauge.store.database import Store
from ragauge.store.rollups import DAY
from ragauge.store.traces import TraceRecords
from ragauge.tracing.recording import summarizer

STOP_SECONDS = 5.0
log = logging.getLogger("ragauge.serve")


class Monitor:
    """Each chore has a thread, so that a slow judge or webhook holds up nothing else."""

    def __init__(self, store: Store, options: ServeOptions) -> None:
        self.store, self.options = store, options
        self.intake = Intake(store)
        self.scoring = OnlineScoring(store, options)
        self.alerts = Alerts(store, options, self.scoring)
        self._traces = TraceRecords(store)
        self._stopping = threading.Event()
        self._threads: list[threading.Thread] = []

    def start(self) -> None:
        self._stopping.clear()
        self._repeat(1, self._settle)
        self._repeat(self.alerts.interval, self.alerts.evaluate)
        self._repeat(1, self.alerts.deliver)
        if self.options.retention_days:
            self._repeat(60, self._expire)
        if self.options.share:
            self._repeat(3, self.scoring.queue.renew)
            self._spawn(self._score)
        if 0 < self.options.share < 1:
            self._repeat(10, self.scoring.queue.drop_unsampled)

    def stop(self) -> None:
        self._stopping.set()
        self.intake.close()
        deadline = time.monotonic() + STOP_SECONDS
        while self._threads:
            self._threads.pop().join(max(deadline - time.monotonic(), 0))
        self.scoring.queue.release()

    def _score(self) -> None:
        asyncio.run(self.scoring.run(self._stopping.is_set, lambda: self.intake.is_busy))

    def _settle(self, now: float) -> None:
        while self._traces.settle(now, summarizer()) and not self._stopping.wait(0.1):
            pass

    def _expire(self, now: float) -> None:
        cutoff = now - (self.options.retention_days or 0) * DAY
        while self._traces.delete_before(cutoff) and not self._stopping.wait(0.1):
            pass

    def _repeat(self, seconds: float, chore: Callable[[float], object]) -> None:
        def loop() -> None:
            last_problem = None
            while True:
                try:
                    chore(time.time())
                    last_problem = None
                except Exception as error:
                    if str(error) != last_problem:
                        log.error("%s", error, exc_info=not isinstance(error, RagaugeError))
                    last_problem = str(error)
                if self._stopping.wait(seconds):
                    return

        self._spawn(loop)

    def _spawn(self, work: Callable[[], None]) -> None:
        thread = threading.Thread(target=work, name="ragauge-monitor", daemon=True)
        self._threads.append(thread)
        thread.start()
