"""Working through the scoring queue, within the day's budget."""

import asyncio
import logging
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ragauge.core.cache import Cache, NoCache
from ragauge.core.errors import RagaugeError, describe_exception
from ragauge.core.loops import run_sync
from ragauge.monitor.options import ServeOptions
from ragauge.store.database import Store
from ragauge.store.scoring_queue import Budget, DayOfScoring, Job, ScoringQueue
from ragauge.store.traces import TraceRecords
from ragauge.tracing.recording import summarizer
from ragauge.tracing.samples import to_sample
from ragauge.tracing.views import view_trace

if TYPE_CHECKING:
    from ragauge.monitor.trace_scoring import TraceScorer

POLL_SECONDS = 0.25
RETRY_SECONDS = 30.0
MAX_ATTEMPTS = 3
UNPRICED_DAILY_LIMIT = 1000
FAR_FUTURE = 1e12
log = logging.getLogger("ragauge.serve")


class OnlineScoring:
    """`problem` is why the judge cannot work, for as long as it cannot."""

    def __init__(self, store: Store, options: ServeOptions, cache: Cache | None = None) -> None:
        self.options, self.queue = options, ScoringQueue(store, options.share)
        self.problem: str | None = None
        self._traces = TraceRecords(store)
        # A server has no cache: it would keep users' text past its retention.
        self._cache = cache or NoCache()
        self._scorer: TraceScorer | None = None
        self._charged = 0.0
        if options.metrics or options.judge:
            self._load()  # a mistake in them should stop the start

    @property
    def budget(self) -> Budget:
        options = self.options
        if set(options.judge) <= {"local"}:
            return Budget(None, options.daily_limit)
        if self._load().judge.usage.cost is None and options.daily_limit is None:
            return Budget(options.daily_budget, UNPRICED_DAILY_LIMIT)
        return Budget(options.daily_budget, options.daily_limit)

    def status(self, now: float) -> dict[str, Any]:
        today = self.queue.today(now)
        unpriced = self._scorer is not None and self._scorer.judge.usage.cost is None
        return {
            "share": self.options.share,
            "waiting": self.queue.waiting(),
            "judged_today": today.traces,
            "cost_today": None if unpriced else today.cost,
            "budget_spent": not self.budget.room(today),
            "problem": self.problem,
        }

    async def run(self, should_stop: Callable[[], bool], should_yield: Callable[[], bool]) -> None:
        """Score until told to stop. A judge that cannot work is tried again, and loses nothing."""
        resume_at = 0.0
        while not should_stop():
            if time.monotonic() >= resume_at:
                try:
                    await self.drain(time.time, lambda: should_stop() or should_yield())
                except Exception as error:
                    known = isinstance(error, RagaugeError)
                    self.problem = str(error) if known else describe_exception(error)
                    log.error("Scoring is paused: %s", self.problem, exc_info=not known)
                    resume_at = time.monotonic() + RETRY_SECONDS
            await asyncio.sleep(POLL_SECONDS)
        await self.aclose()

    async def drain(
        self,
        due_by: Callable[[], float],
        should_pause: Callable[[], bool],
        on_scored: Callable[[int], None] = lambda count: None,
    ) -> int:
        """Score until nothing is due. Return how many traces that was."""
        done = 0
        running: set[asyncio.Task[None]] = set()
        try:
            while True:
                width = self._scorer.judge.concurrency if self._scorer else 1
                if len(running) < width and not should_pause():
                    jobs = self.queue.claim(
                        width - len(running), time.time(), self.budget, due_by()
                    )
                    running |= {asyncio.create_task(self._score(job)) for job in jobs}
                if not running:
                    return done
                finished, running = await asyncio.wait(running, return_when="FIRST_COMPLETED")
                await asyncio.gather(*finished)
                done += len(finished)
                on_scored(len(finished))
        finally:
            for task in running:
                task.cancel()
            self.queue.release()

    async def aclose(self) -> None:
        if self._scorer:
            await self._scorer.judge.aclose()

    def _load(self) -> "TraceScorer":
        if self._scorer is None:
            from ragauge.monitor.trace_scoring import TraceScorer  # an idle server needs none of it

            self._scorer = TraceScorer(self.options, self._cache)
        return self._scorer

    async def _score(self, job: Job) -> None:
        scorer, earlier = self._load(), self.queue.result(job.trace_id)
        spans = self._traces.spans(job.trace_id)
        if not spans:  # retention has just deleted it
            return
        if job.attempts >= MAX_ATTEMPTS:
            result = scorer.failure(
                f"the server died {MAX_ATTEMPTS} times while scoring this trace"
            )
        else:
            result = await scorer.score(to_sample(view_trace(spans)), earlier)
        now, total = time.time(), scorer.judge.usage.cost or self._charged
        cost, self._charged = total - self._charged, total
        failures = [score.reason for score in result.scores.values() if score.status == "failed"]
        worked = not failures or any(score.value is not None for score in result.scores.values())
        judged = result is not earlier and result.judge is not None
        self.queue.finish(job, result, now, DayOfScoring(int(judged), cost, now if worked else 0))
        self.problem = None if worked else failures[0]


def score_waiting(
    store: Store,
    options: ServeOptions | None = None,
    cache: Cache | None = None,
    on_scored: Callable[[int], None] = lambda count: None,
) -> int:
    """Score the queue now, in this process, without waiting for late spans. Return the count."""
    scoring = OnlineScoring(store, options or ServeOptions(), cache)
    while TraceRecords(store).settle(FAR_FUTURE, summarizer()):
        pass

    async def work() -> int:
        try:
            return await scoring.drain(lambda: FAR_FUTURE, lambda: False, on_scored)
        finally:
            await scoring.aclose()

    return run_sync(work())
